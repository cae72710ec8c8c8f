/* What each way of waiting costs, on a request that does nothing. */
#include "workloads/workloads.h"

#include <proactor/proactor.h>

enum {
    CHAINS = 128,
    STEPS = 64 /* of each, between looks at the clock */
};

typedef struct chain {
    pro_loop *loop;
    pro_op op;
    int steps;
} chain;

typedef struct style {
    void (*begin)(chain *);
} style;

static void step_by_handler(pro_op *op, pro_result result, void *arg) {
    chain *self = arg;
    if (!result.error && ++self->steps < STEPS)
        pro_submit(self->loop, op, pro_nop(), step_by_handler, self);
}

static void begin_handlers(chain *self) {
    pro_submit(self->loop, &self->op, pro_nop(), step_by_handler, self);
}

static pro_future *step_by_future(pro_result result, void *arg) {
    (void)result;
    chain *self = arg;
    return ++self->steps < STEPS ? pro_then(pro_async(self->loop, pro_nop()), step_by_future, self)
                                 : NULL;
}

static void begin_futures(chain *self) {
    pro_future_release(pro_then(pro_async(self->loop, pro_nop()), step_by_future, self));
}

static pro_future *kept_promise(pro_loop *loop) {
    pro_promise *promise;
    pro_future *future = pro_promise_create(loop, &promise);
    pro_promise_settle(promise, (pro_result){0});
    pro_promise_release(promise);
    return future;
}

static pro_future *step_by_promise(pro_result result, void *arg) {
    (void)result;
    chain *self = arg;
    return ++self->steps < STEPS ? pro_then(kept_promise(self->loop), step_by_promise, self) : NULL;
}

static void begin_promises(chain *self) {
    pro_future_release(pro_then(kept_promise(self->loop), step_by_promise, self));
}

static pro_result await_each_step(void *arg) {
    chain *self = arg;
    while (self->steps < STEPS && !pro_await(pro_nop()).error)
        self->steps++;
    return (pro_result){0};
}

static void begin_fiber(chain *self) {
    pro_submit(self->loop, &self->op, pro_fiber_run(await_each_step, self, NULL), NULL, NULL);
}

static outcome start(entrant *self) {
    pro_reason why;
    pro_loop *loop = NULL;
    int error = pro_loop_create(&loop, NULL, &why);
    self->state = loop;
    return error ? explain(self, OUTCOME_FAILED, "%s", why.text) : OUTCOME_OK;
}

static outcome run_round(entrant *self, double *figures) {
    static chain chains[CHAINS];
    const style *way = self->contestant->config;
    int64_t began = now_ns();
    int64_t elapsed = 0;
    int64_t count = 0;
    for (; elapsed < self->settings->round_ns; elapsed = now_ns() - began) {
        for (chain *each = chains; each < chains + CHAINS; each++) {
            *each = (chain){.loop = self->state};
            way->begin(each);
        }
        int error = pro_loop_run(self->state);
        for (chain *each = chains; each < chains + CHAINS; count += each++->steps)
            if (error || each->steps != STEPS)
                return explain(self, OUTCOME_FAILED, "a chain ended at step %d", each->steps);
    }
    figures[0] = (double)elapsed / (double)count;
    return OUTCOME_OK;
}

static void stop(entrant *self) {
    pro_loop_destroy(self->state);
}

static const contestant contestants[] = {
    {"handler", &(const style){begin_handlers}},
    {"async-then", &(const style){begin_futures}},
    {"promise-then", &(const style){begin_promises}},
    {"await", &(const style){begin_fiber}},
    {0},
};

const workload future_workload = {
    .name = "future",
    .summary = "one step of a chain, by handler, future, promise and fiber",
    .contestants = contestants,
    .metrics = (const metric[]){{.heading = "ns each", .decimals = 1, .paired = true}, {0}},
    .baseline = "handler",
    .ours = "*",
    .seconds = 4,
    .usual_rounds = MANY_ROUNDS,
    .start = start,
    .round = run_round,
    .stop = stop,
};
