/* The room on a file system. */
#include "os/posix/posix.h"

#include <sys/statvfs.h>

int pro__os_stat_volume(const os_descriptor *file, pro_volume_info *info) {
    struct stat status;
    struct statvfs volume;
    if (fstat((int)file->fd, &status) < 0 || fstatvfs((int)file->fd, &volume) < 0)
        return -errno;
    *info = (pro_volume_info){0};
    bool is_device = S_ISBLK(status.st_mode); /* then statvfs describes where its name is */
    uint64_t unit = volume.f_frsize;
    if (!is_device)
        *info = (pro_volume_info){.total_size = volume.f_blocks * unit,
                                  .free_size = volume.f_bfree * unit,
                                  .available_size = volume.f_bavail * unit,
                                  .total_files = volume.f_files,
                                  .available_files = volume.f_favail,
                                  .block_size = (uint32_t)unit,
                                  .name_max = (uint32_t)volume.f_namemax,
                                  .flags = volume.f_flag & ST_RDONLY ? PRO_VOLUME_READ_ONLY : 0};
    /* The BSDs count below zero once the reserve is in use. */
    if (info->available_size > info->free_size)
        info->available_size = 0;
    pro__posix_describe_device(is_device ? status.st_rdev : status.st_dev, is_device, info);
    return 0;
}
