/* Listening sockets that belong to no loop, so that they can move between loops and outlive them.
 * These functions may be called from any thread, and return 0 or a PRO_E code. */
#ifndef PROACTOR_REQUESTS_NET_LISTENER_H
#define PROACTOR_REQUESTS_NET_LISTENER_H

#include "os/socket.h"

struct backend;

/* Makes and binds a socket. Unlike the others, it gives a negated errno. */
int pro__listen(struct backend *chosen, os_descriptor *listener, os_endpoint *at);

/* Replaces `*address` with the one that was bound, which differs if the port was 0. */
int pro__listener_open(os_descriptor *listener, pro_address *address,
                       const pro_socket_options *options);

/* Makes a second descriptor for the listener of `handle`. On the thread of that handle's loop. */
int pro__listener_duplicate(os_descriptor *listener, pro_handle *handle);

/* Lets later sockets with `reuse_port` bind the same port. It fails where the system would not
 * spread connections over them. */
int pro__listener_share_port(const os_descriptor *listener);

/* Makes a handle on `loop` that leaves the socket open when it is closed. */
int pro__listener_borrow(const os_descriptor *listener, pro_loop *loop, pro_handle **handle);

void pro__listener_close(const os_descriptor *listener);

#endif
