/* A kernel that lacks one of io_uring's features, or is slow to take entries. */
#include "backend/uring/uring.h"
#include "faults.h"
#include "support/common.h"

#include <unistd.h>

static uint32_t missing; /* a pro_feature */

WRAP(int, io_uring_queue_init_params, unsigned entries, struct io_uring *ring,
     struct io_uring_params *params) {
    unsigned unknown = (missing & PRO_FEATURE_SINGLE_ISSUER ? IORING_SETUP_SINGLE_ISSUER : 0) |
                       (missing & PRO_FEATURE_DEFER_TASKRUN ? IORING_SETUP_DEFER_TASKRUN : 0) |
                       (missing & PRO_FEATURE_SUBMIT_ALL ? IORING_SETUP_SUBMIT_ALL : 0);
    if (params->flags & unknown)
        return -EINVAL;
    int error = __real_io_uring_queue_init_params(entries, ring, params);
    if (missing & PRO_FEATURE_NO_IOWAIT)
        params->features &= ~URING_FEAT_NO_IOWAIT;
    return error;
}

#define UNLESS_MISSING(feature, call) (missing & (feature) ? -EINVAL : (call))

WRAP(int, io_uring_register, unsigned fd, unsigned code, const void *arg, unsigned count) {
    return UNLESS_MISSING(code == IORING_REGISTER_RING_FDS ? PRO_FEATURE_REGISTERED_RING : 0,
                          __real_io_uring_register(fd, code, arg, count));
}

/* Which kernel's multishot polls can be trusted is told by the opcodes that it has. */
WRAP(int, io_uring_register_probe, struct io_uring *ring, struct io_uring_probe *opcodes,
     unsigned count) {
    int error = __real_io_uring_register_probe(ring, opcodes, count);
    if (missing & PRO_FEATURE_MULTISHOT_POLL)
        opcodes->last_op = IORING_OP_LINKAT;
    return error;
}

WRAP(int, io_uring_register_iowq_max_workers, struct io_uring *ring, unsigned *caps) {
    return UNLESS_MISSING(PRO_FEATURE_WORKER_CAP,
                          __real_io_uring_register_iowq_max_workers(ring, caps));
}

WRAP(int, io_uring_register_files_sparse, struct io_uring *ring, unsigned count) {
    return UNLESS_MISSING(PRO_FEATURE_REGISTERED_FILES,
                          __real_io_uring_register_files_sparse(ring, count));
}

WRAP(int, io_uring_register_buffers_sparse, struct io_uring *ring, unsigned count) {
    return UNLESS_MISSING(PRO_FEATURE_REGISTERED_MEMORY,
                          __real_io_uring_register_buffers_sparse(ring, count));
}

/* Aims the cancels of calls that are about to be submitted at nothing, so that the kernel answers
 * ENOENT. */
static void misdirect_cancels(const struct io_uring_sq *queue) {
    for (unsigned next = *queue->khead; next != queue->sqe_tail; next++) {
        struct io_uring_sqe *entry = &queue->sqes[next & *queue->kring_mask];
        if (entry->opcode == IORING_OP_ASYNC_CANCEL && entry->user_data != URING_IGNORED &&
            system_fault_strikes(FAULT_LATE))
            entry->addr = UINT64_MAX;
    }
}

static _Thread_local unsigned endless_waits; /* those that were given no timeout of their own */

/* The kernel cannot find a request that it is about to try again. */
WRAP(int, pro__uring_submit_and_wait, uring *self, pro_time timeout) {
    endless_waits += timeout == PRO_FOREVER;
    if (fault_is_on(FAULT_LATE) && !uring_has(self, PRO_FEATURE_SQPOLL))
        misdirect_cancels(&self->ring.sq);
    return __real_pro__uring_submit_and_wait(self, timeout);
}

/* The kernel does not wait after it has taken only some of the entries. */
WRAP(int, io_uring_enter2, unsigned fd, unsigned submissions, unsigned completions, unsigned flags,
     sigset_t *arg, size_t size) {
    if (system_fault_strikes(FAULT_EINTR))
        return -EINTR;
    if (submissions && system_fault_strikes(FAULT_EAGAIN))
        return fault_below(2) ? -EAGAIN : -EBUSY;
    if (submissions > 1 && system_fault_strikes(FAULT_SHORT))
        return __real_io_uring_enter2(fd, 1 + fault_below(submissions - 1), 0,
                                      flags & ~IORING_ENTER_GETEVENTS, arg, size);
    return __real_io_uring_enter2(fd, submissions, completions, flags, arg, size);
}

