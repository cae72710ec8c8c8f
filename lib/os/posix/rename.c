#include "os/posix/posix.h"

/* A link fails if its name is taken. Directories, and some file systems, allow none. */
int pro__posix_rename_with_flags(os_place from, os_place to, unsigned flags) {
    if (flags & PRO_RENAME_EXCHANGE)
        return -EOPNOTSUPP;
    int error = pro__os_link(from, to);
    if (error)
        return error == -EPERM ? -EOPNOTSUPP : error;
    error = pro__os_unlink(from);
    if (error)
        pro__os_unlink(to);
    return error;
}
