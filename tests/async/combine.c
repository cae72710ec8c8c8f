#include "support/async.h"

TEST(combine, all_fills_every_slot) {
    test_pair pair = tcp_pair(loop);
    char text[5];
    pro_request members[] = {pro_read_exactly(pair.near, text, 5), pro_write(pair.far, "hello", 5)};
    pro_result slots[2];
    CHECK_BYTES(pro_block_on(loop, pro_all(members, slots, 2)), 10);
    CHECK_BYTES(slots[0], 5);
    CHECK_MEMORY(text, "hello", 5);
}

TEST(combine, all_fails_fast_and_names_the_member) {
    pro_request members[] = {pro_never(), pro_fail(PRO_EIO)};
    pro_result slots[2];
    pro_result result = pro_block_on(loop, pro_all(members, slots, 2));
    CHECK_ERROR(result, PRO_EIO);
    CHECK_EQ(result.number, 1);
    CHECK_ERROR(slots[0], PRO_ECANCELED);
}

TEST(combine, all_settled_outlasts_a_failure) {
    pro_request members[] = {pro_fail(PRO_EIO), pro_sleep(PRO_MILLISECOND)};
    pro_result slots[2];
    CHECK_OK(pro_block_on(loop, pro_all_settled(members, slots, 2)));
    CHECK_ERROR(slots[0], PRO_EIO);
    CHECK_OK(slots[1]);
}

TEST(combine, any_wants_a_success_and_race_does_not) {
    pro_request members[] = {pro_fail(PRO_EIO), pro_sleep(PRO_MILLISECOND), pro_never()};
    pro_result slots[3];
    pro_result result = pro_block_on(loop, pro_any(members, slots, 3));
    CHECK_OK(result);
    CHECK_EQ(result.number, 1);
    CHECK_ERROR(pro_block_on(loop, pro_race(members, slots, 3)), PRO_EIO);
    members[1] = pro_fail(PRO_EPIPE);
    CHECK_ERROR(pro_block_on(loop, pro_any(members, slots, 2)), PRO_EIO);
}

TEST(combine, without_slots_the_winner_is_delivered_and_the_loser_released) {
    int winner = 0;
    int loser = 0;
    pro_request members[] = {pro_future_consume(pro_future_ready(loop, counted_value(&winner))),
                             pro_future_consume(pro_future_ready(loop, counted_value(&loser)))};
    pro_result result = pro_block_on(loop, pro_race(members, NULL, 2));
    CHECK(result.pointer == &winner);
    CHECK_EQ(winner, 0);
    CHECK_EQ(loser, 1);
}

TEST(combine, a_read_that_loses_a_race_loses_no_byte) {
    test_pair pair = tcp_pair(loop);
    for (char sent = 0; sent < 100; sent++) {
        char got = -1;
        CHECK_OK(pro_block_on(loop, pro_write(pair.far, &sent, 1)));
        pro_request members[] = {pro_nop(), pro_read(pair.near, &got, 1)};
        pro_result slots[2];
        CHECK_OK(pro_block_on(loop, pro_race(members, slots, 2)));
        if (!slots[1].bytes)
            CHECK_BYTES(pro_block_on(loop, members[1]), 1);
        CHECK_EQ(got, sent);
    }
}

TEST(combine, a_sequence_stops_at_a_failure) {
    test_pair pair = unix_pair(loop);
    pro_request members[] = {pro_write(pair.far, "a", 1), pro_fail(PRO_EIO),
                             pro_write(pair.far, "b", 1)};
    CHECK_ERROR(pro_block_on(loop, pro_sequence(members, NULL, 3)), PRO_EIO);
    send_text(pair.far, "c");
    expect_text(pair.near, "ac");
}

TEST(combine, a_late_member_has_its_arguments_copied) {
    char path[] = "/";
    pro_file_info info;
    pro_request members[] = {pro_sleep(PRO_MILLISECOND), pro_stat(path, &info)};
    probe *both = start(loop, pro_sequence(members, NULL, 2));
    path[0] = '?';
    memset(members, 0, sizeof members);
    CHECK_OK(finish(both));
}

TEST(combine, a_limit_bounds_the_running_members) {
    enum {
        COUNT = 1000
    };
    pro_semaphore *gate;
    CHECK_OK(pro_semaphore_create(loop, 0, &gate));
    pro_request *members = test_alloc(COUNT * sizeof *members);
    for (size_t i = 0; i < COUNT; i++)
        members[i] = pro_semaphore_acquire(gate);
    probe *all = start(loop, pro_limit(pro_all(members, NULL, COUNT), 7));
    for (size_t left = COUNT; left; left--) {
        settle(loop);
        CHECK_EQ(pro_semaphore_waiting(gate), left < 7 ? left : 7);
        CHECK_OK(pro_semaphore_add(gate, 1));
    }
    CHECK_OK(finish(all));
    pro_semaphore_destroy(gate);
}

TEST(combine, a_deadline_reaches_nested_and_unstarted_members) {
    pro_request inner[] = {pro_never(), pro_nop()};
    pro_result slots[2];
    pro_request outer[] = {pro_sequence(inner, slots, 2)};
    for (pro_time timeout = -1; timeout < 2 * PRO_MILLISECOND; timeout += PRO_MILLISECOND) {
        CHECK_ERROR(pro_block_on(loop, pro_timeout(pro_all_settled(outer, NULL, 1), timeout)),
                    PRO_ETIMEDOUT);
        CHECK_ERROR(slots[0], PRO_ETIMEDOUT);
        CHECK_ERROR(slots[1], PRO_ETIMEDOUT);
    }
}

TEST(combine, misuse_is_refused) {
    pro_request repeating[] = {pro_interval(PRO_SECOND)};
    pro_result slot;
    CHECK_OK(pro_block_on(loop, pro_all(NULL, NULL, 0)));
    CHECK_ERROR(pro_block_on(loop, pro_race(NULL, NULL, 0)), PRO_EINVAL);
    CHECK_ERROR(pro_block_on(loop, pro_all(repeating, &slot, 1)), PRO_EINVAL);
    CHECK_ERROR(slot, PRO_EINVAL);
    CHECK_ERROR(pro_block_on(loop, pro_limit(pro_nop(), 1)), PRO_EINVAL);
}
