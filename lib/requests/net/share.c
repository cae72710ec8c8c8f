#include "requests/net/share.h"
#include "core/handle.h"
#include "core/loop.h"
#include "os/socket.h"

/* Data that the handle has already taken from the kernel would not go with the descriptor. A client
 * that a listener holds is no obstacle: a busy pro_accept_each has one most of the time. */
static int check_handle(const pro_loop *loop, const pro_handle *handle) {
    int error = handle && handle->loop == loop ? handle_check_open(handle) : PRO_EINVAL;
    if (error)
        return error;
    if (handle->layered)
        return PRO_ENOTSUP;
    return handle_unread(handle) ? PRO_EBUSY : 0;
}

int pro__share_handles(pro_loop *loop, pro_handle *const *handles, size_t count, unsigned lowest,
                       pro_fd *copies) {
    for (size_t i = 0; i < count; i++) {
        int error = check_handle(loop, handles[i]);
        if (!error) {
            copies[i] =
                (pro_fd)BACKEND_CALL(loop->backend, CALL_DUPLICATE,
                                     .descriptor = &handles[i]->io.descriptor, .value = lowest);
            error = copies[i] < 0 ? error_of_outcome(copies[i]) : 0;
        }
        if (error) {
            pro__close_descriptors(loop, copies, i);
            return error;
        }
    }
    for (size_t i = 0; i < count; i++)
        os_mark_shared(&handles[i]->io.descriptor);
    return 0;
}

void pro__close_descriptors(pro_loop *loop, const pro_fd *descriptors, size_t count) {
    for (size_t i = 0; i < count; i++)
        backend_close(loop->backend, &(os_descriptor){.fd = descriptors[i], .traits = TRAIT_OWNED});
}
