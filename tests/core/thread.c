/* Rule 12: a loop belongs to one thread, and the others reach it through its inbox. */
#include "support/common.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct visit {
    pro_loop *loop;
    pro_inbox *inbox;
    probe *waiting;
    const void *runner;
} visit;

static void run_and_destroy(void *arg) {
    visit *self = arg;
    self->runner = thread_identity();
    CHECK_OK(pro_loop_run(self->loop));
    CHECK_OK(pro_loop_destroy(self->loop));
}

static void end_waiting(pro_loop *loop, void *arg) {
    visit *self = arg;
    CHECK(loop == self->loop && thread_identity() == self->runner);
    pro_cancel(&self->waiting->op);
}

static void post_the_end(void *arg) {
    visit *self = arg;
    CHECK_OK(pro_post(self->inbox, end_waiting, self));
}

TEST(thread, one_creates_a_second_runs_and_a_third_posts) {
    visit shared = {loop, pro_loop_inbox(loop), start(loop, pro_recv(unix_pair(loop).near)), NULL};
    test_thread *runner = thread_start(run_and_destroy, &shared);
    on_another_thread(post_the_end, &shared);
    thread_join(runner);
    CHECK_ERROR(shared.waiting->result, PRO_ECANCELED);
    pro_inbox_release(shared.inbox);
}

static void try_to_take_over(void *loop) {
    CHECK_ERROR(pro_loop_run(loop), PRO_ETHREAD);
    CHECK_ERROR(pro_loop_run_once(loop, 0), PRO_ETHREAD);
    CHECK_GIVES(loop, pro_nop(), PRO_ETHREAD);
    CHECK_ERROR(pro_loop_destroy(loop), PRO_ETHREAD);
}

TEST(thread, another_cannot_run_or_destroy_a_busy_loop) {
    probe *waiting = start(loop, pro_never());
    settle(loop);
    on_another_thread(try_to_take_over, loop);
    CHECK_OK(pro_block_on(loop, pro_nop()));
    CHECK_EQ(waiting->finals, 0);
}

static void leave_handles_open(void *loop) {
    test_pair pair = tcp_pair(loop);
    send_text(pair.far, "x");
    pro_buffer_release(pro_block_on(loop, pro_recv(pair.near)).buffer);
    file_with(loop, "file", "x", 1);
}

TEST(thread, another_can_destroy_an_idle_loop) {
    on_another_thread(leave_handles_open, loop);
    CHECK_OK(pro_loop_destroy(loop));
}

static void run_one_turn(void *loop) {
    CHECK_OK(pro_loop_run_once(loop, 0));
}

static void expect_refusal(void *loop) {
    CHECK_ERROR(pro_loop_run_once(loop, 0), PRO_ETHREAD);
}

TEST(thread, a_new_one_is_not_mistaken_for_the_owner_that_ended) {
    on_another_thread(run_one_turn, loop);
    on_another_thread(expect_refusal, loop);
}

enum {
    POSTERS = 4,
    POSTS = 20000
};

typedef struct poster {
    pro_inbox *inbox;
    char slots[POSTS]; /* a post carries the address of its slot */
    size_t arrived;
} poster;

static poster posters[POSTERS];

static void check_in_order(pro_loop *loop, void *slot) {
    (void)loop;
    poster *from = &posters[(size_t)((char *)slot - (char *)posters) / sizeof(poster)];
    CHECK(slot == &from->slots[from->arrived++]);
}

static void post_many(void *arg) {
    poster *self = arg;
    for (size_t i = 0; i < POSTS; i++) {
        int error;
        WAIT_UNTIL((error = pro_post(self->inbox, check_in_order, &self->slots[i])) != PRO_EFULL);
        CHECK_OK(error);
    }
    pro_inbox_release(self->inbox);
}

BARE_TEST(inbox, each_threads_posts_run_once_and_in_order) {
    pro_loop *loop = test_loop(&(pro_loop_options){.inbox_limit = 812});
    test_thread *threads[POSTERS];
    for (size_t i = 0; i < POSTERS; i++) {
        posters[i].inbox = pro_loop_inbox(loop);
        threads[i] = thread_start(post_many, &posters[i]);
    }
    for (size_t i = 0; i < POSTERS; i++)
        RUN_UNTIL(loop, posters[i].arrived == POSTS);
    for (size_t i = 0; i < POSTERS; i++)
        thread_join(threads[i]);
    CHECK_QUIET(loop);
}

typedef struct counted_task {
    pro_task task;
    unsigned runs;
} counted_task;

static void count_task(pro_task *task) {
    ((counted_task *)task)->runs++;
}

