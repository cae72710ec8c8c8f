#include "requests/net/listener.h"
#include "core/handle.h"
#include "requests/net/share.h"

int pro__listen(backend *chosen, os_descriptor *listener, os_endpoint *at) {
    *listener = (os_descriptor){0};
    int64_t outcome = BACKEND_CALL(chosen, CALL_SOCKET, .descriptor = listener, .data = at);
    if (outcome)
        return (int)outcome;
    outcome = BACKEND_CALL(chosen, CALL_LISTEN, .descriptor = listener, .data = at);
    if (outcome)
        backend_close(chosen, listener);
    return (int)outcome;
}

int pro__listener_open(os_descriptor *listener, pro_address *address,
                       const pro_socket_options *options) {
    int64_t outcome =
        pro__listen(pro__current_backend, listener, &(os_endpoint){*address, *options});
    if (outcome)
        return error_of_outcome(outcome);
    outcome = CURRENT_CALL(CALL_LOCAL_ADDRESS, .descriptor = listener, .data = address);
    if (outcome)
        pro__listener_close(listener);
    return error_of_outcome(outcome);
}

int pro__listener_duplicate(os_descriptor *listener, pro_handle *handle) {
    int error = handle_check_open(handle);
    if (error)
        return error;
    os_descriptor *original = &handle->io.descriptor;
    if (original->type != PRO_HANDLE_LISTENER)
        return os_is_socket(original) ? PRO_EINVAL : PRO_ENOTSOCK;
    if (handle->kept.accepted)
        return PRO_EBUSY;
    pro_fd copy;
    error = pro__share_handles(handle->loop, &handle, 1, 0, &copy);
    if (error)
        return error;
    *listener = *original;
    listener->fd = copy;
    listener->traits |= TRAIT_OWNED;
    return 0;
}

int pro__listener_share_port(const os_descriptor *listener) {
    return error_of_outcome(CURRENT_CALL(CALL_SHARE_PORT, .descriptor = (os_descriptor *)listener));
}

int pro__listener_borrow(const os_descriptor *listener, pro_loop *loop, pro_handle **handle) {
    os_descriptor borrowed = *listener;
    borrowed.traits &= ~TRAIT_OWNED;
    return pro__handle_own(loop, &borrowed, handle);
}

void pro__listener_close(const os_descriptor *listener) {
    backend_close(pro__current_backend, listener);
}
