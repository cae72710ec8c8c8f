/* The interface for new kinds of request, seen through a class that logs its hooks. */
#include "support/common.h"

typedef struct journal {
    char hooks[32]; /* one letter for each call */
    int prepare_error;
    int64_t available; /* results that a repeating op has yet to give */
} journal;

static journal *note(const pro_request *request, char hook) {
    journal *log = request->args[0].pointer;
    size_t length = strlen(log->hooks);
    CHECK(length + 1 < sizeof log->hooks);
    log->hooks[length] = hook;
    return log;
}

enum {
    STATE_SIZE = 1000
};

static int on_prepare(pro_op *op) {
    static const char zeroes[STATE_SIZE];
    CHECK_MEMORY(pro_op_state(op), zeroes, STATE_SIZE);
    CHECK_EQ((uintptr_t)pro_op_state(op) % _Alignof(max_align_t), 0);
    memset(pro_op_state(op), 'x', STATE_SIZE);
    return note(pro_op_request(op), 'P')->prepare_error;
}

static void on_start(pro_op *op) {
    if (note(pro_op_request(op), 'S')->available)
        pro_op_offer(op);
}

static void on_cancel(pro_op *op) {
    note(pro_op_request(op), 'C');
}

static void on_dispose(pro_op *op) {
    CHECK_EQ(((char *)pro_op_state(op))[STATE_SIZE - 1], 'x');
    note(pro_op_request(op), 'D');
}

static void on_discard(const pro_request *request) {
    note(request, 'X');
}

static bool on_take(pro_op *op, pro_result *result) {
    journal *log = note(pro_op_request(op), 'T');
    if (!log->available)
        return false;
    *result = (pro_result){.type = PRO_VALUE_NUMBER, .number = log->available--};
    return true;
}

static void on_pause(pro_op *op) {
    note(pro_op_request(op), 'Z');
}

static pro_class *logging_class(unsigned flags) {
    pro_class *kind = test_alloc(sizeof *kind);
    *kind = (pro_class){.name = "logging",
                        .state_size = STATE_SIZE,
                        .flags = flags,
                        .prepare = on_prepare,
                        .start = on_start,
                        .cancel = on_cancel,
                        .dispose = on_dispose,
                        .discard = on_discard};
    return kind;
}

static pro_request logged(const pro_class *kind, journal *log) {
    *log = (journal){0};
    return (pro_request){.kind = kind, .args[0].pointer = log};
}

static probe *hold(pro_loop *loop, pro_request request) {
    probe *held = test_alloc(sizeof *held);
    held->loop = loop;
    CHECK_OK(pro_hold(loop, &held->op, request, probe_record, held));
    return held;
}

static pro_result end_with(probe *started, int error) {
    pro_op_finish(&started->op, (pro_result){.error = error});
    CHECK_EQ(started->finals, 0);
    return finish(started);
}

TEST(class, hooks_run_in_order_on_fresh_state) {
    journal log;
    for (int round = 0; round < 2; round++) {
        pro_time deadline = round ? pro_now() + AN_HOUR : PRO_FOREVER;
        probe *running = start(loop, pro_deadline(logged(logging_class(0), &log), deadline));
        CHECK_TEXT(log.hooks, "PS");
        CHECK(pro_op_loop(&running->op) == loop);
        CHECK_EQ(pro_op_deadline(&running->op), deadline);
        CHECK_OK(pro_op_cancelled(&running->op));
        CHECK_OK(end_with(running, 0));
        CHECK_TEXT(log.hooks, "PSD");
    }
}

TEST(class, what_never_starts_is_disposed_of_or_discarded_but_not_both) {
    journal log;
    pro_request request = logged(logging_class(0), &log);
    log.prepare_error = PRO_EIO;
    CHECK_GIVES(loop, request, PRO_EIO);
    CHECK_TEXT(log.hooks, "PD");
    CHECK_GIVES(loop, pro_timeout(logged(logging_class(0), &log), 0), PRO_ETIMEDOUT);
    CHECK_TEXT(log.hooks, "PD");
    CHECK_GIVES(loop, logged(logging_class(PRO_CLASS_HANDLE), &log), PRO_EINVAL);
    CHECK(strcmp(log.hooks, "X") == 0 || strcmp(log.hooks, "PD") == 0);
    pro_request_discard(logged(logging_class(0), &log));
    CHECK_TEXT(log.hooks, "X");
    pro_class *huge = logging_class(0);
    huge->state_size = SIZE_MAX - 8;
    CHECK_GIVES(loop, logged(huge, &log), PRO_ENOMEM);
    CHECK_TEXT(log.hooks, "X");
}

