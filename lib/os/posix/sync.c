#include "os/posix/posix.h"

int pro__posix_sync(int fd, bool data_only) {
    return posix_status(data_only ? fdatasync(fd) : fsync(fd));
}
