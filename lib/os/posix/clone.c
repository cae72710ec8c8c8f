/* POSIX cannot share blocks between files, and macOS only into a file that does not exist yet. */
#include "os/file.h"

#include <errno.h>

int pro__os_clone(const os_descriptor *from, const os_descriptor *to) {
    (void)from, (void)to;
    return -EOPNOTSUPP;
}
