/* An HTTP/1.1 and HTTP/2 server. It is a library of its own: link proactor::http, or proactor-http
 * with pkg-config. proactor.h does not include this header. docs/http.md is the guide.
 *
 * A server holds routes and limits, and any number of loops may serve it. An exchange is one
 * request and its reply. The handler that gets an exchange owns it, and must end it exactly once,
 * at once or later: with a pro_http_reply function, pro_http_end, pro_http_fail or
 * pro_http_upgrade, or by passing it to pro_http_next or pro_http_spawn. The exchange and every
 * string that it gave out stay valid until then, even if the client has left. They also stay valid
 * in its fiber, and in the callbacks of pro_http_submit and pro_http_on_end.
 */
#ifndef PROACTOR_HTTP_H
#define PROACTOR_HTTP_H

#include <proactor/group.h>
#include <proactor/request.h>

PRO_BEGIN_DECLS

struct pro_tls_config;
typedef struct pro_http_server pro_http_server;
typedef struct pro_http_exchange pro_http_exchange;

/* Bytes that need not end in a NUL. `data` is NULL if there is no such value. */
typedef struct pro_http_text {
    const char *data;
    size_t size;
} pro_http_text;

typedef struct pro_http_field {
    const char *name;
    const char *value;
} pro_http_field;

/* A handler, wrapper or hook. It runs on the thread of the exchange's loop. */
typedef void pro_http_handler(pro_http_exchange *exchange, void *arg);

/* A handler that runs as a fiber, which is cancelled if the client leaves. Unless it has ended the
 * exchange itself, its result does so: 0 as pro_http_end does, a status from 400 to 599 as
 * pro_http_reply_error does, and anything else as pro_http_fail does. */
typedef int pro_http_fiber_fn(pro_http_exchange *exchange, void *arg);

/* ---- The server ---- */

/* Zero means the default in every field. */
typedef struct pro_http_options {
    /* Serves HTTPS. Make the config with pro_http_protocols() as its `protocols`, and keep it for
     * as long as connections are accepted. */
    struct pro_tls_config *tls;
    const char *name;               /* the Server header of every reply; default: none */
    const pro_allocator *allocator; /* for the server and its routes; connections use the loop's */

    /* The most connections on all loops together. A further one gets 503. Default: no limit. */
    size_t connection_limit;
    /* How many of those a loop answers at once. It closes the rest unanswered. Default: 1,024. */
    size_t refusal_limit;
    size_t head_limit;   /* bytes of request line and headers, at most 1 MiB; then 431; 32 KiB */
    size_t target_limit; /* bytes of path and query; then 414; default: 8 KiB */
    uint64_t body_limit; /* bytes of a request's body; then 413; default: no limit */
    size_t stream_limit; /* HTTP/2 requests at once on one connection; default: 100 */
    size_t stack_size;   /* of a handler's fiber, as in pro_fiber_options */

    /* The time for a request's head, from its first byte; then 408. For a connection's first
     * request it counts from the accept, and includes the TLS handshake. Default: 10 s. */
    pro_time head_timeout;
    /* How long a client may send no next request, no byte of a body that is being read (408), or
     * take no byte of a reply. A handler's own time is not limited. Default: 60 s. */
    pro_time idle_timeout;
    /* How long a stopping pro_http_serve waits for replies before it cuts them off. A negative
     * value cuts them off at once. Default: 5 s. */
    pro_time grace;

    /* Makes the reply for pro_http_reply_error and for every request that the library refuses. It
     * owns the exchange, as a handler does. Default: the status and its reason, as plain text. */
    void (*on_error)(pro_http_exchange *exchange, int status, void *arg);
    /* Sees every exchange once it is over, refused ones included: the place for an access log. */
    pro_http_handler *on_end;
    void *arg; /* for these two */

    bool http1_only;
    uint8_t reserved_flags[7];
    uint64_t reserved[13];
} pro_http_options;

