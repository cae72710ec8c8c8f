/* A block device's limits, from sysfs. */
#include "os/posix/posix.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

enum {
    TEXT_SIZE = 32,
    SYSFS_SECTOR_SIZE = 512 /* the unit of `size`, whatever the device's own */
};

/* The text is empty if it cannot be read. */
static const char *read_text(int directory, const char *name, char text[TEXT_SIZE]) {
    int fd = posix_new_fd(openat(directory, name, O_RDONLY | O_CLOEXEC));
    ssize_t size = fd < 0 ? 0 : read(fd, text, TEXT_SIZE - 1);
    text[size > 0 ? size : 0] = '\0';
    if (fd >= 0)
        close(fd);
    return text;
}

static uint64_t read_number(int directory, const char *name) {
    char text[TEXT_SIZE];
    return strtoull(read_text(directory, name, text), NULL, 10);
}

static uint32_t read_limit(int queue, const char *name, uint32_t unit) {
    uint64_t limit = read_number(queue, name);
    return limit > UINT32_MAX / unit ? UINT32_MAX / unit * unit : (uint32_t)limit * unit;
}

static int open_directory(int parent, const char *path) {
    return posix_new_fd(openat(parent, path, O_PATH | O_DIRECTORY | O_CLOEXEC));
}

static void describe_queue(int queue, pro_volume_info *info) {
    char text[TEXT_SIZE];
    info->logical_sector_size = read_limit(queue, "logical_block_size", 1);
    info->physical_sector_size = read_limit(queue, "physical_block_size", 1);
    info->optimal_transfer_size = read_limit(queue, "optimal_io_size", 1);
    info->max_transfer_size = read_limit(queue, "max_sectors_kb", 1024);
    info->queue_depth = read_limit(queue, "nr_requests", 1);
    if (read_number(queue, "rotational"))
        info->flags |= PRO_VOLUME_ROTATIONAL;
    if (!strcmp(read_text(queue, "write_cache", text), "write back\n"))
        info->flags |= PRO_VOLUME_WRITE_CACHE;
}

void pro__posix_describe_device(dev_t device, bool whole, pro_volume_info *info) {
    char path[sizeof "/sys/dev/block/4294967295:4294967295"];
    snprintf(path, sizeof path, "/sys/dev/block/%u:%u", major(device), minor(device));
    int directory = open_directory(AT_FDCWD, path);
    if (directory < 0)
        return;
    if (whole) {
        info->total_size = read_number(directory, "size") * SYSFS_SECTOR_SIZE;
        info->flags |= read_number(directory, "ro") ? PRO_VOLUME_READ_ONLY : 0;
    }
    int queue = open_directory(directory, "queue");
    if (queue == -ENOENT) /* a partition has its disk's */
        queue = open_directory(directory, "../queue");
    close(directory);
    if (queue < 0)
        return;
    describe_queue(queue, info);
    close(queue);
}
