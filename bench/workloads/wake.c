/* How soon a sleeping loop reacts: when it sleeps by itself, and when a host's poll does. */
#include "harness/machine.h"
#include "harness/statistics.h"
#include "workloads/workloads.h"

#include <proactor/proactor.h>

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    BY_SOCKET,
    BY_POST,
    CAUSES
};
enum {
    SAMPLES_MAX = 4096,
    PAUSE_NS = 200000, /* for the loop to fall asleep */
    PATIENCE_SECONDS = 30
};

typedef struct mode {
    const char *backend;
    bool embedded;
} mode;

/* The loop has a thread on the server's CPU, and the harness's thread wakes it. */
typedef struct sleeper {
    const entrant *owner;
    pro_loop *loop;
    pro_inbox *inbox;
    pro_handle *near;
    int far;
    pro_op receiving;
    pthread_t thread;
    bool has_thread;
    _Atomic int64_t woke_at;
} sleeper;

static void on_byte(pro_op *op, pro_result result, void *arg) {
    (void)op;
    if (result.more)
        ((sleeper *)arg)->woke_at = now_ns();
    pro_result_release(&result);
}

static void on_post(pro_loop *loop, void *arg) {
    (void)loop;
    ((sleeper *)arg)->woke_at = now_ns();
}

static void host(pro_loop *loop) {
    pro_fd fd;
    int error = pro_loop_fd(loop, &fd);
    while (!error && pro_loop_has_work(loop)) {
        poll(&(struct pollfd){.fd = (int)fd, .events = POLLIN}, 1, pro_loop_timeout_ms(loop));
        error = pro_loop_run_ready(loop);
    }
}

/* Ends when the far end closes. A loop that fails shows as a wake-up that never comes. */
static void *run_loop(void *arg) {
    sleeper *self = arg;
    machine_pin(self->owner->settings->server_cpu);
    pro_submit(self->loop, &self->receiving, pro_recv_each(self->near), on_byte, self);
    if (pro_loop_describe(self->loop).embedded)
        host(self->loop);
    else
        pro_loop_run(self->loop);
    pro_handle_release(self->near);
    pro_loop_destroy(self->loop);
    return NULL;
}

static outcome start(entrant *self) {
    const mode *how = self->contestant->config;
    sleeper *state = self->state = calloc(1, sizeof(sleeper));
    if (!state)
        return explain(self, OUTCOME_FAILED, "out of memory");
    *state = (sleeper){.owner = self, .far = -1};
    pro_loop_options options = {.backend = how->backend, .embedded = how->embedded};
    pro_reason why;
    if (pro_loop_create(&state->loop, &options, &why))
        return explain(self, OUTCOME_SKIPPED, "%s", why.text);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return explain(self, OUTCOME_FAILED, "socketpair: %s", strerror(errno));
    state->far = ends[1];
    state->inbox = pro_loop_inbox(state->loop);
    int error = pro_adopt(state->loop, ends[0], PRO_ADOPT_OWN | PRO_ADOPT_NONBLOCK, &state->near);
    if (error)
        return explain(self, OUTCOME_FAILED, "%s", pro_strerror(error));
    state->has_thread = pthread_create(&state->thread, NULL, run_loop, state) == 0;
    return state->has_thread ? OUTCOME_OK : explain(self, OUTCOME_FAILED, "cannot start a thread");
}

/* In microseconds; negative if the loop did not wake. This thread spins, so that only the loop's
 * wake-up is timed. */
static double wake_once(sleeper *self, int cause) {
    for (int64_t end = now_ns() + PAUSE_NS; now_ns() < end;)
        continue;
    self->woke_at = 0;
    int64_t began = now_ns();
    bool sent = cause == BY_POST ? pro_post(self->inbox, on_post, self) == 0
                                 : send(self->far, "x", 1, MSG_NOSIGNAL) == 1;
    while (sent && !self->woke_at && now_ns() - began < PATIENCE_SECONDS * PRO_SECOND)
        continue;
    return (double)(self->woke_at - began) / 1000;
}

static outcome run_round(entrant *self, double *figures) {
    double samples[SAMPLES_MAX];
    for (int cause = 0; cause < CAUSES; cause++) {
        int count = 0;
        int64_t end = now_ns() + self->settings->round_ns / CAUSES;
        do {
            samples[count] = wake_once(self->state, cause);
            if (samples[count++] < 0)
                return explain(self, OUTCOME_FAILED, "the loop did not wake");
        } while (count < SAMPLES_MAX && now_ns() < end);
        figures[cause] = estimate_median(samples, count).median;
    }
    return OUTCOME_OK;
}

static void stop(entrant *self) {
    sleeper *state = self->state;
    if (!state)
        return;
    if (state->far >= 0)
        close(state->far);
    if (state->has_thread) {
        pthread_join(state->thread, NULL);
    } else {
        pro_handle_release(state->near);
        pro_loop_destroy(state->loop);
    }
    pro_inbox_release(state->inbox);
    free(state);
}

static const contestant contestants[] = {
    {"alone-uring", &(const mode){"uring", false}},
    {"embedded-uring", &(const mode){"uring", true}},
    {"alone-epoll", &(const mode){"epoll", false}},
    {"embedded-epoll", &(const mode){"epoll", true}},
    {0},
};

static const metric metrics[] = {
    [BY_SOCKET] = {"us by socket", .decimals = 1, .paired = true},
    [BY_POST] = {"us by post", .decimals = 1, .paired = true},
    {0},
};

static const target targets[] = {
    {"embedded-uring", BY_SOCKET, AT_MOST, 3, {"alone-uring"}},
    {"embedded-uring", BY_POST, AT_MOST, 3, {"alone-uring"}},
    {"embedded-epoll", BY_SOCKET, AT_MOST, 3, {"alone-epoll"}},
    {"embedded-epoll", BY_POST, AT_MOST, 3, {"alone-epoll"}},
    {0},
};

const workload wake_workload = {
    .name = "wake",
    .summary = "the latency of waking a loop, alone and embedded in a host",
    .contestants = contestants,
    .metrics = metrics,
    .targets = targets,
    .baseline = "alone-uring",
    .start = start,
    .round = run_round,
    .stop = stop,
};