static void need_a_ring(void) {
    pro_loop *loop = test_loop(NULL);
    if (!pro_loop_describe(loop).ring_entries)
        SKIP("this backend has no ring");
    CHECK_OK(pro_loop_destroy(loop));
}

static void take_a_feature_away(pro_loop_options *options, uint64_t seed) {
    missing = 1U << seed % (unsigned)__builtin_popcount(PRO_FEATURE_ALL);
    options->disable_features |= missing & PRO_FEATURE_SQPOLL;
    faults_at_random(missing & PRO_FEATURE_PIPE_NOSIGNAL ? FAULT_OLD_KERNEL : 0, 1, seed);
}

/* Registered files are found missing only when a busy handle wants them. */
static void check_that_it_is_missed(pro_loop *loop, uint64_t seed) {
    (void)seed;
    CHECK_OK(pro_loop_run_once(loop, 0));
    void *memory = pro_aligned_allocate(loop, 1);
    CHECK(memory);
    pro_aligned_free(loop, memory, 1);
    CHECK_EQ(pro_loop_describe(loop).features & missing & ~PRO_FEATURE_REGISTERED_FILES, 0);
}

BARE_TEST(faults, the_contract_holds_with_each_feature_missing) {
    need_a_ring();
    model_check(&(model_plan){.test = "faults/the_contract_holds_with_each_feature_missing",
                              .runs = (unsigned)__builtin_popcount(PRO_FEATURE_ALL),
                              .configure = take_a_feature_away,
                              .tamper = check_that_it_is_missed});
}

BARE_TEST(faults, a_ring_that_is_congested_in_its_first_turns_loses_nothing) {
    need_a_ring();
    pro_loop *healthy = test_loop(NULL);
    settle(healthy);
    for (uint64_t nth = 0; nth < 2; nth++) {
        pro_loop *loop = test_loop(NULL);
        faults_at(FAULT_EAGAIN, nth, false);
        settle(loop);
        test_pair pair = unix_pair(loop);
        send_text(pair.far, "hello");
        expect_text(pair.near, "hello");
        faults_stop();
        CHECK_EQ(pro_loop_describe(loop).features, pro_loop_describe(healthy).features);
    }
    CHECK_GE(fault_count(FAULT_EAGAIN), 1);
}

TEST(faults, a_cancel_that_misses_is_sent_again) {
    need_a_ring();
    probe *reading = start(loop, pro_read(unix_pair(loop).near, test_alloc(1), 1));
    settle(loop);
    faults_at(FAULT_LATE, 0, false);
    pro_cancel(&reading->op);
    CHECK_ERROR(finish(reading), PRO_ECANCELED);
    CHECK_EQ(fault_count(FAULT_LATE), !(pro_loop_describe(loop).features & PRO_FEATURE_SQPOLL));
}

/* Receives single bytes until a wait relies on the standing timeout. */
static void reach_the_standing_timeout(pro_loop *loop) {
    if (!(pro_loop_describe(loop).features & PRO_FEATURE_DEFER_TASKRUN))
        SKIP("this loop keeps no standing timeout");
    test_pair pair = unix_pair(loop);
    probe *receiving = start(loop, pro_recv_each(pair.near));
    endless_waits = 0;
    for (uint64_t sent = 1; !endless_waits; sent++) {
        CHECK_LE(sent, 1000);
        settle(loop); /* or the receive would find its byte without a wait */
        CHECK_EQ(write((int)pro_handle_fd(pair.far), "x", 1), 1);
        while (receiving->bytes < sent)
            CHECK_OK(pro_loop_run_once(loop, AN_HOUR));
    }
    endless_waits = 0;
}

TEST(standing_timeout, is_not_relied_on_for_a_shorter_wait) {
    reach_the_standing_timeout(loop);
    CHECK_OK(pro_block_on(loop, pro_sleep(2 * MS)));
    CHECK_EQ(endless_waits, 0);
}

TEST(standing_timeout, wakes_a_loop_that_has_gone_idle_only_once) {
    reach_the_standing_timeout(loop);
    CHECK_LE(turns_during(loop, 450 * MS), 4);
    CHECK_LE(endless_waits, 1);
    reach_the_standing_timeout(loop);
}
