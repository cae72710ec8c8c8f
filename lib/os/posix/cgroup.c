/* Only Linux has control groups. */
#include "os/cpus.h"

size_t pro__os_cpu_quota(const char *root) {
    (void)root;
    return SIZE_MAX;
}
