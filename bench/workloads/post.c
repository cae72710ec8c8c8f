/* Calls posted to a loop from a thread on another core, as fast as they are accepted. */
#include "harness/machine.h"
#include "workloads/workloads.h"

#include <proactor/proactor.h>

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#ifdef HAVE_LIBUV
#include <uv.h>
#endif

enum {
    BATCH = 1024,  /* posts between looks at the clock */
    LIMIT = 16384, /* posts that may wait; libproactor's default */
    CACHE_LINE = 128
};

typedef struct mailbox {
    outcome (*open)(entrant *self, const char *backend);
    bool (*post)(void *state, pro_post_fn *function, void *arg); /* false if it is full */
    void (*run)(void *state);                                    /* until `stop` is posted */
    pro_post_fn *stop;
    void (*close)(void *state);
    const char *backend;
} mailbox;

/* libproactor */

typedef struct ours {
    pro_loop *loop;
    pro_inbox *inbox;
    pro_op waiting;
} ours;

static outcome open_ours(entrant *self, const char *backend) {
    ours *state = self->state = calloc(1, sizeof *state);
    if (!state)
        return explain(self, OUTCOME_FAILED, "out of memory");
    pro_reason why;
    if (pro_loop_create(&state->loop, &(pro_loop_options){.backend = backend}, &why))
        return explain(self, OUTCOME_SKIPPED, "%s", why.text);
    state->inbox = pro_loop_inbox(state->loop);
    return OUTCOME_OK;
}

static bool post_ours(void *state, pro_post_fn *function, void *arg) {
    return !pro_post(((ours *)state)->inbox, function, arg);
}

static void run_ours(void *arg) {
    ours *state = arg;
    pro_submit(state->loop, &state->waiting, pro_never(), NULL, NULL);
    pro_loop_run(state->loop);
}

static void stop_ours(pro_loop *loop, void *state) {
    (void)loop;
    pro_cancel(&((ours *)state)->waiting);
}

static void close_ours(void *arg) {
    ours *state = arg;
    pro_inbox_release(state->inbox);
    pro_loop_destroy(state->loop);
}

#ifdef HAVE_LIBUV
/* libuv at its best: no allocation, one lock for a whole batch on the loop's side, and
 * uv_async_send only for the first post of a batch. */

typedef struct call {
    pro_post_fn *function;
    void *arg;
} call;

typedef struct theirs {
    uv_loop_t loop;
    uv_async_t async;
    call batches[2][LIMIT];
    uv_mutex_t mutex; /* guards the rest */
    int filling;
    size_t count;
} theirs;

static void run_batch(uv_async_t *async) {
    theirs *state = async->data;
    uv_mutex_lock(&state->mutex);
    const call *batch = state->batches[state->filling];
    size_t count = state->count;
    state->filling = !state->filling;
    state->count = 0;
    uv_mutex_unlock(&state->mutex);
    for (size_t i = 0; i < count; i++)
        batch[i].function(NULL, batch[i].arg);
}

static outcome open_theirs(entrant *self, const char *backend) {
    (void)backend;
    theirs *state = calloc(1, sizeof *state);
    if (!state || uv_loop_init(&state->loop) || uv_mutex_init(&state->mutex) ||
        uv_async_init(&state->loop, &state->async, run_batch)) {
        free(state);
        return explain(self, OUTCOME_FAILED, "cannot set up libuv");
    }
    self->state = state->async.data = state;
    return explain(self, OUTCOME_OK, "libuv %s", uv_version_string());
}

static bool post_theirs(void *mail, pro_post_fn *function, void *arg) {
    theirs *state = mail;
    uv_mutex_lock(&state->mutex);
    size_t place = state->count;
    if (place < LIMIT)
        state->batches[state->filling][state->count++] = (call){function, arg};
    uv_mutex_unlock(&state->mutex);
    if (place == 0)
        uv_async_send(&state->async);
    return place < LIMIT;
}

