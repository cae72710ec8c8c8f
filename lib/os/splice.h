/* Moving bytes between two sockets through a pipe, without copying them. */
#ifndef PROACTOR_OS_SPLICE_H
#define PROACTOR_OS_SPLICE_H

#include "os/call.h"

#define OS_SPLICE_SIZE_MAX ((size_t)256 << 10)

/* Makes a pipe that holds `size` bytes. Gives -EMFILE well before descriptors run out, since
 * splicing is only an optimisation, and -ENOSYS on a system that cannot splice. */
int pro__os_splice_pipe(os_descriptor ends[2], size_t size);

/* Makes a CALL_SPLICE_IN or CALL_SPLICE_OUT without waiting. */
int64_t pro__os_splice(const os_call *call);

#endif