TEST(class, is_cancelled_once_and_reports_the_first_reason) {
    journal log;
    probe *running = start(loop, logged(logging_class(0), &log));
    pro_cancel_with(&running->op, -2000);
    pro_cancel(&running->op);
    settle(loop);
    CHECK_TEXT(log.hooks, "PSC");
    CHECK_ERROR(pro_op_cancelled(&running->op), -2000);
    CHECK_ERROR(end_with(running, PRO_ECANCELED), -2000);
}

TEST(class, without_a_cancel_hook_the_core_ends_the_op) {
    journal log;
    pro_class *kind = logging_class(0);
    kind->cancel = NULL;
    CHECK_GIVES(loop, pro_timeout(logged(kind, &log), 20 * MS), PRO_ETIMEDOUT);
    CHECK_CONTAINS(log.hooks, "D");
}

TEST(class, one_that_always_starts_is_cancelled_right_after) {
    journal log;
    const pro_class *kind = logging_class(PRO_CLASS_ALWAYS_STARTS);
    probe *expired = start(loop, pro_timeout(logged(kind, &log), 0));
    CHECK_TEXT(log.hooks, "PSC");
    CHECK_ERROR(end_with(expired, PRO_ECANCELED), PRO_ETIMEDOUT);
    probe *held = hold(loop, logged(kind, &log));
    pro_cancel(&held->op);
    CHECK_TEXT(log.hooks, "PSC");
    CHECK_OK(end_with(held, 0));
}

TEST(class, a_shielded_one_ignores_cancels_and_deadlines) {
    journal log;
    probe *running = start(loop, pro_timeout(logged(logging_class(PRO_CLASS_SHIELDED), &log), 0));
    pro_cancel(&running->op);
    pro_set_deadline(&running->op, pro_now());
    CHECK_QUIET(loop);
    CHECK_OK(end_with(running, 0));
    CHECK_TEXT(log.hooks, "PSD");
}

TEST(class, takes_its_turn_among_a_handles_reads_and_holds_up_its_close) {
    test_pair pair = unix_pair(loop);
    journal log;
    char byte;
    probe *reading = start(loop, pro_read(pair.near, &byte, 1));
    pro_request request = logged(logging_class(PRO_CLASS_READS), &log);
    request.handle = pair.near;
    probe *queued = start(loop, request);
    CHECK_TEXT(log.hooks, "P");
    send_text(pair.far, "x");
    finish(reading);
    settle(loop);
    probe *closing = start(loop, pro_close(pair.near));
    CHECK_QUIET(loop);
    CHECK_TEXT(log.hooks, "PSC");
    CHECK_EQ(closing->finals, 0);
    CHECK_ERROR(end_with(queued, PRO_ECANCELED), PRO_ECANCELED);
    CHECK_OK(finish(closing));
}

TEST(class, a_repeating_one_is_asked_for_one_result_at_a_time) {
    journal log;
    pro_class *kind = logging_class(0);
    kind->take = on_take;
    kind->pause = on_pause;
    probe *repeating = start(loop, logged(kind, &log));
    log.available = 2;
    pro_op_offer(&repeating->op);
    pro_op_offer(&repeating->op);
    settle(loop);
    CHECK_TEXT(log.hooks, "PSTSTS");
    CHECK_EQ(repeating->results, 2);
    log = (journal){.available = 1};
    pro_op_offer(&repeating->op);
    pro_pause(&repeating->op);
    settle(loop);
    CHECK_TEXT(log.hooks, "Z");
    pro_resume(&repeating->op);
    settle(loop);
    CHECK_TEXT(log.hooks, "ZSTS");
    log = (journal){.available = 1};
    pro_op_offer(&repeating->op);
    pro_cancel(&repeating->op);
    settle(loop);
    CHECK_ERROR(end_with(repeating, PRO_ECANCELED), PRO_ECANCELED);
    CHECK_TEXT(log.hooks, "CD");
    CHECK_EQ(repeating->results, 3);
}

TEST(hold, starts_nothing_and_counts_no_time_until_the_launch) {
    probe *timed = hold(loop, pro_timeout(pro_never(), 5 * MS));
    probe *invalid = hold(loop, pro_interval(0));
    CHECK_ERROR(pro_hold(loop, &timed->op, pro_nop(), NULL, NULL), PRO_EBUSY);
    turns_during(loop, 10 * MS);
    CHECK_EQ(timed->finals + invalid->finals, 0);
    pro_time before = pro_now();
    pro_launch(&timed->op);
    pro_launch(&timed->op);
    CHECK_ERROR(finish(timed), PRO_ETIMEDOUT);
    CHECK_GE(pro_now() - before, 5 * MS);
    pro_launch(&invalid->op);
    CHECK_ERROR(finish(invalid), PRO_EINVAL);
}

