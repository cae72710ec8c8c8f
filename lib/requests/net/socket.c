/* The socket calls that are not requests, because they never wait. */
#include "os/socket.h"
#include "core/layer.h"
#include "requests/net/reset.h"

#include <proactor/datagram.h>

static int call_on_socket(const pro_handle *socket, os_call_code code, void *data,
                          pro_socket_option option) {
    int error =
        (unsigned)option <= PRO_SOCKET_MULTICAST_LOOP ? handle_check_open(socket) : PRO_EINVAL;
    if (error)
        return error;
    pro_handle *bottom = pro__layer_bottom(socket);
    error = handle_check_open(bottom);
    if (error || !os_is_socket(&socket->io.descriptor))
        return error ? error : PRO_ENOTSOCK;
    bool for_datagrams = option >= PRO_SOCKET_DATAGRAM_INFO || code == CALL_SET_MEMBERSHIP;
    if (for_datagrams && handle_type(bottom) != PRO_HANDLE_DATAGRAM_SOCKET)
        return PRO_EINVAL;
    return error_of_outcome(BACKEND_CALL(socket->loop->backend, code,
                                         .descriptor = &bottom->io.descriptor, .data = data,
                                         .value = option));
}

int pro_socket_pair(pro_loop *loop, pro_handle **first, pro_handle **second) {
    return pro__handle_pair(loop, CALL_SOCKET_PAIR, first, second);
}

int pro_socket_reset(pro_handle *socket) {
    int error = call_on_socket(socket, CALL_RESET_ON_CLOSE, NULL, 0);
    if (error)
        return error;
    pro_handle_close(
        pro__layer_bottom(socket)); /* first, so that no layer can send anything more */
    pro_handle_close(socket);
    return 0;
}

void pro__reset_or_close(pro_handle *handle) {
    pro_handle *bottom = pro__layer_bottom(handle);
    if (bottom->state <= HANDLE_DRAINING && os_is_socket(&bottom->io.descriptor) &&
        !BACKEND_CALL(handle->loop->backend, CALL_RESET_ON_CLOSE,
                      .descriptor = &bottom->io.descriptor))
        pro_handle_close(bottom);
    pro_handle_close(handle);
}

int pro_socket_local_address(const pro_handle *socket, pro_address *address) {
    return address ? call_on_socket(socket, CALL_LOCAL_ADDRESS, address, 0) : PRO_EINVAL;
}

int pro_socket_peer_address(const pro_handle *socket, pro_address *address) {
    return address ? call_on_socket(socket, CALL_PEER_ADDRESS, address, 0) : PRO_EINVAL;
}

int pro_socket_set(pro_handle *socket, pro_socket_option option, int value) {
    return value >= 0 ? call_on_socket(socket, CALL_SET_OPTION, &value, option) : PRO_EINVAL;
}

int pro_socket_get(const pro_handle *socket, pro_socket_option option, int *value) {
    return value ? call_on_socket(socket, CALL_GET_OPTION, value, option) : PRO_EINVAL;
}

static int set_membership(pro_handle *socket, const pro_address *group, uint32_t interface_index,
                          bool join) {
    if (pro_address_family(group) == PRO_FAMILY_NONE)
        return PRO_EINVAL;
    os_membership change = {*group, interface_index, join};
    return call_on_socket(socket, CALL_SET_MEMBERSHIP, &change, 0);
}

int pro_socket_join(pro_handle *socket, const pro_address *group, uint32_t interface_index) {
    return set_membership(socket, group, interface_index, true);
}

int pro_socket_leave(pro_handle *socket, const pro_address *group, uint32_t interface_index) {
    return set_membership(socket, group, interface_index, false);
}
