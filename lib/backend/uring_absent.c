/* Stands in for the io_uring backend in a build without liburing, to say why it is missing. */
#include "backend/backend.h"

#include <errno.h>

int pro__uring_open(const backend_config *config, backend **opened, backend_failure *failure) {
    (void)config;
    (void)opened;
    *failure =
        (backend_failure){"libproactor was built without liburing, which io_uring needs",
                          "install liburing 2.3 or later (Debian: liburing-dev) and rebuild"};
    return -ENOSYS;
}

const backend_hosting pro__uring_hosting = {0};
