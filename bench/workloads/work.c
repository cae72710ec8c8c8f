/* An empty job's trip from a loop to a worker on another core, and back. */
#include "harness/machine.h"
#include "workloads/workloads.h"

#include <proactor/proactor.h>

#include <stdlib.h>
#include <time.h>

#ifdef HAVE_LIBUV
#include <uv.h>
#endif

enum {
    THREADS = 4, /* libuv's default */
    DEEP = 64,
    CLOCK_EVERY = 64 /* trips */
};

typedef struct course course;

/* A job that is submitted again each time it returns. */
typedef struct runner {
    union {
        pro_op op;
#ifdef HAVE_LIBUV
        uv_work_t request;
#endif
    };
    course *course;
    int worker_cpu;
    uint64_t ran; /* counted on the worker */
} runner;

struct course {
    pro_loop *loop;
    pro_pool *pool;
#ifdef HAVE_LIBUV
    uv_loop_t uv;
#endif
    int64_t end;
    uint64_t trips;
    bool over;
    bool failed;
    runner runners[DEEP];
};

typedef struct method {
    outcome (*open)(entrant *self, course *state, const struct method *how);
    void (*submit)(runner *self);
    void (*run)(course *state);
    void (*close)(course *state);
    const char *backend;
    bool own_pool;
} method;

/* A worker starts on the loop's core, and moves with its first job. */
static void do_job(runner *self) {
    static _Thread_local bool pinned;
    if (!pinned)
        pinned = machine_pin(self->worker_cpu);
    self->ran += pinned;
}

static bool goes_on(course *state, bool failed) {
    state->failed |= failed;
    if (++state->trips % CLOCK_EVERY == 0)
        state->over = now_ns() >= state->end;
    return !state->over && !state->failed;
}

/* libproactor */

static pro_result work_ours(pro_job *job, void *self) {
    (void)job;
    do_job(self);
    return (pro_result){0};
}

static void submit_ours(runner *self);

static void done_ours(pro_op *op, pro_result result, void *self) {
    (void)op;
    if (goes_on(((runner *)self)->course, result.error))
        submit_ours(self);
}

static void submit_ours(runner *self) {
    pro_pool *pool = self->course->pool;
    pro_submit(self->course->loop, &self->op,
               pool ? pro_pool_run(pool, work_ours, self) : pro_work(work_ours, self), done_ours,
               self);
}

static outcome open_ours(entrant *self, course *state, const method *how) {
    pro_reason why;
    pro_loop_options options = {.backend = how->backend, .work_threads = THREADS};
    if (pro_loop_create(&state->loop, &options, &why))
        return explain(self, OUTCOME_SKIPPED, "%s", why.text);
    if (how->own_pool &&
        pro_pool_create(&state->pool, &(pro_pool_options){.threads = THREADS}, &why))
        return explain(self, OUTCOME_FAILED, "%s", why.text);
    return OUTCOME_OK;
}

static void run_ours(course *state) {
    if (pro_loop_run(state->loop))
        state->failed = true;
}

static void close_ours(course *state) {
    pro_loop_destroy(state->loop);
    pro_pool_release(state->pool);
}

#ifdef HAVE_LIBUV
static void work_theirs(uv_work_t *request) {
    do_job((runner *)request);
}

static void submit_theirs(runner *self);

static void done_theirs(uv_work_t *request, int status) {
    if (goes_on(((runner *)request)->course, status))
        submit_theirs((runner *)request);
}

static void submit_theirs(runner *self) {
    if (uv_queue_work(&self->course->uv, &self->request, work_theirs, done_theirs))
        self->course->failed = true;
}

static outcome open_theirs(entrant *self, course *state, const method *how) {
    (void)how;
    if (uv_loop_init(&state->uv))
        return explain(self, OUTCOME_FAILED, "cannot set up libuv");
    state->uv.data = state;
    return explain(self, OUTCOME_OK, "libuv %s", uv_version_string());
}

static void run_theirs(course *state) {
    uv_run(&state->uv, UV_RUN_DEFAULT);
}

static void close_theirs(course *state) {
    if (state->uv.data)
        uv_loop_close(&state->uv);
}

static const method libuv = {open_theirs, submit_theirs, run_theirs, close_theirs, NULL, false};
#else
static const method libuv = {0};
#endif

static int64_t process_cpu_ns(void) {
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (int64_t)used.tv_sec * 1000000000 + used.tv_nsec;
}

/* Stores the time and the CPU time of a trip, in microseconds, with `depth` jobs in flight. */
static bool measure(entrant *self, size_t depth, double *figures) {
    const method *how = self->contestant->config;
    course *state = self->state;
    int64_t cpu_before = process_cpu_ns();
    int64_t began = now_ns();
    state->end = began + self->settings->round_ns / 2;
    state->trips = 0;
    state->over = false;
    for (size_t i = 0; i < depth; i++) {
        state->runners[i] = (runner){.course = state, .worker_cpu = self->settings->server_cpu};
        how->submit(&state->runners[i]);
    }
    how->run(state);
    figures[0] = (double)(now_ns() - began) / 1e3 / (double)state->trips;
    figures[1] = (double)(process_cpu_ns() - cpu_before) / 1e3 / (double)state->trips;

    uint64_t ran = 0;
    for (size_t i = 0; i < depth; i++)
        ran += state->runners[i].ran;
    return !state->failed && ran == state->trips;
}

static outcome run_round(entrant *self, double *figures) {
    if (measure(self, 1, figures) && measure(self, DEEP, figures + 2))
        return OUTCOME_OK;
    return explain(self, OUTCOME_FAILED, "a job failed, or did not run exactly once");
}

static outcome start(entrant *self) {
    const method *how = self->contestant->config;
    if (!how->open)
        return explain(self, OUTCOME_SKIPPED, "libuv was not found at build time");
    self->state = calloc(1, sizeof(course));
    if (!self->state)
        return explain(self, OUTCOME_FAILED, "out of memory");
    return how->open(self, self->state, how);
}

static void stop(entrant *self) {
    if (self->state)
        ((const method *)self->contestant->config)->close(self->state);
    free(self->state);
}

static const contestant contestants[] = {
    {"work-uring", &(const method){open_ours, submit_ours, run_ours, close_ours, "uring", false}},
    {"work-epoll", &(const method){open_ours, submit_ours, run_ours, close_ours, "epoll", false}},
    {"pool-uring", &(const method){open_ours, submit_ours, run_ours, close_ours, "uring", true}},
    {"libuv", &libuv},
    {0},
};

const workload work_workload = {
    .name = "work",
    .summary = "an empty job's round trip to a worker on another core, alone and 64 at a time",
    .contestants = contestants,
    .metrics = (const metric[]){{.heading = "us alone", .decimals = 2, .paired = true},
                                {.heading = "CPU us", .decimals = 2, .paired = true},
                                {.heading = "us of 64", .decimals = 2, .paired = true},
                                {.heading = "CPU us of 64", .decimals = 2, .paired = true},
                                {0}},
    .targets = (const target[]){{"work-uring", 0, AT_MOST, 1, {"libuv"}},
                                {"work-uring", 2, AT_MOST, 1, {"libuv"}},
                                {"work-epoll", 0, AT_MOST, 1, {"libuv"}},
                                {"work-epoll", 2, AT_MOST, 1, {"libuv"}},
                                {0}},
    .baseline = "libuv",
    .ours = "work-*,pool-*",
    .start = start,
    .round = run_round,
    .stop = stop,
};
