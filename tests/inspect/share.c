/* The option io_share. Load only makes tasks slower, and so a turn's share of them smaller. */
#include "watching.h"

enum {
    TASKS = 40
};

typedef struct backlog backlog;

typedef struct queued_task {
    pro_task task;
    backlog *backlog;
} queued_task;

struct backlog {
    queued_task tasks[TASKS];
    unsigned done;
    unsigned done_before_io;
    pro_time io_time;
    pro_op io;
};

static void run_in_order(pro_task *task) {
    backlog *self = ((queued_task *)task)->backlog;
    CHECK(task == &self->tasks[self->done++].task);
    hog(MS / 10);
}

static void on_io(pro_op *op, pro_result result, void *arg) {
    (void)op;
    backlog *self = arg;
    CHECK_OK(result);
    self->done_before_io = self->done;
    hog(self->io_time);
}

/* One turn over a queue of tasks, in which a timer that is due stands for I/O. */
static backlog *turn_with(pro_loop *loop, pro_time io_time) {
    backlog *self = test_alloc(sizeof *self);
    for (int i = 0; i < TASKS; i++) {
        self->tasks[i] = (queued_task){{.run = run_in_order}, self};
        pro_defer(loop, &self->tasks[i].task);
    }
    self->io_time = io_time;
    CHECK_OK(pro_submit(loop, &self->io, pro_sleep(0), on_io, self));
    CHECK_OK(pro_loop_run_once(loop, 0));
    CHECK(!pro_in_flight(&self->io));
    return self;
}

TEST(io_share, by_default_io_waits_behind_queued_tasks) {
    CHECK_EQ(turn_with(loop, 0)->done_before_io, TASKS);
}

BARE_TEST(io_share, io_goes_first_and_tasks_get_their_share_in_order) {
    pro_loop *loop = test_loop(&(pro_loop_options){.io_share = 99});
    CHECK_EQ(pro_loop_describe(loop).io_share, 99);
    pro_time began = pro_now();
    backlog *tasks = turn_with(loop, MS);
    CHECK_EQ(tasks->done_before_io, 0);
    CHECK_GE(tasks->done, 1);
    CHECK_LE(tasks->done, 1 + (pro_now() - began) / 99 / (MS / 10));
    CHECK_EQ(pro_loop_get_stats(loop).turns_cut_short, tasks->done < TASKS);
    CHECK_OK(pro_loop_run(loop));
    CHECK_EQ(tasks->done, TASKS);
}

BARE_TEST(io_share, a_small_share_leaves_the_tasks_their_time) {
    pro_loop *loop = test_loop(&(pro_loop_options){.io_share = 1});
    pro_time began = pro_now();
    backlog *tasks = turn_with(loop, MS);
    CHECK(tasks->done == TASKS || pro_now() - began >= 100 * MS);
}

static pro_result keep_yielding(void *arg) {
    (void)arg;
    while (!pro_yield())
        continue;
    return (pro_result){0};
}

BARE_TEST(io_share, sockets_proceed_beside_fibers_that_never_rest) {
    pro_loop *loop = test_loop(&(pro_loop_options){.io_share = 50});
    for (int i = 0; i < 20; i++)
        CHECK_OK(pro_spawn(loop, keep_yielding, NULL, NULL, NULL));
    test_pair pair = tcp_pair(loop);
    for (int round = 0; round < 20; round++) {
        char byte;
        probe *reading = start(loop, pro_read(pair.near, &byte, 1));
        send_text(pair.far, "x");
        CHECK_BYTES(finish(reading), 1);
    }
}

BARE_TEST(io_share, must_leave_tasks_something) {
    pro_loop *loop;
    pro_reason why;
    CHECK_ERROR(pro_loop_create(&loop, &(pro_loop_options){.io_share = 100}, &why), PRO_EINVAL);
    CHECK_CONTAINS(why.text, "io_share is 100");
}
