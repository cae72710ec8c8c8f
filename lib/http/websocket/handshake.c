/* From an exchange to the program's handler or fiber. */
#include "exchange.h"
#include "negotiate.h"
#include "websocket.h"

#include <proactor/fiber.h>

#define VERSION "13"

/* Who gets the connection. It lasts until the handler is called, or the fiber has ended. */
typedef struct recipient {
    pro_websocket *websocket;
    pro_websocket_handler *handler; /* or else: */
    pro_websocket_fiber_fn *function;
    void *arg;
    size_t stack_size;
    pro_op fiber;
} recipient;

/* ---- After the switch ---- */

static pro_result run_fiber(void *arg) {
    const recipient *self = arg;
    return pro_result_of_number(self->function(self->websocket, self->arg));
}

static void on_fiber_ended(pro_op *op, pro_result result, void *arg) {
    (void)op;
    pro_websocket *socket = ((recipient *)arg)->websocket;
    socket->fiber = NULL;
    pro_loop_free(socket->loop, arg, sizeof(recipient));
    int64_t code = result.error ? 0 : result.number ? result.number : CLOSE_NORMAL;
    pro_websocket_close(socket, may_send_close_code(code) ? (int)code : CLOSE_INTERNAL_ERROR, NULL);
    pro_websocket_release(socket);
}

static void on_switched(pro_http_tunnel *tunnel, pro_http_text input, int error, void *arg) {
    (void)error;
    recipient *self = arg;
    pro_websocket *socket = self->websocket;
    pro_loop *loop = socket->loop;
    pro__websocket_open(socket, tunnel, input);
    if (self->handler) {
        pro_websocket_handler *handler = self->handler;
        void *handler_arg = self->arg;
        pro_loop_free(loop, self, sizeof *self);
        handler(socket, handler_arg);
        return;
    }
    pro_fiber_options options = {.name = "websocket", .stack_size = self->stack_size};
    socket->fiber = &self->fiber;
    if (socket->phase == WEBSOCKET_ENDED ||
        pro_submit(loop, &self->fiber, pro_fiber_run(run_fiber, self, &options), on_fiber_ended,
                   self))
        on_fiber_ended(NULL, pro_result_of_error(PRO_ECLOSED), self);
}

/* ---- The request ---- */

/* NULL if there is none, and "" if there are several. */
static const char *only_header(const pro_http_exchange *exchange, const char *name) {
    size_t position = 0;
    const char *value = pro_http_next_header(exchange, name, &position).value;
    return value && pro_http_next_header(exchange, name, &position).value ? "" : value;
}

static bool asks_for_websocket(const pro_http_exchange *exchange) {
    const char *version = only_header(exchange, "sec-websocket-version");
    return strcmp(pro_http_method(exchange), "GET") == 0 && version &&
           strcmp(version, VERSION) == 0 && pro__http_offers_upgrade(exchange, "websocket");
}

static bool is_offered(const pro_http_exchange *exchange, pro_http_text name) {
    size_t position = 0;
    for (const char *names;
         (names = pro_http_next_header(exchange, "sec-websocket-protocol", &position).value);)
        if (pro__websocket_lists_protocol(names, name))
            return true;
    return false;
}

static pro_http_text choose_protocol(const pro_http_exchange *exchange, const char *ours) {
    for (pro_http_text name; ours && (name = pro__websocket_next_protocol(&ours)).data;)
        if (is_offered(exchange, name))
            return name;
    return (pro_http_text){"", 0};
}

static int refuse(pro_http_exchange *exchange, int status, int error) {
    if (status == 426) {
        pro_http_add_header(exchange, "Sec-WebSocket-Version", VERSION);
        if (exchange->connection->protocol == pro__http1_protocol()) /* HTTP/2 forbids it */
            pro_http_add_header(exchange, "Upgrade", "websocket");
    }
    pro_http_reply_error(exchange, status);
    return error;
}

static int switch_protocols(pro_http_exchange *exchange, const pro_websocket_options *options,
                            const char *answer, recipient *self) {
    pro_websocket *socket = pro__websocket_create(exchange->loop, options,
                                                  choose_protocol(exchange, options->protocols));
    if (!socket)
        return PRO_ENOMEM;
    self->websocket = socket;
    self->stack_size = exchange->connection->service->options->stack_size;
    pro_http_add_header(exchange, "Sec-WebSocket-Accept", answer);
    if (socket->protocol[0])
        pro_http_add_header(exchange, "Sec-WebSocket-Protocol", socket->protocol);
    int error = pro_http_upgrade(exchange, "websocket", on_switched, self);
    if (error)
        pro__websocket_unreference(socket);
    return error;
}

static int answer_request(pro_http_exchange *exchange, const pro_websocket_options *options,
                          const recipient *wanted) {
    static const pro_websocket_options defaults;
    options = options ? options : &defaults;
    if (!exchange)
        return PRO_EINVAL;
    if (!(wanted->handler || wanted->function) || options->ping_interval < 0 ||
        options->timeout < 0)
        return refuse(exchange, 500, PRO_EINVAL);
    if (!pro__framer_is_built())
        return refuse(exchange, 501, PRO_ENOTSUP);
    if (!asks_for_websocket(exchange))
        return refuse(exchange, 426, PRO_ENOTSUP);
    const char *key = only_header(exchange, "sec-websocket-key");
    if (!key || !pro__websocket_is_key(key))
        return refuse(exchange, 400, PRO_EINVAL);
    const char *origin = only_header(exchange, "origin");
    if (origin &&
        !pro__websocket_allows_origin(origin, pro_http_header(exchange, "host"), options->origins))
        return refuse(exchange, 403, PRO_EACCES);
    char answer[ANSWER_SIZE + 1];
    if (!pro__websocket_answer_key(key, answer))
        return refuse(exchange, 500, PRO_EIO);

    pro_loop *loop = exchange->loop;
    recipient *self = pro_loop_allocate(loop, sizeof *self);
    if (self)
        *self = *wanted;
    int error = self ? switch_protocols(exchange, options, answer, self) : PRO_ENOMEM;
    if (error) {
        pro_loop_free(loop, self, sizeof *self);
        pro_http_fail(exchange, error);
    }
    return error;
}

int pro_websocket_accept(pro_http_exchange *exchange, const pro_websocket_options *options,
                         pro_websocket_handler *handler, void *arg) {
    return answer_request(exchange, options, &(recipient){.handler = handler, .arg = arg});
}

int pro_websocket_accept_fiber(pro_http_exchange *exchange, const pro_websocket_options *options,
                               pro_websocket_fiber_fn *function, void *arg) {
    return answer_request(exchange, options, &(recipient){.function = function, .arg = arg});
}
