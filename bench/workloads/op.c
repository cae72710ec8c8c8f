/* What the library adds to an operation on the ring. It has no request that becomes a NOP, so both
 * sides make the cheapest call that it does have, and a bare NOP is shown for scale. */
#include "workloads/workloads.h"

#include <proactor/proactor.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef LIBURING_VERSION
#include "peers/ring.h"
#endif

enum {
    BATCH = 128
};

typedef struct bench {
    int zeros; /* /dev/zero */
    char bytes[BATCH];
    int error;
    pro_loop *loop;
    pro_handle *files[BATCH]; /* one for each op, since a handle's reads take turns */
    pro_op ops[BATCH];
    int pending;
#ifdef LIBURING_VERSION
    struct io_uring ring;
    bool ring_is_open;
#endif
} bench;

typedef struct method {
    outcome (*open)(entrant *, bench *);
    void (*batch)(bench *, bool reads);
    bool reads;
} method;

static outcome open_loop(entrant *self, bench *state) {
    pro_reason why;
    if (pro_loop_create(&state->loop, &(pro_loop_options){.backend = "uring"}, &why))
        return explain(self, OUTCOME_SKIPPED, "%s", why.text);
    /* Only a descriptor that the loop owns gets registered with the ring, as the peer's is. */
    int error = 0;
    for (int i = 0; i < BATCH && !error; i++)
        error = pro_adopt(state->loop, dup(state->zeros), PRO_ADOPT_OWN, &state->files[i]);
    return error ? explain(self, OUTCOME_FAILED, "%s", pro_strerror(error)) : OUTCOME_OK;
}

static void on_done(pro_op *op, pro_result result, void *arg) {
    (void)op;
    bench *state = arg;
    state->error |= result.error;
    state->pending--;
}

static void batch_on_loop(bench *state, bool reads) {
    state->pending = BATCH;
    for (int i = 0; i < BATCH; i++)
        if (reads)
            pro_submit(state->loop, &state->ops[i], pro_read(state->files[i], &state->bytes[i], 1),
                       on_done, state);
        else
            pro_submit(state->loop, &state->ops[i], pro_nop(), on_done, state);
    while (state->pending && !state->error)
        state->error |= pro_loop_run_once(state->loop, PRO_FOREVER);
}

#ifdef LIBURING_VERSION
static outcome open_ring(entrant *self, bench *state) {
    int error = ring_open(&state->ring);
    state->ring_is_open = !error;
    if (!error)
        error = io_uring_register_files(&state->ring, &state->zeros, 1);
    return error ? explain(self, OUTCOME_SKIPPED, "no io_uring: %s", strerror(-error)) : OUTCOME_OK;
}

static void batch_on_ring(bench *state, bool reads) {
    for (int i = 0; i < BATCH; i++) {
        struct io_uring_sqe *sqe = ring_next_sqe(&state->ring);
        if (reads) {
            io_uring_prep_read(sqe, 0, &state->bytes[i], 1, 0);
            sqe->flags = IOSQE_FIXED_FILE;
        } else {
            io_uring_prep_nop(sqe);
        }
    }
    for (unsigned seen = 0; seen < BATCH && !state->error;) {
        int entered = io_uring_submit_and_wait(&state->ring, BATCH - seen);
        state->error = entered < 0 && entered != -EINTR;
        unsigned head;
        unsigned count = 0;
        struct io_uring_cqe *cqe;
        io_uring_for_each_cqe (&state->ring, head, cqe) {
            state->error |= cqe->res != reads;
            count++;
        }
        io_uring_cq_advance(&state->ring, count);
        seen += count;
    }
}

static void close_ring(bench *state) {
    if (state->ring_is_open)
        io_uring_queue_exit(&state->ring);
}
#else
#define open_ring NULL
#define batch_on_ring NULL
#define close_ring(state) (void)(state)
#endif

static outcome start(entrant *self) {
    const method *way = self->contestant->config;
    if (!way->open)
        return explain(self, OUTCOME_SKIPPED, "built without liburing");
    bench *state = self->state = calloc(1, sizeof(bench));
    if (!state || (state->zeros = open("/dev/zero", O_RDONLY | O_CLOEXEC)) < 0)
        return explain(self, OUTCOME_FAILED, "/dev/zero: %s", strerror(errno));
    return way->open(self, state);
}

static outcome run_round(entrant *self, double *figures) {
    const method *way = self->contestant->config;
    bench *state = self->state;
    static const char zeros[BATCH];
    int64_t began = now_ns();
    int64_t elapsed = 0;
    int64_t count = 0;
    for (; elapsed < self->settings->round_ns; count += BATCH, elapsed = now_ns() - began) {
        memset(state->bytes, way->reads, BATCH);
        way->batch(state, way->reads);
        if (state->error || memcmp(state->bytes, zeros, BATCH) != 0)
            return explain(self, OUTCOME_FAILED, "an operation failed, or read the wrong byte");
    }
    figures[0] = (double)elapsed / (double)count;
    return OUTCOME_OK;
}

static void stop(entrant *self) {
    bench *state = self->state;
    if (!state)
        return;
    for (int i = 0; i < BATCH; i++)
        pro_handle_release(state->files[i]);
    pro_loop_destroy(state->loop);
    close_ring(state);
    if (state->zeros >= 0)
        close(state->zeros);
    free(state);
}

static const contestant contestants[] = {
    {"pro-read", &(const method){open_loop, batch_on_loop, true}},
    {"pro-nop", &(const method){open_loop, batch_on_loop, false}},
    {"liburing-read", &(const method){open_ring, batch_on_ring, true}},
    {"liburing-nop", &(const method){open_ring, batch_on_ring, false}},
    {0},
};

const workload op_workload = {
    .name = "op",
    .summary = "a NOP and a one-byte read of /dev/zero, in batches of 128",
    .contestants = contestants,
    .metrics = (const metric[]){{.heading = "ns each", .decimals = 1, .paired = true}, {0}},
    .targets = (const target[]){{"pro-read", 0, AT_MOST_MORE, 30, {"liburing-read"}}, {0}},
    .baseline = "liburing-read",
    .ours = "pro-*",
    .seconds = 5,
    .usual_rounds = MANY_ROUNDS,
    .start = start,
    .round = run_round,
    .stop = stop,
};
