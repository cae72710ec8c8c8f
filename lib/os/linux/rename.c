#include "os/posix/posix.h"

#include <linux/fs.h>
#include <sys/syscall.h>

static bool may_be_directory(os_place place) {
    pro_file_info info;
    return pro__os_stat(place.descriptor, place.path, PRO_OPEN_NO_FOLLOW, &info) ||
           info.type == PRO_FILE_DIRECTORY;
}

/* EINVAL means a flag that the file system lacks, or else a directory moved into itself. Flags are
 * no cause of the latter, so only where a directory is involved does it stay as it is. */
int pro__posix_rename_with_flags(os_place from, os_place to, unsigned flags) {
    unsigned native = flags & PRO_RENAME_EXCHANGE ? RENAME_EXCHANGE : RENAME_NOREPLACE;
    int outcome =
        posix_status((int)syscall(SYS_renameat2, posix_directory_fd(from.descriptor), from.path,
                                  posix_directory_fd(to.descriptor), to.path, native));
    if (outcome == -EINVAL && !may_be_directory(from) &&
        !(flags & PRO_RENAME_EXCHANGE && may_be_directory(to)))
        return -EOPNOTSUPP;
    return outcome;
}
