#include "os/posix/posix.h"

void pro__posix_inherit_options(int listener, int accepted) {
    (void)listener;
    (void)accepted;
}
