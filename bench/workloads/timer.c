/* Re-arming a random one of a million timers, as a server does to a connection's timeout. */
#include "workloads/workloads.h"

#include <proactor/proactor.h>

#include <stdlib.h>

#ifdef HAVE_LIBUV
#include <uv.h>
#endif

enum {
    TIMERS = 1000000,
    BATCH = 1024,
    SOONEST_MS = 3600 * 1000, /* so that none fires by itself */
    SPREAD_MS = 1 << 16,
    PROOFS = 100
};

typedef struct timers {
    void *loop;
    void *array;
    int64_t now;
    uint64_t random;
    int fired;
} timers;

typedef struct library {
    bool (*open)(timers *);
    void (*arm)(timers *, size_t index, int64_t delay_ms);
    void (*turn)(timers *);
    void (*close)(timers *);
} library;

static void on_deadline(pro_op *op, pro_result result, void *arg) {
    (void)op;
    ((timers *)arg)->fired += result.error == PRO_ETIMEDOUT;
}

static bool open_ours(timers *self) {
    pro_loop *loop;
    pro_op *ops = self->array = calloc(TIMERS, sizeof(pro_op));
    if (!ops || pro_loop_create(&loop, NULL, NULL))
        return false;
    self->loop = loop;
    self->now = pro_now();
    for (size_t i = 0; i < TIMERS; i++)
        pro_submit(loop, &ops[i], pro_never(), on_deadline, self);
    return true;
}

static void arm_ours(timers *self, size_t index, int64_t delay_ms) {
    pro_set_deadline((pro_op *)self->array + index, self->now + delay_ms * PRO_MILLISECOND);
}

static void turn_ours(timers *self) {
    pro_loop_run_once(self->loop, 0);
    self->now = pro_now();
}

static void close_ours(timers *self) {
    pro_loop_destroy(self->loop);
}

#ifdef HAVE_LIBUV
static void on_timer(uv_timer_t *timer) {
    ((timers *)timer->loop->data)->fired++;
}

static bool open_libuv(timers *self) {
    uv_timer_t *array = self->array = calloc(TIMERS, sizeof(uv_timer_t));
    uv_loop_t *loop = self->loop = array ? uv_loop_new() : NULL;
    if (!loop)
        return false;
    loop->data = self;
    for (size_t i = 0; i < TIMERS; i++)
        uv_timer_init(loop, &array[i]);
    return true;
}

static void arm_libuv(timers *self, size_t index, int64_t delay_ms) {
    uv_timer_start((uv_timer_t *)self->array + index, on_timer, (uint64_t)delay_ms, 0);
}

static void turn_libuv(timers *self) {
    uv_run(self->loop, UV_RUN_NOWAIT);
}

static void close_libuv(timers *self) {
    if (!self->loop)
        return;
    for (size_t i = 0; i < TIMERS; i++)
        uv_close((uv_handle_t *)((uv_timer_t *)self->array + i), NULL);
    turn_libuv(self);
    uv_loop_delete(self->loop);
}
#define LIBUV (&(const library){open_libuv, arm_libuv, turn_libuv, close_libuv})
#else
#define LIBUV NULL
#endif

static uint32_t next_random(timers *self) {
    self->random = self->random * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(self->random >> 32);
}

static int64_t random_delay(timers *self) {
    return SOONEST_MS + next_random(self) % SPREAD_MS;
}

static outcome start(entrant *self) {
    const library *use = self->contestant->config;
    if (!use)
        return explain(self, OUTCOME_SKIPPED, "built without libuv");
    timers *state = self->state = calloc(1, sizeof(timers));
    if (!state || !use->open(state))
        return explain(self, OUTCOME_FAILED, "cannot make a loop and %d timers", TIMERS);
    for (size_t i = 0; i < TIMERS; i++)
        use->arm(state, i, random_delay(state));
    return OUTCOME_OK;
}

/* The loop turns between batches, so work that is put off until then counts too. */
static outcome run_round(entrant *self, double *figures) {
    const library *use = self->contestant->config;
    timers *state = self->state;
    int64_t began = now_ns();
    int64_t elapsed = 0;
    int64_t count = 0;
    for (; elapsed < self->settings->round_ns; count += BATCH, elapsed = now_ns() - began) {
        use->turn(state);
        for (int i = 0; i < BATCH; i++) {
            size_t index = next_random(state) % TIMERS;
            use->arm(state, index, random_delay(state));
        }
    }
    figures[0] = (double)elapsed / (double)count;
    return OUTCOME_OK;
}

/* Shows that re-arming takes effect: those that are moved to the past fire, and no others. */
static outcome inspect(entrant *self, double *figures) {
    (void)figures;
    const library *use = self->contestant->config;
    timers *state = self->state;
    for (size_t i = 0; i < PROOFS; i++)
        use->arm(state, i, 0);
    for (int64_t end = now_ns() + 10 * PRO_SECOND; state->fired < PROOFS && now_ns() < end;)
        use->turn(state);
    return state->fired == PROOFS
               ? OUTCOME_OK
               : explain(self, OUTCOME_FAILED, "%d timers fired, not %d", state->fired, PROOFS);
}

static void stop(entrant *self) {
    timers *state = self->state;
    if (!state)
        return;
    ((const library *)self->contestant->config)->close(state);
    free(state->array);
    free(state);
}

static const contestant contestants[] = {
    {"deadline", &(const library){open_ours, arm_ours, turn_ours, close_ours}},
    {"libuv", LIBUV},
    {0},
};

const workload timer_workload = {
    .name = "timer",
    .summary = "re-arming one timer among a million",
    .contestants = contestants,
    .metrics = (const metric[]){{.heading = "ns each", .decimals = 1, .paired = true}, {0}},
    .targets = (const target[]){{"deadline", 0, AT_MOST, 0.2, {"libuv"}}, {0}},
    .baseline = "libuv",
    .ours = "deadline",
    .seconds = 4,
    .usual_rounds = MANY_ROUNDS,
    .start = start,
    .round = run_round,
    .inspect = inspect,
    .stop = stop,
};
