#include "requests/net/listener.h"
#include "core/handle.h"
#include "os/cpus.h"
#include "os/socket.h"

int pro__listener_open(os_descriptor *listener, pro_address *address,
                       const pro_socket_options *options) {
    int error = pro__os_socket(listener, address, options);
    if (error)
        return pro_error_from_native(-error);
    error = pro__os_listen(listener, address, options);
    if (!error)
        error = pro__os_local_address(listener->fd, address);
    if (error)
        pro__listener_close(listener);
    return pro_error_from_native(-error);
}

int pro__listener_share_port(const os_descriptor *listener) {
    return pro_error_from_native(-pro__os_share_port(listener->fd));
}

int pro__listener_borrow(const os_descriptor *listener, pro_loop *loop, pro_handle **handle) {
    os_descriptor borrowed = *listener;
    borrowed.traits &= ~TRAIT_OWNED;
    return pro__handle_own(loop, &borrowed, handle);
}

void pro__listener_close(const os_descriptor *listener) {
    pro__os_let_go(listener);
}
