/* Giving another loop or process a descriptor for a handle that stays open here. */
#ifndef PROACTOR_REQUESTS_NET_SHARE_H
#define PROACTOR_REQUESTS_NET_SHARE_H

#include <proactor/handle.h>

/* Stores in `copies` a duplicate, numbered `lowest` or higher, for each of the loop's `handles`.
 * Returns 0, or a PRO_E code having made none and changed nothing. */
int pro__share_handles(pro_loop *loop, pro_handle *const *handles, size_t count, unsigned lowest,
                       pro_fd *copies);

void pro__close_descriptors(pro_loop *loop, const pro_fd *descriptors, size_t count);

#endif
