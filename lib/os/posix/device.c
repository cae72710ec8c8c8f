/* POSIX says nothing of the device under a file system. */
#include "os/posix/posix.h"

void pro__posix_describe_device(dev_t device, bool whole, pro_volume_info *info) {
    (void)device, (void)whole, (void)info;
}
