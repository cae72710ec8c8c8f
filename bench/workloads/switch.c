/* The cost of getting from one stack to another, bare and through the loop. */
#include "workloads/workloads.h"

#include <proactor/proactor.h>

#include <stdlib.h>

enum {
    BATCH = 4096, /* steps between looks at the clock */
    STACK_BYTES = 256 * 1024
};

typedef struct stopwatch {
    int64_t began;
    int64_t limit;
    int64_t elapsed;
    int64_t steps;
} stopwatch;

/* Returns 0 or a PRO_E*. */
typedef struct method {
    int (*run)(pro_loop *loop, stopwatch *watch);
} method;

static bool goes_on(stopwatch *watch, int steps) {
    watch->steps += steps;
    watch->elapsed = now_ns() - watch->began;
    return watch->elapsed < watch->limit;
}

static void *bounce(pro_coroutine *self, void *value) {
    while (!pro_coroutine_yield(self, &value))
        continue;
    return NULL;
}

static int run_coroutine(pro_loop *loop, stopwatch *watch) {
    pro_coroutine *coroutine;
    int error = pro_coroutine_create(loop, bounce, NULL, STACK_BYTES, &coroutine);
    if (error)
        return error;
    void *value = NULL;
    do
        for (int i = 0; i < BATCH; i++)
            error |= pro_coroutine_resume(coroutine, &value);
    while (goes_on(watch, 2 * BATCH));
    pro_coroutine_destroy(coroutine);
    return error;
}

#ifdef HAVE_FCONTEXT
/* Boost.Context's two assembly routines have C linkage. */
typedef struct transfer {
    void *context;
    void *data;
} transfer;
transfer jump_fcontext(void *to, void *data);
void *make_fcontext(void *top, size_t size, void (*entry)(transfer));

static void bounce_fcontext(transfer from) {
    for (;;)
        from = jump_fcontext(from.context, from.data);
}

static int run_fcontext(pro_loop *loop, stopwatch *watch) {
    (void)loop;
    char *stack = malloc(STACK_BYTES);
    if (!stack)
        return PRO_ENOMEM;
    transfer other = {make_fcontext(stack + STACK_BYTES, STACK_BYTES, bounce_fcontext), NULL};
    do
        for (int i = 0; i < BATCH; i++)
            other = jump_fcontext(other.context, other.data);
    while (goes_on(watch, 2 * BATCH));
    free(stack);
    return 0;
}
#else
#define run_fcontext NULL
#endif

static pro_result keep_yielding(void *watch) {
    int error = 0;
    do
        for (int i = 0; i < BATCH && !error; i++)
            error = pro_yield();
    while (!error && goes_on(watch, BATCH));
    return (pro_result){.error = error};
}

static int run_yield(pro_loop *loop, stopwatch *watch) {
    return pro_block_on(loop, pro_fiber_run(keep_yielding, watch, NULL)).error;
}

static pro_result do_nothing(void *arg) {
    (void)arg;
    return (pro_result){0};
}

static int spawn_and_join(pro_loop *loop) {
    pro_fiber *child;
    int error = pro_spawn(loop, do_nothing, NULL, NULL, &child);
    if (!error)
        error = pro_await(pro_join(child)).error;
    pro_fiber_release(child);
    return error;
}

static pro_result keep_spawning(void *watch) {
    pro_loop *loop = pro_fiber_loop();
    int error = 0;
    do
        for (int i = 0; i < BATCH && !error; i++)
            error = spawn_and_join(loop);
    while (!error && goes_on(watch, BATCH));
    return (pro_result){.error = error};
}

static int run_spawn_join(pro_loop *loop, stopwatch *watch) {
    return pro_block_on(loop, pro_fiber_run(keep_spawning, watch, NULL)).error;
}

static outcome start(entrant *self) {
    if (!((const method *)self->contestant->config)->run)
        return explain(self, OUTCOME_SKIPPED, "Boost.Context was not found at build time");
    pro_loop *loop;
    pro_reason why;
    if (pro_loop_create(&loop, NULL, &why))
        return explain(self, OUTCOME_FAILED, "%s", why.text);
    self->state = loop;
    return OUTCOME_OK;
}

static outcome run_round(entrant *self, double *figures) {
    stopwatch watch = {.began = now_ns(), .limit = self->settings->round_ns};
    int error = ((const method *)self->contestant->config)->run(self->state, &watch);
    if (error)
        return explain(self, OUTCOME_FAILED, "%s", pro_strerror(error));
    figures[0] = (double)watch.elapsed / (double)watch.steps;
    return OUTCOME_OK;
}

static void stop(entrant *self) {
    pro_loop_destroy(self->state);
}

static const contestant contestants[] = {
    {"coroutine", &(const method){run_coroutine}},
    {"fcontext", &(const method){run_fcontext}},
    {"yield", &(const method){run_yield}},
    {"spawn-join", &(const method){run_spawn_join}},
    {0},
};

const workload switch_workload = {
    .name = "switch",
    .summary = "a bare context switch, a scheduled yield, and a spawn with its join",
    .contestants = contestants,
    .metrics = (const metric[]){{.heading = "ns each", .decimals = 1, .paired = true}, {0}},
    .targets = (const target[]){{"coroutine", 0, AT_MOST, 1.5, {"fcontext"}}, {0}},
    .baseline = "fcontext",
    .start = start,
    .round = run_round,
    .stop = stop,
};
