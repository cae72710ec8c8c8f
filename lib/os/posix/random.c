#include "os/posix/posix.h"
#include "os/system.h"

#include <sys/random.h>

enum {
    ENTROPY_SIZE_MAX = 256
};

int pro__os_random(void *data, size_t size) {
    for (size_t at = 0; at < size; at += ENTROPY_SIZE_MAX) {
        size_t left = size - at;
        if (getentropy((char *)data + at, left < ENTROPY_SIZE_MAX ? left : ENTROPY_SIZE_MAX) < 0)
            return -errno;
    }
    return 0;
}
