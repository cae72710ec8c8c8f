#include "support/async.h"

static void destroy_channel(void *channel) {
    pro_channel_destroy(channel);
}

static pro_channel *channel_of(pro_loop *loop, size_t capacity,
                               const pro_channel_options *options) {
    pro_channel *channel;
    CHECK_OK(pro_channel_create(loop, sizeof(int), capacity, options, &channel));
    test_cleanup(destroy_channel, channel);
    return channel;
}

static void expect_item(pro_loop *loop, pro_channel *channel, int expected) {
    int item = -1;
    CHECK_OK(pro_block_on(loop, pro_channel_recv(channel, &item)));
    CHECK_EQ(item, expected);
}

static const int numbers[] = {0, 1, 2, 3, 4};

TEST(channel, senders_wait_in_order_and_a_cancelled_one_sends_nothing) {
    for (size_t capacity = 0; capacity < 3; capacity++) {
        pro_channel *channel = channel_of(loop, capacity, NULL);
        probe *sends[5];
        for (int i = 0; i < 5; i++)
            sends[i] = start(loop, pro_channel_send(channel, &numbers[i]));
        CHECK_EQ(pro_channel_depth(channel), capacity);
        CHECK_ERROR(pro_channel_try_send(channel, numbers), PRO_EFULL);
        pro_cancel(&sends[3]->op);
        for (int i = 0; i < 5; i++) {
            if (i != 3)
                expect_item(loop, channel, i);
            CHECK_ERROR(finish(sends[i]), i == 3 ? PRO_ECANCELED : 0);
        }
    }
}

TEST(channel, a_full_one_can_refuse) {
    pro_channel *channel =
        channel_of(loop, 1, &(pro_channel_options){.when_full = PRO_CHANNEL_REFUSE});
    CHECK_OK(pro_block_on(loop, pro_channel_send(channel, &numbers[1])));
    CHECK_ERROR(pro_block_on(loop, pro_channel_send(channel, &numbers[2])), PRO_EFULL);
    expect_item(loop, channel, 1);
}

static void add_to_sum(void *item, void *sum) {
    *(int *)sum += *(int *)item;
}

TEST(channel, a_full_one_can_drop_the_oldest) {
    int sum = 0;
    pro_channel_options options = {
        .when_full = PRO_CHANNEL_DROP_OLDEST, .drop = add_to_sum, .drop_arg = &sum};
    pro_channel *channel;
    CHECK_ERROR(pro_channel_create(loop, sizeof(int), 0, &options, &channel), PRO_EINVAL);
    CHECK_OK(pro_channel_create(loop, sizeof(int), 2, &options, &channel));
    for (int i = 0; i < 5; i++)
        CHECK_OK(pro_block_on(loop, pro_channel_send(channel, &i)));
    CHECK_EQ(pro_channel_dropped(channel), 3);
    expect_item(loop, channel, 3);
    pro_channel_destroy(channel);
    CHECK_EQ(sum, 0 + 1 + 2 + 4);
}

TEST(channel, closing_fails_senders_and_lets_receivers_drain) {
    pro_channel *channel = channel_of(loop, 1, NULL);
    CHECK_OK(pro_channel_try_send(channel, &numbers[1]));
    probe *waiting = start(loop, pro_channel_send(channel, &numbers[2]));
    pro_channel_close(channel);
    CHECK_ERROR(finish(waiting), PRO_ECLOSED);
    expect_item(loop, channel, 1);
    int item;
    CHECK_ERROR(pro_channel_try_recv(channel, &item), PRO_EOF);
}

TEST(channel, a_select_takes_one_item_when_two_arrive) {
    pro_channel *channels[] = {channel_of(loop, 1, NULL), channel_of(loop, 1, NULL)};
    int item;
    pro_request cases[] = {pro_channel_recv(channels[0], &item),
                           pro_channel_recv(channels[1], &item)};
    for (int round = 0; round < 100; round++) {
        uint32_t first = test_random(2);
        probe *select = start(loop, pro_select(cases, 2));
        CHECK_OK(pro_channel_try_send(channels[first], &round));
        CHECK_OK(pro_channel_try_send(channels[!first], &numbers[4]));
        pro_cancel(&select->op);
        CHECK_EQ(finish(select).number, first);
        CHECK_EQ(item, round);
        expect_item(loop, channels[!first], 4);
    }
}

TEST(channel, a_select_meets_another_but_never_itself) {
    pro_channel *channel = channel_of(loop, 0, NULL);
    int item = 0;
    pro_request cases[] = {pro_channel_send(channel, &numbers[3]),
                           pro_channel_recv(channel, &item)};
    pro_result alone = pro_block_on(loop, pro_timeout(pro_select(cases, 2), PRO_MILLISECOND));
    CHECK_ERROR(alone, PRO_ETIMEDOUT);
    CHECK_EQ(alone.number, -1);
    probe *earlier = start(loop, pro_select(cases, 2));
    CHECK_EQ(pro_block_on(loop, pro_select(cases, 2)).number, 0);
    CHECK_EQ(finish(earlier).number, 1);
    CHECK_EQ(item, 3);
    cases[1] = pro_nop();
    CHECK_ERROR(pro_block_on(loop, pro_select(cases, 2)), PRO_EINVAL);
}