BARE_TEST(inbox, is_bounded_for_posts_but_not_for_tasks) {
    pro_loop *loop = test_loop(&(pro_loop_options){.inbox_limit = 5});
    pro_inbox *inbox = pro_loop_inbox(loop);
    unsigned runs = 0;
    for (int i = 0; i < 5; i++)
        CHECK_OK(pro_post(inbox, count_post, &runs));
    CHECK_ERROR(pro_post(inbox, count_post, &runs), PRO_EFULL);
    CHECK_EQ(pro_loop_get_stats(loop).inbox_depth, 5);
    counted_task task = {.task.run = count_task};
    CHECK_OK(pro_post_task(inbox, &task.task));
    CHECK_EQ(runs, 0);
    RUN_UNTIL(loop, runs == 5 && task.runs == 1);
    CHECK_EQ(pro_loop_get_stats(loop).inbox_depth, 0);
    CHECK_OK(pro_post(inbox, count_post, &runs));
    CHECK_OK(pro_loop_run(loop));
    CHECK_EQ(runs, 6);
    pro_inbox_release(inbox);
    CHECK_ERROR(pro_loop_create(&loop, &(pro_loop_options){.inbox_limit = UINT32_MAX}, NULL),
                PRO_EINVAL);
}

TEST(inbox, bad_arguments_are_refused) {
    pro_inbox *inbox = pro_loop_inbox(loop);
    CHECK_ERROR(pro_post(inbox, NULL, NULL), PRO_EINVAL);
    CHECK_ERROR(pro_post(NULL, count_post, NULL), PRO_EINVAL);
    CHECK_ERROR(pro_post_task(inbox, NULL), PRO_EINVAL);
    CHECK_ERROR(pro_post_task(inbox, &(pro_task){0}), PRO_EINVAL);
    CHECK(pro_inbox_retain(inbox) == inbox);
    pro_inbox_release(inbox);
    pro_inbox_release(inbox);
    pro_inbox_release(NULL);
}

typedef struct race {
    pro_inbox *inbox;
    atomic_uint accepted;
    unsigned runs;
} race;

static void post_until_closed(void *arg) {
    race *self = arg;
    int error;
    while ((error = pro_post(self->inbox, count_post, &self->runs)) != PRO_ECLOSED)
        self->accepted += !error;
    pro_inbox_release(self->inbox);
}

BARE_TEST(inbox, every_post_accepted_during_destruction_runs) {
    for (int round = 0; round < 30; round++) {
        pro_loop_options options = test_options(NULL);
        pro_loop *loop;
        CHECK_OK(pro_loop_create(&loop, &options, NULL));
        race shared = {.inbox = pro_loop_inbox(loop)};
        test_thread *thread = thread_start(post_until_closed, &shared);
        WAIT_UNTIL(shared.accepted > 0);
        if (round % 2)
            settle(loop);
        CHECK_OK(pro_loop_destroy(loop));
        thread_join(thread);
        CHECK_EQ(shared.runs, shared.accepted);
    }
}

static void post_task_while_closing(pro_op *op, pro_result result, void *task) {
    (void)result;
    pro_inbox *inbox = pro_loop_inbox(((probe *)op)->loop);
    CHECK_ERROR(pro_post(inbox, count_post, NULL), PRO_ECLOSED);
    CHECK_OK(pro_post_task(inbox, task));
    pro_inbox_release(inbox);
}

TEST(inbox, takes_tasks_until_the_last_op_has_ended) {
    counted_task task = {.task.run = count_task};
    probe last = {.loop = loop};
    CHECK_OK(pro_submit(loop, &last.op, pro_never(), post_task_while_closing, &task));
    start(loop, pro_never());
    pro_inbox *inbox = pro_loop_inbox(loop);
    CHECK_OK(pro_loop_destroy(loop));
    CHECK_EQ(task.runs, 1);
    CHECK_ERROR(pro_post_task(inbox, &task.task), PRO_ECLOSED);
    pro_inbox_release(inbox);
}

static void free_and_destroy(pro_loop *loop, void *message) {
    free(message);
    CHECK_OK(pro_loop_destroy(loop));
}

static void post_farewell(void *inbox) {
    CHECK_OK(pro_post(inbox, free_and_destroy, malloc(1)));
    pro_inbox_release(inbox);
}

BARE_TEST(inbox, a_post_may_destroy_the_loop_while_its_sender_is_still_in_the_call) {
    for (int round = 0; round < 100; round++) {
        pro_loop_options options = test_options(NULL);
        pro_loop *loop;
        CHECK_OK(pro_loop_create(&loop, &options, NULL));
        test_thread *thread = thread_start(post_farewell, pro_loop_inbox(loop));
        CHECK_GIVES(loop, pro_never(), PRO_ECANCELED);
        thread_join(thread);
    }
}

static void ping(pro_loop *loop, void *count) {
    (void)loop;
    ++*(atomic_uint *)count;
}

enum {
    PINGS = 1000
};
static atomic_uint pings;

static void ping_one_at_a_time(void *inbox) {
    for (unsigned sent = 1; sent <= PINGS; sent++) {
        CHECK_OK(pro_post(inbox, ping, &pings));
        for (int spins = 0; pings < sent; spins++)
            if (spins > 2000)
                nap();
    }
}

TEST(inbox, no_wake_up_is_lost_as_the_loop_falls_asleep) {
    pro_inbox *inbox = pro_loop_inbox(loop);
    test_thread *thread = thread_start(ping_one_at_a_time, inbox);
    RUN_UNTIL(loop, pings == PINGS);
    thread_join(thread);
    pro_inbox_release(inbox);
}

BARE_TEST(thread, one_can_run_more_loops_than_it_can_register_rings) {
    for (int i = 0; i < 20; i++)
        CHECK_OK(pro_block_on(test_loop(NULL), pro_sleep(1)));
}
