/* Rule 9: nothing that is always ready starves the rest. */
#include "support/common.h"

static void check_others_proceed(test_pair pair) {
    for (int round = 0; round < 20; round++) {
        pro_loop *loop = pro_handle_loop(pair.near);
        char byte;
        probe *reading = start(loop, pro_read(pair.near, &byte, 1));
        CHECK_OK(pro_block_on(loop, pro_sleep(100 * PRO_MICROSECOND)));
        send_text(pair.far, "x");
        CHECK_BYTES(finish(reading), 1);
    }
    pro_loop *loop = pro_handle_loop(pair.near);
    unsigned posts = 0;
    pro_inbox *inbox = pro_loop_inbox(loop);
    CHECK_OK(pro_post(inbox, count_post, &posts));
    RUN_UNTIL(loop, posts == 1);
    pro_inbox_release(inbox);
}

typedef struct hog {
    pro_op op;
    pro_task task;
    pro_loop *loop;
    pro_inbox *inbox;
    pro_request request;
    unsigned rounds;
} hog;

static hog *new_hog(pro_loop *loop) {
    hog *self = test_alloc(sizeof *self);
    self->loop = loop;
    return self;
}

static void go_again(pro_op *op, pro_result result, void *arg) {
    hog *self = arg;
    self->rounds++;
    pro_result_release(&result);
    if (!result.more && pro_loop_state_of(self->loop) == PRO_LOOP_OPEN)
        CHECK_OK(pro_submit(self->loop, op, self->request, go_again, self));
}

static hog *repeat_forever(pro_loop *loop, pro_request request) {
    hog *self = new_hog(loop);
    self->request = request;
    CHECK_OK(pro_submit(loop, &self->op, request, go_again, self));
    return self;
}

TEST(fairness, a_zero_timer_runs_once_a_turn) {
    test_pair pair = tcp_pair(loop);
    uint64_t turns = pro_loop_get_stats(loop).turns;
    hog *timer = repeat_forever(loop, pro_sleep(0));
    check_others_proceed(pair);
    CHECK_GE(timer->rounds, 20);
    CHECK_LE(timer->rounds, pro_loop_get_stats(loop).turns - turns);
}

TEST(fairness, endless_instant_requests_starve_nothing) {
    test_pair pair = tcp_pair(loop);
    hog *hogs[] = {repeat_forever(loop, pro_nop()), repeat_forever(loop, pro_read(NULL, NULL, 1)),
                   repeat_forever(loop, pro_timeout(pro_never(), 0)),
                   repeat_forever(loop, pro_interval(1)),
                   repeat_forever(loop, pro_ready_each(pair.far, PRO_WRITABLE))};
    check_others_proceed(pair);
    for (size_t i = 0; i < COUNT_OF(hogs); i++)
        CHECK_GE(hogs[i]->rounds, 1);
}

TEST(fairness, a_flooded_socket_starves_nothing) {
    test_pair pair = tcp_pair(loop);
    test_pair flooded = unix_pair(loop);
    repeat_forever(loop, pro_write(flooded.far, test_pattern(KIB), KIB));
    hog *receiver = repeat_forever(loop, pro_recv_each(flooded.near));
    check_others_proceed(pair);
    CHECK_GE(receiver->rounds, 1);
}

static void defer_again(pro_task *task) {
    hog *self = (hog *)((char *)task - offsetof(hog, task));
    self->rounds++;
    if (pro_loop_state_of(self->loop) == PRO_LOOP_OPEN)
        pro_defer(self->loop, task);
}

static void post_again(pro_loop *loop, void *arg) {
    hog *self = arg;
    self->rounds++;
    if (pro_loop_state_of(loop) == PRO_LOOP_OPEN)
        CHECK_OK(pro_post(self->inbox, post_again, self));
    else
        pro_inbox_release(self->inbox);
}

TEST(fairness, chains_of_tasks_and_posts_starve_nothing) {
    test_pair pair = tcp_pair(loop);
    hog *tasks = new_hog(loop);
    tasks->task.run = defer_again;
    pro_defer(loop, &tasks->task);
    hog *posts = new_hog(loop);
    posts->inbox = pro_loop_inbox(loop);
    CHECK_OK(pro_post(posts->inbox, post_again, posts));
    check_others_proceed(pair);
    CHECK(tasks->rounds > 1 && posts->rounds > 1);
}

BARE_TEST(fairness, a_turn_runs_what_was_ready_and_then_its_budget) {
    pro_loop *loop = test_loop(&(pro_loop_options){.turn_budget = 10});
    probe *last = NULL;
    for (int i = 0; i < 100; i++)
        last = start(loop, pro_nop());
    hog *chain = repeat_forever(loop, pro_nop());
    CHECK_OK(pro_loop_run_once(loop, 0));
    CHECK_EQ(last->finals, 1);
    CHECK_GE(chain->rounds, 1);
    CHECK_LE(chain->rounds, 11);
}