/* Makes a server with no routes. Any thread. `options` and `why` may be NULL. On an error `*server`
 * is NULL and `why` names the cause. */
PRO_API int pro_http_server_create(pro_http_server **server, const pro_http_options *options,
                                   pro_reason *why);

/* Releases the server; loops that serve it keep it alive. Any thread. NULL is ignored. */
PRO_API void pro_http_server_release(pro_http_server *server);

/* The ALPN protocols that this build speaks, for pro_tls_options: "h2,http/1.1,http/1.0", or
 * without "h2" if it was built without nghttp2. Any thread. */
PRO_API const char *pro_http_protocols(void);

/* Adds a route. `pattern` is a method, a space and a path, or a path alone for every method:
 *
 *   "GET /users/{id}"      {id} matches one segment
 *   "/static/{path...}"    {path...} matches the rest, which may be empty
 *
 * Routes are matched against pro_http_path. Where several match, a literal segment wins over a
 * parameter, and that over the rest. A GET route also answers HEAD. A path with no route gets 404,
 * and one with routes only for other methods gets 405.
 *
 * Gives PRO_EINVAL for a malformed pattern, PRO_EEXIST for a repeated one, and PRO_EBUSY once the
 * server has been served. The server remembers the first error, and then refuses to be served, so
 * it is enough to call pro_http_server_check. Any thread, but one at a time. */
PRO_API int pro_http_route(pro_http_server *server, const char *pattern, pro_http_handler *handler,
                           void *arg);
PRO_API int pro_http_route_fiber(pro_http_server *server, const char *pattern,
                                 pro_http_fiber_fn *function, void *arg);

/* Adds a wrapper, which gets each request whose path is `prefix` or lies below it before its route
 * does, even if it has none. "/" wraps everything. Wrappers run in the order added. Each either
 * replies or calls pro_http_next, at once or later. Errors are as for pro_http_route. */
PRO_API int pro_http_wrap(pro_http_server *server, const char *prefix, pro_http_handler *handler,
                          void *arg);

/* Passes the exchange from a wrapper to the next one, or to its route. */
PRO_API void pro_http_next(pro_http_exchange *exchange);

/* The first error in adding routes and wrappers, or 0. `why`, unless NULL, names the pattern. */
PRO_API int pro_http_server_check(const pro_http_server *server, pro_reason *why);

/* ---- Serving ---- */

/* Accepts connections and serves them. The caller keeps its references.
 *
 * To stop, close the listener or cancel the request. Idle connections then close, HTTP/2 clients
 * get GOAWAY, and requests under way have `grace` to finish before they are cancelled. It completes
 * once every handler has ended its exchange. It succeeds if the listener was closed; otherwise its
 * error is the reason for the cancel, or the error that ended accepting. */
PRO_API pro_request pro_http_serve(pro_handle *listener, pro_http_server *server);

/* Serves `address` on every loop of `group`, as pro_group_listen does. pro_group_drain stops it
 * gracefully. Keep the server until the group has ended. */
PRO_API int pro_http_listen(pro_group *group, const pro_address *address, pro_http_server *server,
                            const pro_group_listen_options *options, pro_address *bound);

/* Serves one connected stream, and takes over the caller's reference to it, even on an error. A TCP
 * socket should have `no_delay`. On a loop of a group, pro_group_drain stops it gracefully. */
PRO_API int pro_http_attach(pro_http_server *server, pro_handle *socket);

/* Begins a graceful stop of the connections that were attached on `loop`, and cuts them off after
 * `grace`, which may be PRO_FOREVER. They keep the loop running until they have ended. */
PRO_API void pro_http_stop(pro_http_server *server, pro_loop *loop, pro_time grace);

/* ---- The request. Nothing here copies, unless it has to decode. ---- */

/* Such as "GET", "/a%20b?c=d" and "HTTP/1.1" or "HTTP/2.0", as the client sent them. If a request
 * was refused, each has what was accepted of it, which may be "". */
