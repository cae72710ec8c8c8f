#include "os/inspect.h"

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
    return fopen(path, "we");
}
