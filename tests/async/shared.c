/* Channels and semaphores between loops. A test that must order the steps exactly runs two loops by
 * turns on one thread. */
#include "support/async.h"
#include "support/group.h"

static void destroy_channel(void *channel) {
    pro_channel_destroy(channel);
}

static pro_channel *shared_channel(pro_loop *loop, size_t capacity) {
    pro_channel *channel;
    CHECK_OK(pro_channel_create_shared(loop, sizeof(int), capacity, NULL, &channel));
    test_cleanup(destroy_channel, channel);
    return channel;
}

TEST(shared_channel, serves_the_waiters_of_several_loops_in_order) {
    pro_loop *loops[] = {loop, test_loop(NULL)};
    pro_channel *channel = shared_channel(loop, 1);
    int items[6] = {0, 1, 2, 3, 4, 5}, received[6];
    probe *waits[6];
    for (size_t i = 0; i < 6; i++)
        waits[i] = start(loops[i % 2], pro_channel_recv(channel, &received[i]));
    for (size_t i = 0; i < 6; i++)
        CHECK_OK(pro_channel_try_send(channel, &items[i]));
    for (size_t i = 0; i < 6; i++) {
        CHECK_OK(finish(waits[i]));
        CHECK_EQ(received[i], i);
        restart(waits[i], pro_channel_send(channel, &items[i]));
    }
    CHECK_EQ(pro_channel_depth(channel), 1);
    CHECK_ERROR(pro_channel_try_send(channel, items), PRO_EFULL);
    for (size_t i = 0; i < 6; i++) {
        CHECK_OK(pro_channel_try_recv(channel, received));
        CHECK_EQ(received[0], i);
        CHECK_OK(finish(waits[i]));
    }
}

TEST(shared_channel, an_item_handed_over_survives_a_cancel_and_the_loops_end) {
    pro_loop *other = test_loop(NULL);
    pro_channel *channel = shared_channel(loop, 0);
    int first = 0, second = 0, third = 0;
    start_and_cancel(other, pro_channel_recv(channel, &first));
    CHECK_ERROR(pro_channel_try_send(channel, &(int){9}), PRO_EFULL);

    probe *cancelled = start(other, pro_channel_recv(channel, &first));
    probe *destroyed = start(other, pro_channel_recv(channel, &second));
    probe *unserved = start(other, pro_channel_recv(channel, &third));
    CHECK_OK(pro_block_on(loop, pro_channel_send(channel, &(int){1})));
    CHECK_OK(pro_block_on(loop, pro_channel_send(channel, &(int){2})));
    pro_cancel(&cancelled->op);
    CHECK_OK(pro_loop_destroy(other));
    CHECK_OK(cancelled->result);
    CHECK_OK(destroyed->result);
    CHECK_ERROR(unserved->result, PRO_ECANCELED);
    CHECK(first == 1 && second == 2 && third == 0);
    CHECK_ERROR(pro_channel_try_send(channel, &(int){3}), PRO_EFULL);
}

TEST(shared_channel, a_select_mixes_it_with_a_local_one_and_moves_one_item) {
    pro_channel *local, *shared = shared_channel(loop, 1);
    CHECK_OK(pro_channel_create(loop, sizeof(int), 1, NULL, &local));
    for (int winner = 0; winner < 2; winner++) {
        pro_channel *channels[] = {local, shared};
        int items[2] = {0};
        pro_request cases[] = {pro_channel_recv(local, items), pro_channel_recv(shared, items + 1)};
        probe *select = start(loop, pro_select(cases, 2));
        CHECK_OK(pro_channel_try_send(channels[winner], &(int){7}));
        CHECK_OK(pro_channel_try_send(channels[!winner], &(int){8}));
        CHECK_EQ(finish(select).number, winner);
        CHECK(items[winner] == 7 && items[!winner] == 0);
        CHECK_OK(pro_channel_try_recv(channels[!winner], items));
        CHECK_EQ(items[0], 8);
    }
    pro_request foreign = pro_channel_recv(local, &(int){0});
    CHECK_ERROR(pro_block_on(test_loop(NULL), pro_select(&foreign, 1)), PRO_EINVAL);
    pro_channel_destroy(local);
}

