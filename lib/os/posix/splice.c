/* Only Linux can splice. */
#include "os/splice.h"

int pro__os_splice_pipe(os_descriptor ends[2], size_t size) {
    (void)ends, (void)size;
    return -ENOSYS;
}

int64_t pro__os_splice(const os_call *call) {
    (void)call;
    return -ENOSYS;
}
