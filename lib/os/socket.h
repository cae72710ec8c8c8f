/* Socket calls that never wait. */
#ifndef PROACTOR_OS_SOCKET_H
#define PROACTOR_OS_SOCKET_H

#include "os/descriptor.h"

#include <proactor/socket.h>

/* A non-blocking socket that suits `address`, with the options applied. */
int pro__os_socket(os_descriptor *made, const pro_address *address,
                   const pro_socket_options *options);

/* Binds the socket, and unless it is for datagrams makes it a listener. */
int pro__os_listen(os_descriptor *socket, const pro_address *address,
                   const pro_socket_options *options);

/* Describes the outcome of a CALL_ACCEPT. */
os_descriptor pro__os_accepted(const os_descriptor *listener, pro_fd fd);

int pro__os_socket_pair(os_descriptor ends[2]);
int pro__os_shutdown(pro_fd socket);
int pro__os_reset_on_close(pro_fd socket);
int pro__os_local_address(pro_fd socket, pro_address *address);
int pro__os_peer_address(pro_fd socket, pro_address *address);
int pro__os_socket_set(pro_fd socket, pro_socket_option option, int value);
int pro__os_socket_get(pro_fd socket, pro_socket_option option, int *value);

#endif
