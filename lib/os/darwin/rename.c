#include "os/posix/posix.h"

#include <stdio.h>

int pro__posix_rename_with_flags(os_place from, os_place to, unsigned flags) {
    return posix_status(renameatx_np(posix_directory_fd(from.descriptor), from.path,
                                     posix_directory_fd(to.descriptor), to.path,
                                     flags & PRO_RENAME_EXCHANGE ? RENAME_SWAP : RENAME_EXCL));
}