static void run_theirs(void *state) {
    uv_run(&((theirs *)state)->loop, UV_RUN_DEFAULT);
}

static void stop_theirs(pro_loop *unused, void *state) {
    (void)unused;
    uv_stop(&((theirs *)state)->loop);
}

static void close_theirs(void *arg) {
    theirs *state = arg;
    uv_close((uv_handle_t *)&state->async, NULL);
    run_theirs(state);
    uv_loop_close(&state->loop);
    uv_mutex_destroy(&state->mutex);
}

static const mailbox libuv = {open_theirs, post_theirs,  run_theirs,
                              stop_theirs, close_theirs, NULL};
#else
static const mailbox libuv = {0};
#endif

/* The round. A post's argument is an address in `tickets`, whose order the receiver checks. */

static char tickets[BATCH];
static struct {
    _Alignas(CACHE_LINE) uint64_t count;
    bool out_of_order;
} received;

static void receive(pro_loop *loop, void *ticket) {
    (void)loop;
    if (ticket != &tickets[received.count++ % BATCH])
        received.out_of_order = true;
}

typedef struct sender {
    const entrant *entrant;
    uint64_t sent;
    bool pinned;
} sender;

static void *send_for_a_round(void *arg) {
    sender *self = arg;
    const mailbox *box = self->entrant->contestant->config;
    void *state = self->entrant->state;
    self->pinned = machine_pin(self->entrant->settings->server_cpu);
    int64_t end = now_ns() + self->entrant->settings->round_ns;
    for (; now_ns() < end || !self->sent; self->sent += BATCH)
        for (size_t i = 0; i < BATCH; i++)
            while (!box->post(state, receive, &tickets[i]))
                sched_yield();
    while (!box->post(state, box->stop, state))
        sched_yield();
    return NULL;
}

static outcome run_round(entrant *self, double *figures) {
    received.count = 0;
    received.out_of_order = false;
    sender from = {.entrant = self};
    pthread_t thread;
    int64_t began = now_ns();
    if (pthread_create(&thread, NULL, send_for_a_round, &from))
        return explain(self, OUTCOME_FAILED, "cannot start a thread");
    ((const mailbox *)self->contestant->config)->run(self->state);
    int64_t elapsed = now_ns() - began;
    pthread_join(thread, NULL);
    if (!from.pinned)
        return explain(self, OUTCOME_FAILED, "cannot pin the sender");
    if (received.out_of_order || received.count != from.sent)
        return explain(self, OUTCOME_FAILED, "posts were lost or came out of order");
    figures[0] = (double)from.sent * 1e3 / (double)elapsed;
    return OUTCOME_OK;
}

static outcome start(entrant *self) {
    const mailbox *box = self->contestant->config;
    if (!box->open)
        return explain(self, OUTCOME_SKIPPED, "libuv was not found at build time");
    return box->open(self, box->backend);
}

static void stop(entrant *self) {
    if (self->state)
        ((const mailbox *)self->contestant->config)->close(self->state);
    free(self->state);
}

static const contestant contestants[] = {
    {"inbox-uring",
     &(const mailbox){open_ours, post_ours, run_ours, stop_ours, close_ours, "uring"}},
    {"inbox-epoll",
     &(const mailbox){open_ours, post_ours, run_ours, stop_ours, close_ours, "epoll"}},
    {"libuv", &libuv},
    {0},
};

const workload post_workload = {
    .name = "post",
    .summary = "calls posted to a loop from a thread on another core",
    .contestants = contestants,
    .metrics = (const metric[]){{.heading = "million/s", .decimals = 1, .paired = true}, {0}},
    .targets = (const target[]){{"inbox-uring", 0, AT_LEAST, 2, {"libuv"}},
                                {"inbox-epoll", 0, AT_LEAST, 2, {"libuv"}},
                                {0}},
    .baseline = "libuv",
    .ours = "inbox-*",
    .start = start,
    .round = run_round,
    .stop = stop,
};