PRO_API const char *pro_http_method(const pro_http_exchange *exchange);
PRO_API const char *pro_http_target(const pro_http_exchange *exchange);
PRO_API const char *pro_http_version(const pro_http_exchange *exchange);

/* The target's path, percent-decoded, and then without empty, "." and ".." segments. It begins with
 * a slash. A target with a bad escape, with %00 or that climbs above the root gets 400, and
 * has the path "/". It is "" for a request that was refused for another reason. */
PRO_API const char *pro_http_path(const pro_http_exchange *exchange);

/* The part of the path that the route's {name} or {name...} matched, or NULL. */
PRO_API const char *pro_http_param(const pro_http_exchange *exchange, const char *name);

/* The value of the first header called `name`, in any case, or NULL. */
PRO_API const char *pro_http_header(const pro_http_exchange *exchange, const char *name);

/* The next header called `name`, or of any name if that is NULL. Zero `*position` before the first
 * call. After the last header, both members are NULL. */
PRO_API pro_http_field pro_http_next_header(const pro_http_exchange *exchange, const char *name,
                                            size_t *position);

/* Whether any header called `name` has `token` in its comma-separated list, in any case. */
PRO_API bool pro_http_header_has(const pro_http_exchange *exchange, const char *name,
                                 const char *token);

/* The first query parameter called `name`, with its escapes and plus signs decoded. If there is no
 * memory to decode it, it counts as absent and the reply becomes a 503. */
PRO_API pro_http_text pro_http_query(pro_http_exchange *exchange, const char *name);

/* The first cookie called `name`, without the quotes around it, if any. */
PRO_API pro_http_text pro_http_cookie(const pro_http_exchange *exchange, const char *name);

/* The exchange's loop. pro_loop_extension keeps state for each loop. */
PRO_API pro_loop *pro_http_loop(const pro_http_exchange *exchange);

/* The client's address, or a zeroed one if it is not known. */
PRO_API const pro_address *pro_http_peer(pro_http_exchange *exchange);

/* The connection, borrowed, for calls such as pro_tls_describe. Make no request on it. */
PRO_API pro_handle *pro_http_socket(const pro_http_exchange *exchange);

/* ---- The request's body. One read at a time: a second gives PRO_EBUSY. The first sends "100
 * Continue" if the client waits for that. A cancel or deadline loses nothing. A body that is cut
 * short or malformed gives PRO_EINVAL, one that stalls PRO_ETIMEDOUT, and one that is over a limit
 * PRO_ETOOLONG; pro_http_fail then replies with the right status. ---- */

/* Completes with 1 to `size` bytes of the body, or with PRO_EOF. */
PRO_API pro_request pro_http_read(pro_http_exchange *exchange, void *data, size_t size);

/* Reads the rest of the body, if that is at most `limit` bytes. Completes with a `pointer` to
 * `bytes` bytes and a NUL, which belong to the exchange. */
PRO_API pro_request pro_http_read_body(pro_http_exchange *exchange, size_t limit);

/* ---- The reply's headers ---- */

/* Adds a header, before the reply begins (PRO_EBUSY). Gives PRO_EINVAL for a name that is no token,
 * a value with a control character other than a tab, and the headers that the library writes:
 * Connection, Content-Length, Date, Keep-Alive and Transfer-Encoding. After PRO_EINVAL the reply
 * becomes a 500, and after PRO_ENOMEM a 503, so the result needs no check. */
PRO_API int pro_http_add_header(pro_http_exchange *exchange, const char *name, const char *value);

/* Headers that are checked and formatted once, for many replies. Any thread may use them. */
typedef struct pro_http_headers pro_http_headers;

/* Errors are those of pro_http_add_header. `allocator` may be NULL, and so may `headers` in
 * pro_http_headers_destroy. */
PRO_API int pro_http_headers_create(pro_http_headers **headers, const pro_http_field *fields,
                                    size_t count, const pro_allocator *allocator);
PRO_API void pro_http_headers_destroy(pro_http_headers *headers);

