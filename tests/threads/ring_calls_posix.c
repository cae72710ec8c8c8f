/* Taking calls back from the ring. A stand-in for the backend keeps file writes in one line, as the
 * kernel does with buffered writes whose files share a hash. The first is stuck, and cannot be
 * cancelled. A failure here is mostly a hang. */
#include "core/call.h"
#include "support/common.h"

#include <string.h>

enum {
    MANY = 2 * NEW_FILE_CALLS_MAX + 10
};

static backend_methods real;
static struct {
    backend_call *calls[MANY + 1]; /* NULL once reported */
    bool cancelled[MANY + 1];
    size_t count;
    size_t cancels;
    bool thawed;
} line;

static int64_t start_in_line(backend *self, backend_call *call) {
    if (call->os.code != CALL_WRITE)
        return real.start(self, call);
    CHECK(line.count < COUNT_OF(line.calls));
    line.calls[line.count++] = call;
    return CALL_PENDING;
}

static bool cancel_in_line(backend *self, backend_call *call) {
    for (size_t i = 0; i < line.count; i++) {
        if (line.calls[i] == call) {
            line.cancelled[i] = i > 0;
            line.cancels++;
            return false;
        }
    }
    return real.cancel(self, call);
}

static int wait_for_line(backend *self, pro_time timeout) {
    for (size_t i = 0; i < line.count; i++) {
        backend_call *call = line.calls[i];
        if (!call || !(line.thawed || line.cancelled[i]))
            continue;
        line.calls[i] = NULL;
        timeout = 0;
        self->config.report(call, line.thawed ? real.perform(self, &call->os) : -ECANCELED);
    }
    return real.wait(self, timeout);
}

typedef struct scene {
    pro_loop *loop;
    pro_handle *healthy;
    probe *stuck;
} scene;

static scene set_up(bool with_queues) {
    pro_loop *loop = test_loop(NULL);
    pro_handle *bad = file_with(loop, "bad", "", 0);
    scene self = {loop, file_with(loop, "healthy", "", 0), NULL};
    bad->io.descriptor.device = 1;
    self.healthy->io.descriptor.device = 2;
    self.healthy->io.descriptor.is_remote = bad->io.descriptor.is_remote = false;
    if (with_queues)
        CHECK_OK(pro_queue_configure(loop, PRO_QUEUE_DEFAULT, NULL));
    real = loop->backend->methods;
    memset(&line, 0, sizeof line);
    loop->backend->methods.start = start_in_line;
    loop->backend->methods.cancel = cancel_in_line;
    loop->backend->methods.wait = wait_for_line;
    self.stuck = start(loop, pro_write_at(bad, "x", 1, 0));
    return self;
}

static probe *start_write(const scene *self, size_t offset) {
    return start(self->loop, pro_write_at(self->healthy, "y", 1, offset));
}

static void thaw(const scene *self) {
    CHECK_EQ(self->stuck->finals, 0);
    line.thawed = true;
    CHECK_BYTES(finish(self->stuck), 1);
}

static void check_writes_get_past(size_t count, bool with_queues) {
    scene self = set_up(with_queues);
    probe *writes[MANY];
    for (size_t i = 0; i < count; i++)
        writes[i] = start_write(&self, i);
    for (size_t i = 0; i < count; i++)
        CHECK_BYTES(finish(writes[i]), 1);
    expect_bytes(self.healthy, memset(test_alloc(count), 'y', count), count);
    thaw(&self);
    pro_queue_stats stats = pro_queue_get_stats(self.loop, PRO_QUEUE_DEFAULT);
    CHECK_EQ(stats.in_flight + stats.waiting, 0);
}

BARE_TEST(ring_calls, a_write_gets_past_one_that_got_stuck_in_the_same_turn) {
    check_writes_get_past(1, false);
}

BARE_TEST(ring_calls, so_do_writes_that_outnumber_it) {
    check_writes_get_past(MANY, false);
}

BARE_TEST(ring_calls, so_do_writes_in_a_queue) {
    check_writes_get_past(3, true);
}

BARE_TEST(ring_calls, so_does_one_that_comes_after_the_loop_has_gone_quiet) {
    scene self = set_up(false);
    POLL_UNTIL(self.loop, !self.loop->new_file_calls.limit);
    CHECK_QUIET(self.loop);
    CHECK_BYTES(finish(start_write(&self, 0)), 1);
    thaw(&self);
}

BARE_TEST(ring_calls, writes_go_to_the_ring_again_after_the_stall) {
    scene self = set_up(false);
    CHECK_BYTES(finish(start_write(&self, 0)), 1);
    thaw(&self);
    POLL_UNTIL(self.loop, self.loop->new_file_calls.limit);
    size_t cancels = line.cancels;
    probe *writing = start_write(&self, 1);
    CHECK(!op_of(&writing->op)->tracked);
    CHECK_BYTES(finish(writing), 1);
    CHECK_EQ(line.cancels, cancels);
}

/* Gives a write whose recall the backend has yet to answer. */
static probe *start_recalled(const scene *self) {
    CHECK_BYTES(finish(start_write(self, 0)), 1);
    size_t cancels = line.cancels;
    probe *writing = start_write(self, 1);
    CHECK_EQ(line.cancels, cancels + 1);
    return writing;
}

static void check_size(const scene *self, uint64_t size) {
    pro_file_info info;
    CHECK_OK(pro_block_on(self->loop, pro_stat(test_path("healthy"), &info)));
    CHECK_EQ(info.size, size);
}

BARE_TEST(ring_calls, a_cancel_during_a_recall_is_not_lost) {
    scene self = set_up(true);
    probe *writing = start_recalled(&self);
    pro_cancel_with(&writing->op, PRO_ETIMEDOUT);
    CHECK_ERROR(finish(writing), PRO_ETIMEDOUT);
    check_size(&self, 1);
    thaw(&self);
    CHECK_EQ(pro_queue_get_stats(self.loop, PRO_QUEUE_DEFAULT).in_flight, 0);
}

BARE_TEST(ring_calls, nor_is_a_close) {
    scene self = set_up(false);
    probe *writing = start_recalled(&self);
    CHECK_OK(pro_block_on(self.loop, pro_close(self.healthy)));
    CHECK_ERROR(finish(writing), PRO_ECANCELED);
    check_size(&self, 1);
    thaw(&self);
}

BARE_TEST(ring_calls, a_write_that_beats_its_recall_is_not_made_again) {
    scene self = set_up(false);
    probe *writing = start_recalled(&self);
    uint64_t before = pro_loop_get_pool_stats(self.loop, PRO_LOOP_POOL_FILES).submitted;
    thaw(&self);
    CHECK_BYTES(finish(writing), 1);
    CHECK_EQ(pro_loop_get_pool_stats(self.loop, PRO_LOOP_POOL_FILES).submitted, before);
}

BARE_TEST(ring_calls, the_loop_can_end_during_a_recall) {
    scene self = set_up(true);
    probe *writing = start_recalled(&self);
    line.thawed = true;
    CHECK_OK(pro_loop_destroy(self.loop));
    CHECK_EQ(writing->finals + self.stuck->finals, 2);
}

/* The core still has a pointer to an op that has not been through a wait. */
TEST(ring_calls, an_op_that_is_cancelled_before_any_wait_is_forgotten) {
    pro_handle *file = file_with(loop, "file", "x", 1);
    probe *reading = start(loop, pro_read_at(file, test_alloc(1), 1, 0));
    pro_cancel(&reading->op);
    CHECK_EQ(loop->new_file_calls.count, 0);
    finish(reading);
}
