/* POSIX has no sendfile, so the request goes on through memory. */
#include "os/posix/posix.h"

int64_t pro__posix_send_file(const os_call *call, bool may_block) {
    (void)call, (void)may_block;
    return -EINVAL;
}
