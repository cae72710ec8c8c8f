/* TCP, UDP and Unix sockets. Read and write them with io.h. */
#ifndef PROACTOR_SOCKET_H
#define PROACTOR_SOCKET_H

#include <proactor/address.h>
#include <proactor/handle.h>

PRO_BEGIN_DECLS

/* Zero means the default in every field. Accepted sockets inherit their listener's settings. */
typedef struct pro_socket_options {
    bool datagram;                /* UDP, or Unix datagrams */
    bool no_delay;                /* TCP_NODELAY; ignored on other sockets */
    bool reuse_port;              /* SO_REUSEPORT. A TCP listener always has SO_REUSEADDR. */
    bool ipv6_only;               /* without it, [::] takes IPv4 too */
    uint32_t backlog;             /* default: the system's maximum */
    uint32_t keep_alive_seconds;  /* idle time before TCP probes the peer; default: no probes */
    uint32_t send_buffer_size;    /* SO_SNDBUF */
    uint32_t receive_buffer_size; /* SO_RCVBUF */
    uint32_t reserved_flags;
    uint64_t reserved[5];
} pro_socket_options;

/* Completes with a `handle` that listens on `address` (see pro_address_parse). With the option
 * `datagram`, the handle is only bound. Port 0 picks a free port. `options` may be NULL. The
 * library never removes a Unix socket's file, so an existing one gives PRO_EADDRINUSE. */
PRO_API pro_request pro_listen(const char *address, const pro_socket_options *options);
PRO_API pro_request pro_listen_on(const pro_address *address, const pro_socket_options *options);

/* Completes with a `handle` that is connected to `address`. `options` may be NULL. */
PRO_API pro_request pro_connect(const char *address, const pro_socket_options *options);
PRO_API pro_request pro_connect_to(const pro_address *address, const pro_socket_options *options);

/* Takes a socket that this process inherited by systemd's convention: LISTEN_PID is its id, and
 * LISTEN_FDS counts descriptors from 3 on. Each call gives the next one whose entry in
 * LISTEN_FDNAMES is `name`, or with NULL the next of any name. The caller owns the handle. The
 * socket becomes close-on-exec and stays non-blocking for good, since others may share it.
 *
 * Gives PRO_ENOENT if no such socket was passed, PRO_ETAKEN if all are taken or closed,
 * PRO_ENOTSOCK if what is left is not a socket, and PRO_EINVAL if a variable is malformed. The
 * environment is not changed: a descriptor counts as taken once it is close-on-exec. So call this
 * at start-up, on one thread at a time. */
PRO_API int pro_socket_inherit(pro_loop *loop, const char *name, pro_handle **socket);

/* Completes with the `handle` of the next connection. While the process is out of descriptors, it
 * waits and tries again instead of failing. PRO_ENOMEM means that a client may have been dropped.
 * pro_accept_each does not fail in that case either: it waits and tries again. */
PRO_API pro_request pro_accept(pro_handle *listener);

/* Repeating pro_accept. Connections that were accepted but not delivered when it is cancelled go to
 * the listener's next accept, or are closed with the listener. */
PRO_API pro_request pro_accept_each(pro_handle *listener);

/* Sends one datagram to `address`. On Linux, if the receiver is a Unix socket with a full queue,
 * the send is retried every millisecond. Connect the socket to avoid that polling. */
PRO_API pro_request pro_send_to(pro_handle *socket, const void *data, size_t size,
                                const pro_address *address);

/* Receives one datagram, and stores its sender in `from` unless that is NULL. */
PRO_API pro_request pro_recv_from(pro_handle *socket, void *data, size_t size, pro_address *from);

/* The most handles in one message. */
#define PRO_HANDLES_MAX 252