TEST(shared_channel, destroying_it_ends_the_waits_of_every_loop) {
    pro_channel *full, *empty;
    CHECK_OK(pro_channel_create_shared(loop, 0, 0, NULL, &full));
    CHECK_OK(pro_channel_create_shared(NULL, 0, 0, NULL, &empty));
    probe *send = start(test_loop(NULL), pro_channel_send(full, NULL));
    probe *receive = start(test_loop(NULL), pro_channel_recv(empty, NULL));
    CHECK_OK(pro_loop_destroy(loop));
    pro_channel_destroy(full);
    pro_channel_destroy(empty);
    CHECK_ERROR(finish(send), PRO_ECLOSED);
    CHECK_ERROR(finish(receive), PRO_EOF);
}

static void add_first_byte(void *item, void *sum) {
    *(int *)sum += *(char *)item;
}

TEST(shared_channel, drops_its_oldest_item_of_any_size) {
    for (size_t size = 1; size <= 1000; size *= 1000) {
        int sum = 0;
        pro_channel_options options = {
            .when_full = PRO_CHANNEL_DROP_OLDEST, .drop = add_first_byte, .drop_arg = &sum};
        pro_channel *channel;
        CHECK_OK(pro_channel_create_shared(loop, size, 2, &options, &channel));
        for (char item[1000] = {1}; item[0] <= 8; item[0] = (char)(item[0] * 2))
            CHECK_OK(pro_block_on(loop, pro_channel_send(channel, item)));
        CHECK_EQ(sum, 1 + 2);
        CHECK_EQ(pro_channel_dropped(channel), 2);
        pro_channel_destroy(channel);
        CHECK_EQ(sum, 15);
    }
}

TEST(shared_channel, bad_arguments_and_no_memory_make_nothing) {
    pro_channel *channel;
    pro_semaphore *semaphore;
    pro_channel_options dropping = {.when_full = PRO_CHANNEL_DROP_OLDEST};
    CHECK_ERROR(pro_channel_create_shared(loop, 1, 0, &dropping, &channel), PRO_EINVAL);
    CHECK_ERROR(pro_channel_create_shared(loop, SIZE_MAX / 2, 2, NULL, &channel), PRO_ENOMEM);
    CHECK_ERROR(pro_semaphore_create_shared(loop, 1, NULL), PRO_EINVAL);
    memory_fail_after(0);
    CHECK_ERROR(pro_channel_create_shared(loop, 1, 1, NULL, &channel), PRO_ENOMEM);
    CHECK_ERROR(pro_semaphore_create_shared(loop, 1, &semaphore), PRO_ENOMEM);
    CHECK(memory_restore() && !channel && !semaphore);
}

TEST(shared_semaphore, passes_in_order_and_loses_no_permit_with_a_loop) {
    pro_loop *other = test_loop(NULL);
    pro_semaphore *semaphore;
    CHECK_OK(pro_semaphore_create_shared(loop, 1, &semaphore));
    CHECK(pro_semaphore_try_acquire(semaphore));
    start_and_cancel(other, pro_semaphore_acquire(semaphore));
    pro_op unclaimed = {0};
    CHECK_OK(pro_submit(other, &unclaimed, pro_semaphore_acquire(semaphore), NULL, NULL));
    probe *second = start(loop, pro_semaphore_acquire(semaphore));
    probe *third = start(loop, pro_semaphore_acquire(semaphore));
    CHECK_EQ(pro_semaphore_waiting(semaphore), 3);
    CHECK_OK(pro_semaphore_release(semaphore));
    CHECK(!pro_semaphore_try_acquire(semaphore));
    settle(loop);
    CHECK_EQ(second->finals, 0);
    CHECK_OK(pro_loop_destroy(other));
    pro_cancel(&second->op); /* too late: it has the permit */
    CHECK_OK(finish(second));
    pro_semaphore_destroy(semaphore);
    CHECK_ERROR(finish(third), PRO_ECLOSED);
    pro_result_release(&second->result);
}

/* Threads, with deadlines so short that they race with every hand-over. */

enum {
    LOOPS = 3,
    WORKERS = 6,
    ITEMS_EACH = 400
};

typedef struct traffic {
    pro_channel *channels[2];
    pro_semaphore *semaphore;
    atomic_int senders_begun;
    atomic_int senders_done;
    atomic_uchar arrivals[WORKERS * ITEMS_EACH];
    int guarded; /* by the semaphore alone */
} traffic;

static pro_result hurried(pro_request request, unsigned *round) {
    return pro_await(pro_timeout(request, (pro_time)(++*round % 8) * 10 * PRO_MICROSECOND));
}

/* By turns on either channel, or a select over both. */
static int transfer(traffic *all, bool sends, int *item, unsigned *round) {
    pro_request cases[2];
    for (size_t i = 0; i < 2; i++)
        cases[i] = sends ? pro_channel_send(all->channels[i], item)
                         : pro_channel_recv(all->channels[i], item);
    return hurried(*round % 3 == 2 ? pro_select(cases, 2) : cases[*round % 3], round).error;
}

