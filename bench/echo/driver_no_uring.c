/* Takes the place of driver_uring.c in a build without liburing. */
#include "driver.h"

const echo_driver *uring_driver(void) {
    return NULL;
}
