/* A handler's requests and fiber, which are cancelled with its exchange. */
#include "exchange.h"

static work *create_work(pro_http_exchange *exchange) {
    bool is_first = !exchange->is_first_work_busy;
    work *self = is_first ? &exchange->first_work : pro_loop_allocate(exchange->loop, sizeof *self);
    if (!self)
        return NULL;
    *self = (work){.exchange = exchange};
    exchange->is_first_work_busy = true;
    exchange->references++;
    list_append(&exchange->works, &self->link);
    return self;
}

/* It leaves the reference to the exchange with the caller. */
static void destroy_work(work *self) {
    pro_http_exchange *exchange = self->exchange;
    list_remove(&exchange->works, &self->link);
    if (self == &exchange->first_work)
        exchange->is_first_work_busy = false;
    else
        pro_loop_free(exchange->loop, self, sizeof *self);
}

static void end_for_fiber(pro_http_exchange *exchange, pro_result result) {
    if (result.error)
        pro_http_fail(exchange, result.error);
    else if (result.number >= 400 && result.number <= 599)
        pro_http_reply_error(exchange, (int)result.number);
    else if (result.number)
        pro_http_fail(exchange, PRO_EINVAL);
    else
        pro_http_end(exchange);
}

static void on_result(pro_op *op, pro_result result, void *arg) {
    (void)op;
    work *self = arg;
    pro_http_exchange *exchange = self->exchange;
    pro_http_result_fn *callback = self->callback;
    void *callback_arg = self->arg;
    bool owns_exchange = self->fiber && self->owner == exchange->owner;
    if (!result.more)
        destroy_work(self);
    if (owns_exchange)
        end_for_fiber(exchange, result);
    else if (callback)
        callback(exchange, result, callback_arg);
    else
        pro_result_release(&result);
    if (!result.more)
        pro__http_exchange_release(exchange);
}

static int submit(work *self, pro_request request) {
    pro_http_exchange *exchange = self->exchange;
    int error = pro_hold(exchange->loop, &self->op, request, on_result, self);
    if (error) {
        destroy_work(self);
        exchange->references--; /* the caller has another */
    } else if (exchange->cancelled || (exchange->detached && !self->fiber)) {
        pro_cancel_with(&self->op, exchange->cancelled);
    } else {
        pro_launch(&self->op);
    }
    return error;
}

int pro_http_submit(pro_http_exchange *exchange, pro_request request, pro_http_result_fn *callback,
                    void *arg) {
    work *self = create_work(exchange);
    if (!self) {
        pro_request_discard(request);
        return PRO_ENOMEM;
    }
    self->callback = callback;
    self->arg = arg;
    return submit(self, request);
}

static pro_result run_fiber(void *arg) {
    const work *self = arg;
    int outcome = self->fiber(self->exchange, self->arg);
    return outcome < 0 ? pro_result_of_error(outcome) : pro_result_of_number(outcome);
}

void pro_http_spawn(pro_http_exchange *exchange, pro_http_fiber_fn *function, void *arg) {
    work *self = function ? create_work(exchange) : NULL;
    int error = function ? PRO_ENOMEM : PRO_EINVAL;
    if (self) {
        self->fiber = function;
        self->arg = arg;
        self->owner = ++exchange->owner;
        pro_fiber_options options = {
            .name = "http", .stack_size = exchange->connection->service->options->stack_size};
        error = submit(self, pro_fiber_run(run_fiber, self, &options));
    }
    if (error)
        pro_http_fail(exchange, error);
}

void pro__http_cancel_works(pro_http_exchange *self, int error, bool fibers_too) {
    for (list_link *link = self->works.first; link; link = link->next) {
        work *current = CONTAINER_OF(link, work, link);
        if (fibers_too || !current->fiber)
            pro_cancel_with(&current->op, error);
    }
}
