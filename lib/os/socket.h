/* Socket calls that never wait. */
#ifndef PROACTOR_OS_SOCKET_H
#define PROACTOR_OS_SOCKET_H

#include "os/descriptor.h"

#include <proactor/socket.h>

/* The `data` of a CALL_SOCKET or CALL_LISTEN. */
typedef struct os_endpoint {
    pro_address address;
    pro_socket_options options;
} os_endpoint;

/* A non-blocking socket that suits the address, with the options applied. */
int pro__os_socket(os_descriptor *made, const pro_address *address,
                   const pro_socket_options *options);

/* Binds the socket, and unless it is for datagrams makes it a listener. */
int pro__os_listen(os_descriptor *socket, const pro_address *address,
                   const pro_socket_options *options);

/* Fills in `accepted`, whose `fd` is the outcome of a CALL_ACCEPT, or closes it and fails. */
int pro__os_accepted(const os_descriptor *listener, os_descriptor *accepted);

/* CALL_TAKE_INHERITED. Fills in `socket`, whose `fd` this process may have inherited, as an owned
 * one, and makes it close-on-exec and non-blocking. Gives -EBADF if it is closed or close-on-exec
 * already, and -ENOTSOCK if it is no socket; it is then left as it was. */
int pro__os_take_inherited(os_descriptor *socket);

/* CALL_DUPLICATE, whose `value` is `lowest`. Gives a close-on-exec descriptor for the same open
 * file, or a negated errno. It is numbered `lowest` or higher, and above the standard streams. */
pro_fd pro__os_duplicate(const os_descriptor *original, unsigned lowest);

/* Notes that another descriptor now names the same open file. Its mode is no longer ours to undo:
 * the other's accept or read would block its loop. */
static inline void os_mark_shared(os_descriptor *descriptor) {
    descriptor->traits &= (uint16_t)~TRAIT_RESTORE_BLOCKING;
    descriptor->traits |= TRAIT_SHARED;
}

/* Blocks. Gives what pro_system_lookup does, so its errors are PRO_E* codes. */
int pro__os_look_up(const char *host, pro_family family, pro_address *addresses);

int pro__os_socket_pair(os_descriptor ends[2]);
int pro__os_shutdown(pro_fd socket);
int pro__os_reset_on_close(pro_fd socket);
int pro__os_local_address(pro_fd socket, pro_address *address);
int pro__os_peer_address(pro_fd socket, pro_address *address);
int pro__os_socket_set(pro_fd socket, pro_socket_option option, int value);
int pro__os_socket_get(pro_fd socket, pro_socket_option option, int *value);

/* The part of those two for PRO_SOCKET_TRAFFIC_CLASS and the options after it. */
int pro__os_datagram_option_set(pro_fd socket, pro_socket_option option, int value);
int pro__os_datagram_option_get(pro_fd socket, pro_socket_option option, int *value);

/* The `data` of a CALL_SET_MEMBERSHIP. */
typedef struct os_membership {
    pro_address group;
    uint32_t interface_index;
    bool join; /* or else leave */
} os_membership;

/* Joins or leaves a multicast group, with the errors that datagram.h lists. */
int pro__os_set_membership(pro_fd socket, const os_membership *change);

#endif