/* Like pro_write on a Unix socket, and passes `count` handles of the same loop with the first byte.
 * `size` must not be 0. They have been passed if `bytes` is not 0, even after an error.
 *
 * Submitting duplicates their descriptors, so the caller keeps its handles and may close them at
 * once. Both sides then share each open file, with its position and blocking mode, which closing
 * no longer restores (see PRO_ADOPT_NONBLOCK). A layered handle gives PRO_ENOTSUP, one that holds
 * received data PRO_EBUSY, and a `socket` of another family PRO_EAFNOSUPPORT. */
PRO_API pro_request pro_send_handles(pro_handle *socket, const void *data, size_t size,
                                     pro_handle *const *handles, size_t count);

/* The handles of one message, in the order that they were sent. */
typedef struct pro_handle_list {
    size_t count;
    pro_handle *const *handles;
    uint64_t reserved[2];
} pro_handle_list;

/* Like pro_read on a Unix socket, and completes with a `pointer` to the pro_handle_list that came
 * with the data, which may be empty. pro_result_release releases the list and its handles, so
 * retain those that you keep. Any other kind of read loses the descriptors that it meets.
 *
 * More than `most` handles, or a datagram that does not fit, give PRO_EMSGSIZE, and too many for
 * the process's limit PRO_EMFILE. After any error there is no list, all of the message's
 * descriptors are closed, and `bytes` counts the data that was read. */
PRO_API pro_request pro_recv_handles(pro_handle *socket, void *data, size_t size, size_t most);

/* Half-close: once the writes before it have finished, the peer reads end of stream. */
PRO_API pro_request pro_shutdown(pro_handle *socket);

/* Like pro_handle_close, but unsent data is dropped and a TCP peer sees a reset. */
PRO_API int pro_socket_reset(pro_handle *socket);

/* Makes two connected Unix stream sockets. The caller owns both handles. */
PRO_API int pro_socket_pair(pro_loop *loop, pro_handle **first, pro_handle **second);

/* Stores the socket's local address, with the port that was picked, or its peer's address. */
PRO_API int pro_socket_local_address(const pro_handle *socket, pro_address *address);
PRO_API int pro_socket_peer_address(const pro_handle *socket, pro_address *address);

typedef enum pro_socket_option {
    PRO_SOCKET_NO_DELAY,           /* 0 or 1 */
    PRO_SOCKET_KEEP_ALIVE_SECONDS, /* 0 turns probes off */
    PRO_SOCKET_SEND_BUFFER_SIZE,   /* Linux reports twice what was set */
    PRO_SOCKET_RECEIVE_BUFFER_SIZE,
    PRO_SOCKET_BROADCAST, /* 0 or 1 */
    PRO_SOCKET_HOP_LIMIT, /* the time to live of unicast packets */
    /* 0 to 255: IPv4's type of service and IPv6's traffic class, for all that the socket sends. */
    PRO_SOCKET_TRAFFIC_CLASS,

    /* The rest are for datagram sockets, and give PRO_EINVAL on others. See datagram.h. */

    /* 0 or 1: pro_recv_datagrams reports the local address, interface and traffic class. */
    PRO_SOCKET_DATAGRAM_INFO,
    /* 0 or 1: one receive may give a run of datagrams (GRO). Only pro_recv_datagrams tells where
     * they end, so use no other. Where the system cannot do it, this succeeds and reads as 0. */
    PRO_SOCKET_COALESCE,
    PRO_SOCKET_MULTICAST_HOP_LIMIT, /* 0 to 255; at first 1 */
    PRO_SOCKET_MULTICAST_LOOP /* 0 or 1: this host hears the socket's multicasts; at first 1 */
} pro_socket_option;

/* Sets or reads an option. It applies to both the IPv4 and the IPv6 traffic of a dual-stack socket.
 * For any other option, use setsockopt on pro_handle_fd. */
PRO_API int pro_socket_set(pro_handle *socket, pro_socket_option option, int value);
PRO_API int pro_socket_get(const pro_handle *socket, pro_socket_option option, int *value);

PRO_END_DECLS

#endif
