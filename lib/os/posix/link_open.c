#include "os/path.h"

int pro__os_link_open(const os_descriptor *file, os_place to) {
    (void)file, (void)to;
    return -EOPNOTSUPP;
}
