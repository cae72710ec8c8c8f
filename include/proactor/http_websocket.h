/* WebSocket connections (RFC 6455), for a server of libproactor-http. docs/websocket.md is the
 * guide. The library answers pings, pings a silent peer, and makes the closing handshake. */
#ifndef PROACTOR_HTTP_WEBSOCKET_H
#define PROACTOR_HTTP_WEBSOCKET_H

#include <proactor/http.h>
#include <proactor/payload.h>

PRO_BEGIN_DECLS

typedef struct pro_websocket pro_websocket;

typedef enum pro_websocket_type {
    PRO_WEBSOCKET_TEXT = 1, /* valid UTF-8 */
    PRO_WEBSOCKET_BINARY = 2
} pro_websocket_type;

/* Zero means the default in every field. The options are copied. */
typedef struct pro_websocket_options {
    /* The subprotocols, best first, such as "chat.v2,chat.v1". The first that the client offers is
     * agreed on. If there is none, the connection opens without one. */
    const char *protocols;
    /* The pages that may connect, such as "https://a.example,https://b.example:8443", or "*" for
     * any. Default: those whose host and port are the request's Host. A request without an Origin
     * is not from a browser, and always passes. */
    const char *origins;
    size_t message_limit; /* bytes of a message that is received; then code 1009; default: 1 MiB */
    size_t queue_limit;   /* bytes waiting to be sent, for pro_websocket_try_send; default: 1 MiB */
    /* How long a peer may be silent before it is pinged, or PRO_FOREVER. Default: 30 s. */
    pro_time ping_interval;
    /* How long a peer may take to answer a ping (then code 1011), to send a message from its first
     * byte (1008), or to take any byte of our output (a reset). Default: 30 s. */
    pro_time timeout;
    uint64_t reserved[10];
} pro_websocket_options;

/* Gets a connection, owns it, and must release it. It runs on the thread of the exchange's loop. */
typedef void pro_websocket_handler(pro_websocket *socket, void *arg);

/* Borrows a connection, in a fiber. Its result closes the connection: 0 with code 1000, a valid
 * close code with that, and anything else with 1011. The fiber is cancelled when the connection
 * ends, or `timeout` later if it has yet to ask for what follows its last message. */
typedef int pro_websocket_fiber_fn(pro_websocket *socket, void *arg);

/* ---- Opening and closing ---- */

/* Ends the exchange, by switching it to WebSocket or by refusing it. `options` may be NULL. If it
 * gives 0, `handler` is called exactly once, from the loop; if the client has left by then, the
 * connection has already ended. Otherwise the reply is:
 *
 *   PRO_ENOTSUP  426 if this is no HTTP/1.1 GET that asks for version 13; 501 if not built
 *   PRO_EINVAL   400 for a malformed key, or 500 for bad arguments
 *   PRO_EACCES   403 for an Origin that is not allowed
 *   PRO_EIO      500 if OpenSSL cannot compute the handshake's SHA-1
 *   another      that of pro_http_fail */
PRO_API int pro_websocket_accept(pro_http_exchange *exchange, const pro_websocket_options *options,
                                 pro_websocket_handler *handler, void *arg);

/* The same for a fiber, which may never run: if the client has left, or memory has run out. */
PRO_API int pro_websocket_accept_fiber(pro_http_exchange *exchange,
                                       const pro_websocket_options *options,
                                       pro_websocket_fiber_fn *function, void *arg);

/* Begins the closing handshake, after the sends that were submitted. Messages that have not been
 * received are dropped, and a receive gives PRO_EOF once the peer has answered. Only the first code
 * is sent. Gives PRO_EINVAL unless `code` is 1000 to 1003, 1007 to 1014 or 3000 to 4999, and
 * `reason` is NULL or at most 123 bytes of UTF-8. */
PRO_API int pro_websocket_close(pro_websocket *socket, int code, const char *reason);

/* Resets the connection at once, as for a subscriber that is too slow. Its requests give
 * PRO_ECLOSED. The owner must still release it. NULL is ignored. */
PRO_API void pro_websocket_abort(pro_websocket *socket);

/* Closes with code 1000, and gives up the connection, which is freed once it has ended. Requests
 * that were submitted go on. A stopping server waits for this call. NULL is ignored. */
PRO_API void pro_websocket_release(pro_websocket *socket);

/* The strings are valid for as long as the connection is. */
typedef struct pro_websocket_info {
    pro_loop *loop;
    const char *protocol;     /* the one of `protocols` that was agreed on, or NULL */
    const char *close_reason; /* the peer's, or "". This is untrusted text. */
    size_t queued;            /* what counts against `queue_limit` */
    /* 0 while it is open, and then the code of whichever side closed first: 1005 if the peer gave
     * none, and 1006 if the connection ended without a close frame. */
    int close_code;
    uint32_t reserved_flags;
    uint64_t reserved[3];
} pro_websocket_info;

/* Describes the connection. */
PRO_API pro_websocket_info pro_websocket_describe(const pro_websocket *socket);

/* ---- Receiving. One receive at a time: a second gives PRO_EBUSY. A cancel or deadline loses
 * nothing. The library reads one message ahead, and then no more until that one is received. ----
 */

/* Only the library allocates this struct. It may outlive its connection. */
typedef struct pro_websocket_message {
    char *data; /* `size` bytes and a NUL, which the holder may change */
    size_t size;
    pro_websocket_type type;
} pro_websocket_message;

/* Completes with a `pointer` to a pro_websocket_message of `bytes` bytes. Free it with
 * pro_result_release. After the last message, every receive gives why there are no more:
 *
 *   PRO_EOF         the peer sent a close frame
 *   PRO_EINVAL      it broke the protocol (code 1002), or sent text that is not UTF-8 (1007)
 *   PRO_ETOOLONG    it sent more than `message_limit`
 *   PRO_ETIMEDOUT   it took too long
 *   PRO_ECONNRESET  it left without a close frame
 *   PRO_ECLOSED     this side cut the connection off
 *   PRO_ENOMEM      memory ran out (1011) */
PRO_API pro_request pro_websocket_recv(pro_websocket *socket);

/* Repeating pro_websocket_recv. */
PRO_API pro_request pro_websocket_recv_each(pro_websocket *socket);

/* ---- Sending. Messages go out whole and in the order submitted. Text that is not UTF-8 gives
 * PRO_EINVAL, and a send after either side has begun to close gives PRO_ECLOSED. ---- */

/* Completes once the connection has taken all of `data`, so a slow peer slows the sender. A cancel
 * or deadline drops a message of which nothing was sent, and otherwise resets the connection. */
PRO_API pro_request pro_websocket_send(pro_websocket *socket, pro_websocket_type type,
                                       const void *data, size_t size);

/* Like pro_websocket_send, for a payload. It always drops one reference, so to keep yours pass
 * pro_payload_retain(payload). */
PRO_API pro_request pro_websocket_send_payload(pro_websocket *socket, pro_websocket_type type,
                                               pro_payload *payload);

/* Queues a payload without waiting, and takes a reference of its own. Gives PRO_EFULL, and sends
 * nothing, if other messages wait and this one would pass `queue_limit`. Each message counts as its
 * size and 128 bytes. */
PRO_API int pro_websocket_try_send(pro_websocket *socket, pro_websocket_type type,
                                   pro_payload *payload);

PRO_END_DECLS

#endif
