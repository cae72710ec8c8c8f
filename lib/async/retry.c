/* Retrying. One child op is by turns a wait and an attempt. The first wait is empty, and only gets
 * the program's function called from a handler. */
#include <proactor/random.h>
#include <proactor/retry.h>
#include <proactor/time.h>

#include "base/instant.h"
#include "deadline.h"
#include "shared.h"

#define DEFAULT_FIRST_DELAY (100 * PRO_MILLISECOND)
#define DEFAULT_MAX_DELAY (10 * PRO_SECOND)

enum {
    DEFAULT_ATTEMPTS = 4,
    RETRY_COST = 100 /* a budget counts in hundredths */
};

enum {
    ARG_FUNCTION,
    ARG_ARG,
    ARG_OPTIONS
};

/* Budgets */

struct pro_retry_budget {
    waitable base; /* for its lock and references */
    uint64_t balance;
    uint64_t capacity;
    uint32_t percent;
};

int pro_retry_budget_create(pro_loop *loop, uint32_t percent, uint32_t burst,
                            pro_retry_budget **budget) {
    if (!budget)
        return PRO_EINVAL;
    *budget = burst ? pro__shared_create(loop, sizeof **budget, 0, 0) : NULL;
    if (!*budget)
        return burst ? PRO_ENOMEM : PRO_EINVAL;
    (*budget)->balance = (*budget)->capacity = (uint64_t)burst * RETRY_COST;
    (*budget)->percent = percent;
    return 0;
}

void pro_retry_budget_destroy(pro_retry_budget *budget) {
    pro__waitable_release((waitable *)budget);
}

static void deposit(pro_retry_budget *budget) {
    shared_lock(&budget->base);
    uint64_t sum = budget->balance + budget->percent;
    budget->balance = sum < budget->capacity ? sum : budget->capacity;
    shared_unlock(&budget->base, NULL);
}

static bool withdraw(pro_retry_budget *budget) {
    shared_lock(&budget->base);
    bool affordable = budget->balance >= RETRY_COST;
    if (affordable)
        budget->balance -= RETRY_COST;
    shared_unlock(&budget->base, NULL);
    return affordable;
}

/* The request */

typedef struct retry {
    deadline_node deadline;
    pro_retry_options options;
    pro_time back_off;
    uint32_t attempts_made;
    pro_op child;
} retry;

static void on_waited(pro_op *child, pro_result result, void *arg);

static void start_child(retry *self, pro_request request, pro_handler *handler) {
    pro_hold(pro_op_loop(self->deadline.op), &self->child, pro_background(request), handler, self);
    deadline_adopt(&self->deadline, &self->child);
    int reason = pro_op_cancelled(self->deadline.op); /* the program's function may have done so */
    if (reason)
        pro_cancel_with(&self->child, reason);
    else
        pro_launch(&self->child);
}

static pro_time next_delay(retry *self) {
    pro_time full = self->back_off;
    self->back_off = full > self->options.max_delay / 2 ? self->options.max_delay : 2 * full;
    uint64_t bits;
    if (pro_random(&bits, sizeof bits))
        bits = (uint64_t)pro_now(); /* a retry with poor jitter is better than none */
    return full - (pro_time)(bits % (uint64_t)(full / 2 + 1));
}

/* When to make the next attempt, or PRO_FOREVER if there is to be none. */
static pro_time plan_retry(retry *self, const pro_result *result) {
    pro_op *op = self->deadline.op;
    const pro_retry_options *options = &self->options;
    bool wanted = options->should_retry
                      ? options->should_retry(result, pro_op_request(op)->args[ARG_ARG].pointer)
                      : pro_error_is_transient(result->error);
    if (!wanted || pro_op_cancelled(op) || self->attempts_made == options->attempts)
        return PRO_FOREVER;
    pro_time due = time_after(pro_now(), next_delay(self));
    bool allowed = due < pro__deadline_earliest(&self->deadline) &&
                   (!options->budget || withdraw(options->budget));
    return allowed ? due : PRO_FOREVER;
}

static void on_attempted(pro_op *child, pro_result result, void *arg) {
    (void)child;
    retry *self = arg;
    pro_time due = plan_retry(self, &result);
    if (due == PRO_FOREVER) {
        pro_op_finish(self->deadline.op, result);
        return;
    }
    pro_result_release(&result);
    start_child(self, pro_sleep_until(due), on_waited);
}

static void on_waited(pro_op *child, pro_result result, void *arg) {
    (void)child;
    retry *self = arg;
    pro_op *op = self->deadline.op;
    int error = pro_op_cancelled(op) ? PRO_ECANCELED : result.error;
    if (error) {
        finish_with(op, error);
        return;
    }
    const pro_arg *args = pro_op_request(op)->args;
    pro_request attempt = ((pro_attempt_fn *)args[ARG_FUNCTION].function)(self->attempts_made++,
                                                                          args[ARG_ARG].pointer);
    if (pro_request_repeats(attempt)) {
        pro_request_discard(attempt);
        finish_with(op, PRO_EINVAL);
    } else {
        start_child(self, attempt, on_attempted);
    }
}

static int prepare(pro_op *op) {
    retry *self = pro_op_state(op);
    const pro_arg *args = pro_op_request(op)->args;
    pro_retry_options *options = &self->options;
    self->deadline.op = op;
    if (args[ARG_OPTIONS].constant)
        *options = *(const pro_retry_options *)args[ARG_OPTIONS].constant;
    if (options->budget)
        waitable_retain(&options->budget->base);
    if (!args[ARG_FUNCTION].function || options->first_delay < 0 || options->max_delay < 0)
        return PRO_EINVAL;
    options->attempts = options->attempts ? options->attempts : DEFAULT_ATTEMPTS;
    pro_time first = options->first_delay ? options->first_delay : DEFAULT_FIRST_DELAY;
    if (!options->max_delay)
        options->max_delay = first > DEFAULT_MAX_DELAY ? first : DEFAULT_MAX_DELAY;
    self->back_off = first < options->max_delay ? first : options->max_delay;
    return 0;
}

static void start(pro_op *op) {
    retry *self = pro_op_state(op);
    if (self->options.budget)
        deposit(self->options.budget);
    start_child(self, pro_nop(), on_waited);
}

static void cancel(pro_op *op) {
    pro_cancel_with(&((retry *)pro_op_state(op))->child, pro_op_cancelled(op));
}

static void dispose(pro_op *op) {
    retry *self = pro_op_state(op);
    pro__deadline_leave(&self->deadline);
    pro_retry_budget_destroy(self->options.budget);
}

pro_request pro_retry(pro_attempt_fn *function, void *arg, const pro_retry_options *options) {
    static const pro_class kind = {.name = "retry",
                                   .state_size = sizeof(retry),
                                   .flags = CLASS_HAS_DEADLINE_NODE,
                                   .prepare = prepare,
                                   .start = start,
                                   .cancel = cancel,
                                   .dispose = dispose};
    return (pro_request){
        .kind = &kind,
        .args = {{.function = (void (*)(void))function}, {.pointer = arg}, {.constant = options}}};
}

bool pro_error_is_transient(int error) {
    switch (error) {
    case PRO_ECONNREFUSED:
    case PRO_ECONNRESET:
    case PRO_ECONNABORTED:
    case PRO_EPIPE:
    case PRO_ENOTCONN:
    case PRO_EOF:
    case PRO_ETRUNCATED:
    case PRO_ETIMEDOUT:
    case PRO_EUNREACH:
    case PRO_EADDRNOTAVAIL:
    case PRO_ERESOLVER:
    case PRO_EAGAIN:
        return true;
    default:
        return false;
    }
}
