#include "os/inspect.h"
#include "os/posix/posix.h"

#include <time.h>

#ifndef CLOCK_MONOTONIC_COARSE
#define CLOCK_MONOTONIC_COARSE CLOCK_MONOTONIC
#endif

pro_time pro__os_coarse_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * PRO_SECOND + now.tv_nsec;
}

FILE *pro__os_create_stream(const char *path) {
    int fd = posix_new_fd(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    FILE *stream = fd < 0 ? NULL : fdopen(fd, "w");
    int error = fd < 0 ? -fd : errno;
    if (!stream && fd >= 0)
        close(fd);
    errno = error;
    return stream;
}