static pro_result send_all(void *arg) {
    traffic *all = arg;
    int first = all->senders_begun++ * ITEMS_EACH;
    unsigned round = 0;
    for (int item = first; item < first + ITEMS_EACH;) {
        int error = transfer(all, true, &item, &round);
        CHECK(!error || error == PRO_ETIMEDOUT);
        item += !error;
    }
    if (++all->senders_done == WORKERS)
        for (size_t i = 0; i < 2; i++)
            pro_channel_close(all->channels[i]);
    return (pro_result){0};
}

static pro_result receive_all(void *arg) {
    traffic *all = arg;
    for (unsigned round = 0;;) {
        int item = -1;
        int error = transfer(all, false, &item, &round);
        CHECK(error ? item == -1 : item >= 0);
        if (!error)
            all->arrivals[item]++;
        else if (error == PRO_EOF && !pro_channel_depth(all->channels[1]))
            return (pro_result){0};
    }
}

TEST(shared_channel, every_item_arrives_once_between_threads) {
    pro_group *group = group_of_size(LOOPS);
    traffic *all = test_alloc(sizeof *all);
    all->channels[0] = shared_channel(loop, 0);
    all->channels[1] = shared_channel(loop, 2);
    pro_request workers[2 * WORKERS];
    for (size_t i = 0; i < COUNT_OF(workers); i++)
        workers[i] = pro_group_fiber(group, i % LOOPS, i % 2 ? send_all : receive_all, all, NULL);
    CHECK_OK(pro_block_on(loop, pro_all(workers, NULL, COUNT_OF(workers))));
    for (size_t i = 0; i < COUNT_OF(all->arrivals); i++)
        CHECK_EQ(all->arrivals[i], 1);
}

/* Without deadlines, a select that missed its partner would wait for ever. */
static pro_result select_all(void *arg) {
    traffic *all = arg;
    bool sends = all->senders_begun++ % 2;
    for (int i = 0, item = 0; i < 2 * ITEMS_EACH; i++) {
        pro_request cases[2];
        for (size_t j = 0; j < 2; j++)
            cases[j] = sends ? pro_channel_send(all->channels[j], &item)
                             : pro_channel_recv(all->channels[!j], &item);
        CHECK_OK(pro_await(pro_select(cases, 2)));
    }
    return (pro_result){0};
}

TEST(shared_channel, selects_on_two_threads_always_meet) {
    pro_group *group = group_of_size(2);
    traffic *all = test_alloc(sizeof *all);
    all->channels[0] = shared_channel(loop, 0);
    all->channels[1] = shared_channel(loop, 0);
    pro_request both[] = {pro_group_fiber(group, 0, select_all, all, NULL),
                          pro_group_fiber(group, 1, select_all, all, NULL)};
    CHECK_OK(pro_block_on(loop, pro_all(both, NULL, 2)));
}

static pro_result count_under_permit(void *arg) {
    traffic *all = arg;
    unsigned round = 0;
    for (;;) {
        pro_result permit = hurried(pro_semaphore_acquire(all->semaphore), &round);
        if (pro_fiber_cancelled()) {
            pro_result_release(&permit);
            return (pro_result){0};
        }
        if (permit.error)
            continue;
        int before = all->guarded;
        pro_yield();
        all->guarded = before + 1;
        all->senders_done++;
        pro_result_release(&permit);
    }
}

TEST(shared_semaphore, excludes_other_threads_until_their_loops_are_stopped) {
    pro_group *group = group_of_size(LOOPS);
    traffic *all = test_alloc(sizeof *all);
    CHECK_OK(pro_semaphore_create_shared(loop, 1, &all->semaphore));
    pro_request workers[WORKERS];
    for (size_t i = 0; i < WORKERS; i++)
        workers[i] = pro_group_fiber(group, i % LOOPS, count_under_permit, all, NULL);
    probe *working = start(loop, pro_all_settled(workers, NULL, WORKERS));
    SLEEP_UNTIL(loop, all->senders_done >= 2000);
    pro_group_stop(group);
    CHECK_OK(finish(working));
    CHECK_EQ(all->guarded, all->senders_done);
    CHECK_EQ(pro_semaphore_available(all->semaphore), 1);
    CHECK_EQ(pro_semaphore_waiting(all->semaphore), 0);
    pro_semaphore_destroy(all->semaphore);
}
