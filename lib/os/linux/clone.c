#include "os/file.h"

#include <errno.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

int pro__os_clone(const os_descriptor *from, const os_descriptor *to) {
    if (ioctl((int)to->fd, FICLONE, (int)from->fd) == 0)
        return 0;
    return errno == ENOTTY ? -EOPNOTSUPP : -errno;
}
