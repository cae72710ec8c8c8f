/* A fiber for each connection. */
#include "io/serve.h"
#include "base/list.h"

#include <proactor/context.h>
#include <proactor/extend.h>
#include <proactor/future.h>
#include <proactor/socket.h>
#include <proactor/time.h>

#define DEFAULT_GRACE (5 * PRO_SECOND)
#define PAUSE_WITHOUT_MEMORY (20 * PRO_MILLISECOND)

/* The listener is not the request's handle, since closing that would wait out the grace period. */
enum {
    ARG_LISTENER,
    ARG_FUNCTION,
    ARG_ARG,
    ARG_OPTIONS
};

typedef struct server {
    pro_op *op;
    pro_loop *loop;
    pro_handle *listener;
    pro_serve_fn *function;
    void *arg;
    pro_serve_options options;
    pro_context *context;

    pro_op accepting;
    pro_op grace;
    bool at_limit; /* `accepting` waits for a connection to end */
    bool has_listened;
    bool stopping;
    list connections;
    size_t connection_count;
    pro_result outcome;
} server;

typedef struct connection {
    pro_op op;
    list_link link;
    server *server;
    pro_handle *socket;
} connection;

void pro__serve_report(pro_loop *loop, pro_result result, pro_fiber_error_fn *on_error, void *arg) {
    int error = result.error;
    if (!error || error == PRO_EOF || error == PRO_ECANCELED ||
        (error == PRO_ECLOSED && pro_loop_state_of(loop) != PRO_LOOP_OPEN))
        return;
    if (on_error)
        on_error(CONNECTION_FIBER_NAME, error, arg);
    else
        pro_loop_report_unseen_error(loop, result, CONNECTION_FIBER_NAME);
}

pro_request pro__serve_next(pro_handle *listener, bool at_limit, int last_error) {
    pro_request next = at_limit                   ? pro_never()
                       : last_error == PRO_ENOMEM ? pro_sleep(PAUSE_WITHOUT_MEMORY)
                                                  : pro_accept(listener);
    next.handle = listener;
    return pro_background(next);
}

static void report(const server *self, pro_result result) {
    pro__serve_report(self->loop, result, self->options.on_error, self->arg);
}

static void finish_if_idle(server *self) {
    if (!self->stopping || self->connection_count)
        return;
    if (pro_in_flight(&self->grace))
        pro_cancel(&self->grace);
    else
        pro_op_finish(self->op, self->outcome);
}

static pro_result serve_connection(void *arg) {
    const connection *client = arg;
    return (pro_result){.error = client->server->function(client->socket, client->server->arg)};
}

static void on_connection_ended(pro_op *op, pro_result result, void *arg) {
    server *self = arg;
    connection *client = CONTAINER_OF(op, connection, op);
    pro_handle_release(client->socket);
    list_remove(&self->connections, &client->link);
    pro_loop_free(self->loop, client, sizeof *client);
    self->connection_count--;
    if (self->at_limit)
        pro_cancel(&self->accepting);
    report(self, result);
    finish_if_idle(self);
}

static void start_connection(server *self, pro_handle *socket) {
    connection *client = pro_loop_allocate(self->loop, sizeof *client);
    if (!client) {
        pro_handle_release(socket);
        report(self, (pro_result){.error = PRO_ENOMEM});
        return;
    }
    *client = (connection){.server = self, .socket = socket};
    list_append(&self->connections, &client->link);
    self->connection_count++;
    pro_fiber_options options = {.name = CONNECTION_FIBER_NAME,
                                 .stack_size = self->options.stack_size};
    pro_submit(self->loop, &client->op,
               pro_background(pro_fiber_run(serve_connection, client, &options)),
               on_connection_ended, self);
}

static void on_grace_over(pro_op *op, pro_result result, void *arg) {
    (void)op;
    (void)result;
    server *self = arg;
    LIST_FOR_EACH (link, &self->connections)
        pro_cancel(&CONTAINER_OF(link, connection, link)->op);
    finish_if_idle(self);
}

static void stop(server *self, pro_result outcome) {
    self->stopping = true;
    self->outcome = outcome;
    if (self->connection_count)
        pro_submit(self->loop, &self->grace, pro_background(pro_sleep(self->options.grace)),
                   on_grace_over, self);
    finish_if_idle(self);
}

static pro_handler on_accepted;

static void accept_next(server *self, int last_error) {
    size_t limit = self->options.connection_limit;
    self->at_limit = limit && self->connection_count >= limit;
    pro_submit(self->loop, &self->accepting,
               pro__serve_next(self->listener, self->at_limit, last_error), on_accepted, self);
}

/* Closing the listener cancels the accept too. The next accept then fails with PRO_ECLOSED. */
static void on_accepted(pro_op *op, pro_result result, void *arg) {
    (void)op;
    server *self = arg;
    int error = result.error;
    if (result.type == PRO_VALUE_HANDLE)
        start_connection(self, result.handle);
    else if (error == PRO_ENOMEM)
        report(self, result);
    if (pro_op_cancelled(self->op))
        stop(self, pro_result_of_error(PRO_ECANCELED));
    else if (error == PRO_ECLOSED && self->has_listened)
        stop(self, (pro_result){0});
    else if (error && error != PRO_ECANCELED && error != PRO_ENOMEM)
        stop(self, result);
    else
        accept_next(self, error);
    self->has_listened = true;
}

static int prepare(pro_op *op) {
    const pro_arg *args = pro_op_request(op)->args;
    server *self = pro_op_state(op);
    if (args[ARG_OPTIONS].constant)
        self->options = *(const pro_serve_options *)args[ARG_OPTIONS].constant;
    if (!args[ARG_LISTENER].pointer || !args[ARG_FUNCTION].function ||
        self->options.stack_size > PRO_STACK_MAX)
        return PRO_EINVAL;
    if (!self->options.grace)
        self->options.grace = DEFAULT_GRACE;
    self->op = op;
    self->loop = pro_op_loop(op);
    self->listener = pro_handle_retain(args[ARG_LISTENER].pointer);
    self->function = (pro_serve_fn *)args[ARG_FUNCTION].function;
    self->arg = args[ARG_ARG].pointer;
    self->context = pro_context_retain(pro_context_current(self->loop));
    return 0;
}

static void start(pro_op *op) {
    server *self = pro_op_state(op);
    pro_context *outer = pro_context_swap(self->loop, self->context);
    accept_next(self, 0);
    self->context = pro_context_swap(self->loop, outer);
}

static void cancel(pro_op *op) {
    pro_cancel(&((server *)pro_op_state(op))->accepting);
}

static void dispose(pro_op *op) {
    server *self = pro_op_state(op);
    pro_handle_release(self->listener);
    pro_context_release(self->context);
}

pro_request pro_serve(pro_handle *listener, pro_serve_fn *function, void *arg,
                      const pro_serve_options *options) {
    static const pro_class serve_class = {.name = "serve",
                                          .state_size = sizeof(server),
                                          .prepare = prepare,
                                          .start = start,
                                          .cancel = cancel,
                                          .dispose = dispose};
    pro_request request = {.kind = &serve_class};
    request.args[ARG_LISTENER].pointer = listener;
    request.args[ARG_FUNCTION].function = (void (*)(void))function;
    request.args[ARG_ARG].pointer = arg;
    request.args[ARG_OPTIONS].constant = options;
    return request;
}
