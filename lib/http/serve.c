/* pro_http_serve: a service that accepts its own connections. */
#include "connection.h"

enum {
    ARG_LISTENER, /* not the request's handle, since closing that would wait out the grace period */
    ARG_SERVER
};

typedef struct serving {
    pro_handle *listener;
    service *service; /* NULL once it is left to end by itself */
    pro_result outcome;
} serving;

static void on_idle(service *idle) {
    pro_op *op = idle->owner;
    pro_op_finish(op, ((serving *)pro_op_state(op))->outcome);
}

/* A loop that is being destroyed must not wait for a handler that keeps its exchange. */
static void finish_if_loop_is_closing(pro_op *op) {
    serving *self = pro_op_state(op);
    service *left = self->service;
    if (pro_loop_state_of(left->loop) == PRO_LOOP_OPEN || pro_in_flight(&left->owner_op) ||
        !left->members.first)
        return;
    left->on_idle = pro__http_service_destroy;
    self->service = NULL;
    pro_op_finish(op, pro_result_of_error(PRO_ECANCELED));
}

static void on_accepted(pro_op *accepting, pro_result result, void *arg) {
    (void)accepting;
    pro_op *op = arg;
    serving *self = pro_op_state(op);
    service *current = self->service;
    if (result.more) {
        pro_socket_set(result.handle, PRO_SOCKET_NO_DELAY, 1); /* only TCP has it */
        pro__http_connection_start(current, result.handle);
        return;
    }
    /* Unless this request was cancelled, the accept was cancelled by closing the listener. */
    if (pro_op_cancelled(op))
        self->outcome = pro_result_of_error(PRO_ECANCELED);
    else if (result.error != PRO_ECANCELED)
        self->outcome = result;
    pro__http_service_stop(current, current->options->grace);
    finish_if_loop_is_closing(op);
    pro__http_service_check_idle(current);
}

static int prepare(pro_op *op) {
    const pro_arg *args = pro_op_request(op)->args;
    serving *self = pro_op_state(op);
    if (!args[ARG_LISTENER].pointer)
        return PRO_EINVAL;
    self->listener = pro_handle_retain(args[ARG_LISTENER].pointer);
    return pro__http_service_create(&self->service, args[ARG_SERVER].pointer, pro_op_loop(op));
}

static void start(pro_op *op) {
    serving *self = pro_op_state(op);
    self->service->owner = op;
    self->service->on_idle = on_idle;
    pro_submit(pro_op_loop(op), &self->service->owner_op,
               pro_background(pro_accept_each(self->listener)), on_accepted, op);
}

static void cancel(pro_op *op) {
    pro_cancel(&((serving *)pro_op_state(op))->service->owner_op);
    finish_if_loop_is_closing(op);
}

static void dispose(pro_op *op) {
    serving *self = pro_op_state(op);
    pro_handle_release(self->listener);
    if (self->service)
        pro__http_service_destroy(self->service);
}

pro_request pro_http_serve(pro_handle *listener, pro_http_server *server) {
    static const pro_class kind = {.name = "http_serve",
                                   .state_size = sizeof(serving),
                                   .prepare = prepare,
                                   .start = start,
                                   .cancel = cancel,
                                   .dispose = dispose};
    pro_request request = {.kind = &kind};
    request.args[ARG_LISTENER].pointer = listener;
    request.args[ARG_SERVER].pointer = server;
    return request;
}