/* Like pro_http_add_header for each of `headers`, at the cost of one memcpy. */
PRO_API int pro_http_add_headers(pro_http_exchange *exchange, const pro_http_headers *headers);

/* ---- A whole reply. Each of these ends the exchange, and the library sends the reply. `status` is
 * from 200 to 599. `type` is the Content-Type, or NULL for none. The body is left out for HEAD, and
 * its length too for 204 and 304. ---- */

/* Copies the body. */
PRO_API void pro_http_reply(pro_http_exchange *exchange, int status, const char *type,
                            const void *data, size_t size);

/* pro_http_reply with a string, as "text/plain; charset=utf-8". */
PRO_API void pro_http_reply_text(pro_http_exchange *exchange, int status, const char *text);

/* Sends the body from where it is, so that any number of replies can share it. `release`, unless
 * NULL, gets `owner` once the memory is no longer needed, which may be before this returns. */
PRO_API void pro_http_reply_borrowed(pro_http_exchange *exchange, int status, const char *type,
                                     const void *data, size_t size, void (*release)(void *owner),
                                     void *owner);

/* Sends `size` bytes of `file` from `offset`: on HTTP/1 with pro_send_file. It takes a reference of
 * its own. If the file ends early, the reply is cut off. */
PRO_API void pro_http_reply_file(pro_http_exchange *exchange, int status, const char *type,
                                 pro_handle *file, uint64_t offset, uint64_t size);

/* Replies with the server's page for `status`, and the headers that were added. */
PRO_API void pro_http_reply_error(pro_http_exchange *exchange, int status);

/* Ends the exchange after `error`. If part of the reply has been written or the client has left, it
 * cuts the reply off, so that the client cannot take it for complete. Otherwise it replies with
 * 400, 408, 413 or 501 if the body was at fault, 503 for PRO_ENOMEM, PRO_EMFILE and PRO_EFULL, 504
 * for PRO_ETIMEDOUT, and 500 for the rest. */
PRO_API void pro_http_fail(pro_http_exchange *exchange, int error);

/* The reason phrase of `status`, such as "Not Found", or "". Any thread. */
PRO_API const char *pro_http_reason(int status);

/* ---- A reply in pieces ---- */

#define PRO_HTTP_UNKNOWN_SIZE UINT64_MAX

/* Sets the status, type and size of the body. The head goes out with the first write. Without this
 * call, that sends 200 with no type and an unknown size. Errors are as for pro_http_add_header. */
PRO_API int pro_http_begin(pro_http_exchange *exchange, int status, const char *type,
                           uint64_t size);

/* Writes part of the body, and completes once the connection has taken it all, so a slow client
 * slows the writer. Writes run in the order submitted. An empty one only sends the head. If one is
 * cancelled or times out, the reply is cut off. Writing more than the size that was announced gives
 * PRO_ETOOLONG. If the reply has no body, as for HEAD, the first write sends all of it, and the
 * exchange is then cancelled. */
PRO_API pro_request pro_http_write(pro_http_exchange *exchange, const void *data, size_t size);

/* Like pro_http_write, with a range of a file. */
PRO_API pro_request pro_http_write_file(pro_http_exchange *exchange, pro_handle *file,
                                        uint64_t offset, uint64_t size);

/* Ends the exchange. The reply ends after the writes that were submitted. If those fall short of
 * the size that was announced, it is cut off. */
PRO_API void pro_http_end(pro_http_exchange *exchange);

/* ---- A handler's work ---- */

typedef void pro_http_result_fn(pro_http_exchange *exchange, pro_result result, void *arg);

/* Like pro_submit, for any request, in an op that the exchange provides. The request is cancelled
 * if the client leaves, or once the reply has been sent. With a NULL callback, the results are
 * released. It cannot fail while no other request of this kind is in flight; a further one may give
 * PRO_ENOMEM, and is then discarded. */