TEST(hold, takes_its_place_in_a_stream_at_the_launch) {
    test_pair pair = unix_pair(loop);
    probe *held = hold(loop, pro_write(pair.far, "second", 6));
    send_text(pair.far, "first ");
    pro_launch(&held->op);
    expect_text(pair.near, "first second");
}

TEST(hold, a_cancel_or_the_loops_end_completes_it_and_a_close_shows_at_the_launch) {
    pro_handle *reader;
    pro_handle *writer;
    CHECK_OK(pro_pipe(loop, &reader, &writer));
    probe *held[] = {hold(loop, pro_send(keep(writer), buffer_with(loop, "x"))),
                     hold(loop, pro_recv(reader)), hold(loop, pro_nop())};
    pro_cancel(&held[0]->op);
    pro_launch(&held[0]->op);
    CHECK_ERROR(finish(held[0]), PRO_ECANCELED);
    pro_handle_release(reader);
    pro_launch(&held[1]->op);
    CHECK_ERROR(finish(held[1]), PRO_ECLOSED);
    CHECK_OK(pro_loop_destroy(loop));
    CHECK_ERROR(finish(held[2]), PRO_ECANCELED);
}

typedef struct ordered_task {
    pro_task task;
    const probe *before;
    const probe *after;
    unsigned runs;
} ordered_task;

static void check_place(pro_task *task) {
    ordered_task *self = (ordered_task *)task;
    CHECK(self->before->finals == 1 && self->after->finals == 0);
    self->runs++;
}

TEST(defer, runs_in_order_with_handlers_and_keeps_the_loop_running) {
    ordered_task task = {.task.run = check_place, .before = start(loop, pro_nop())};
    pro_defer(loop, &task.task);
    task.after = start(loop, pro_nop());
    CHECK_OK(pro_loop_run(loop));
    task.after = test_alloc(sizeof(probe));
    pro_defer(loop, &task.task);
    CHECK_OK(pro_loop_run(loop));
    CHECK_EQ(task.runs, 2);
    pro_defer(loop, &task.task);
    CHECK_OK(pro_loop_destroy(loop));
    CHECK_EQ(task.runs, 3);
}

TEST(loop_memory, every_size_is_aligned_and_can_be_freed_after_the_loops_end) {
    void *blocks[40];
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        size_t size = ((size_t)1 << i / 2) + i % 2;
        blocks[i] = memset(pro_loop_allocate(loop, size), 'x', size);
        CHECK_EQ((uintptr_t)blocks[i] % _Alignof(max_align_t), 0);
    }
    CHECK(!pro_loop_allocate(loop, SIZE_MAX));
    pro_loop_free(loop, NULL, 1);
    CHECK(pro_loop_allocator(loop)->allocate == test_allocator()->allocate);
    CHECK_EQ(pro_loop_state_of(loop), PRO_LOOP_OPEN);
    CHECK_OK(pro_loop_destroy(loop));
    CHECK_EQ(pro_loop_state_of(loop), PRO_LOOP_CLOSED);
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        pro_loop_free(loop, blocks[i], ((size_t)1 << i / 2) + i % 2);
}

typedef struct layer {
    pro_request request;
    void *block;
} layer;

static void layer_closing(pro_loop *loop, void *state) {
    CHECK_EQ(pro_loop_state_of(loop), PRO_LOOP_CLOSING);
    note(&((layer *)state)->request, 'C');
}

static void layer_destroy(pro_loop *loop, void *state) {
    layer *self = state;
    note(&self->request, 'D');
    pro_loop_free(loop, self->block, 100);
}

BARE_TEST(extension, has_one_zeroed_state_that_lasts_as_long_as_the_loops_memory) {
    static const pro_extension extension = {
        .size = sizeof(layer), .closing = layer_closing, .destroy = layer_destroy};
    static const pro_extension other = {.size = 1};
    pro_loop_options options = test_options(NULL);
    pro_loop *loop;
    CHECK_OK(pro_loop_create(&loop, &options, NULL));
    layer *state = pro_loop_extension(loop, &extension);
    CHECK(state && !state->block);
    CHECK(pro_loop_extension(loop, &other) != state);
    CHECK(pro_loop_extension(loop, &extension) == state);
    journal log;
    *state = (layer){logged(NULL, &log), pro_loop_allocate(loop, 100)};
    pro_loop_retain(loop);
    CHECK_OK(pro_loop_destroy(loop));
    CHECK_TEXT(log.hooks, "C");
    pro_loop_release(loop);
    CHECK_TEXT(log.hooks, "CD");
}
