/* The socket calls that are not requests, because they never wait. */
#include "os/socket.h"
#include "core/layer.h"

static int check_socket(const pro_handle *socket, bool valid_arguments) {
    int error = valid_arguments ? handle_check_open(socket) : PRO_EINVAL;
    if (!error)
        error = handle_check_open(pro__layer_bottom(socket));
    return error || os_is_socket(&socket->io.descriptor) ? error : PRO_ENOTSOCK;
}

static bool is_option(pro_socket_option option) {
    return (unsigned)option <= PRO_SOCKET_HOP_LIMIT;
}

int pro_socket_pair(pro_loop *loop, pro_handle **first, pro_handle **second) {
    return pro__handle_pair(loop, pro__os_socket_pair, first, second);
}

int pro_socket_reset(pro_handle *socket) {
    int error = check_socket(socket, true);
    if (!error)
        error = pro_error_from_native(-pro__os_reset_on_close(pro_handle_fd(socket)));
    if (error)
        return error;
    pro_handle_close(pro__layer_bottom(socket)); /* first, so that no layer gets a last word out */
    pro_handle_close(socket);
    return 0;
}

int pro_socket_local_address(const pro_handle *socket, pro_address *address) {
    int error = check_socket(socket, address);
    return error ? error
                 : pro_error_from_native(-pro__os_local_address(pro_handle_fd(socket), address));
}

int pro_socket_peer_address(const pro_handle *socket, pro_address *address) {
    int error = check_socket(socket, address);
    return error ? error
                 : pro_error_from_native(-pro__os_peer_address(pro_handle_fd(socket), address));
}

int pro_socket_set(pro_handle *socket, pro_socket_option option, int value) {
    int error = check_socket(socket, is_option(option) && value >= 0);
    return error ? error
                 : pro_error_from_native(-pro__os_socket_set(pro_handle_fd(socket), option, value));
}

int pro_socket_get(const pro_handle *socket, pro_socket_option option, int *value) {
    int error = check_socket(socket, is_option(option) && value);
    return error ? error
                 : pro_error_from_native(-pro__os_socket_get(pro_handle_fd(socket), option, value));
}