PRO_API int pro_http_submit(pro_http_exchange *exchange, pro_request request,
                            pro_http_result_fn *callback, void *arg);

/* Passes the exchange to `function`, in a new fiber. */
PRO_API void pro_http_spawn(pro_http_exchange *exchange, pro_http_fiber_fn *function, void *arg);

/* 0, or why the handler's work is no longer wanted: PRO_ECANCELED if the client has left or the
 * server has cut it off, PRO_ETIMEDOUT if the client took no more of the reply, or the error that
 * broke the reply. */
PRO_API int pro_http_cancelled(const pro_http_exchange *exchange);

/* Calls `function` from the loop if the exchange is cancelled before it is ended, for work that
 * pro_http_submit did not start. It replaces an earlier hook, and may be NULL. */
PRO_API void pro_http_on_cancel(pro_http_exchange *exchange, pro_http_handler *function, void *arg);

/* Calls `function` from the loop once the server has begun to stop, unless the exchange is ended
 * first, so that an endless reply can end. It replaces an earlier hook, and may be NULL. */
PRO_API void pro_http_on_stop(pro_http_exchange *exchange, pro_http_handler *function, void *arg);

/* Adds a hook that is called when the exchange is over: it was ended, its reply was sent or cut
 * off, and its requests have completed. The newest runs first. Gives 0 or PRO_ENOMEM. */
PRO_API int pro_http_on_end(pro_http_exchange *exchange, pro_http_handler *function, void *arg);

/* The reply's status, or 0 if none was started, and the bytes of its body that were sent. */
PRO_API int pro_http_status(const pro_http_exchange *exchange);
PRO_API uint64_t pro_http_bytes_sent(const pro_http_exchange *exchange);

/* Uninitialised memory that lasts until the exchange is over, or NULL. */
PRO_API void *pro_http_allocate(pro_http_exchange *exchange, size_t size);

/* Gives `key`, any unique address, a value in this exchange, such as the user that a wrapper has
 * authenticated. Gives 0 or PRO_ENOMEM. pro_http_get returns the value, or NULL. */
PRO_API int pro_http_set(pro_http_exchange *exchange, const void *key, void *value);
PRO_API void *pro_http_get(const pro_http_exchange *exchange, const void *key);

/* ---- Switching protocols ---- */

/* A connection that has left HTTP. It still counts against the connection limit, and a stopping
 * server waits for it. When the grace period ends, the server closes its socket. */
typedef struct pro_http_tunnel pro_http_tunnel;

/* Receives the tunnel, and owns it. `input` is what the client has sent since its request, and is
 * valid only during the call. If the switch failed, `tunnel` is NULL and `error` says why. */
typedef void pro_http_upgrade_fn(pro_http_tunnel *tunnel, pro_http_text input, int error,
                                 void *arg);

/* Ends the exchange with "101 Switching Protocols", `name` as the Upgrade header, and the
 * headers that were added. It frees the connection's HTTP state, and calls `function` exactly once,
 * from the loop.
 *
 * Gives PRO_ENOTSUP unless this is an HTTP/1.1 request with no body that offers `name` in its
 * Upgrade header and has "Connection: upgrade". On that or any other error, `function` is never
 * called and the exchange is still the caller's. */
PRO_API int pro_http_upgrade(pro_http_exchange *exchange, const char *name,
                             pro_http_upgrade_fn *function, void *arg);

/* The tunnel's stream, borrowed. At first it has no op in flight and no idle timeout. */
PRO_API pro_handle *pro_http_tunnel_socket(const pro_http_tunnel *tunnel);

/* Calls `function` once, from the loop, when the server has begun to stop, even if it already has.
 */
PRO_API void pro_http_tunnel_on_stop(pro_http_tunnel *tunnel, void (*function)(void *arg),
                                     void *arg);

/* Closes the socket and frees the tunnel. NULL is ignored. */
PRO_API void pro_http_tunnel_close(pro_http_tunnel *tunnel);

PRO_END_DECLS

#endif
