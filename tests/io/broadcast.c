#include "support/common.h"
#include "support/group.h"

static void destroy_topic(void *topic) {
    pro_topic_destroy(topic);
}

static pro_topic *new_topic(pro_loop *loop) {
    pro_topic *topic;
    CHECK_OK(pro_topic_create(loop, &topic));
    test_cleanup(destroy_topic, topic);
    return topic;
}

static pro_payload *message(pro_loop *loop, const char *text) {
    pro_payload *payload;
    CHECK_OK(pro_payload_copy(loop, text, strlen(text), &payload));
    return payload;
}

static int try_publish(pro_topic *topic, pro_payload *consumed) {
    int error = pro_try_publish(topic, consumed);
    pro_payload_release(consumed);
    return error;
}

/* An odd size, so that a full socket stops in the middle of one. */
typedef struct record {
    uint32_t words[2501];
} record;

static pro_payload *numbered(pro_loop *loop, uint32_t number) {
    record made;
    for (size_t i = 0; i < COUNT_OF(made.words); i++)
        made.words[i] = number;
    pro_payload *payload;
    CHECK_OK(pro_payload_copy(loop, &made, sizeof made, &payload));
    return payload;
}

static uint32_t read_numbered(pro_handle *socket) {
    record got;
    CHECK_OK(pro_block_on(pro_handle_loop(socket), pro_read_exactly(socket, &got, sizeof got)));
    CHECK_MEMORY(got.words, got.words + 1, sizeof got - sizeof got.words[0]);
    return got.words[0];
}

TEST(broadcast, a_subscriber_gets_what_is_published_between_its_start_and_the_close) {
    pro_topic *topic = new_topic(loop);
    test_pair early = tcp_pair(loop), late = tcp_pair(loop);
    CHECK_OK(try_publish(topic, message(loop, "unheard ")));
    probe *first = start(loop, pro_subscribe(topic, early.near, NULL));
    CHECK_OK(try_publish(topic, message(loop, "one ")));
    probe *second = start(loop, pro_subscribe(topic, late.near, NULL));
    CHECK_OK(try_publish(topic, message(loop, "")));
    CHECK_OK(try_publish(topic, message(loop, "two ")));
    CHECK_EQ(pro_topic_get_stats(topic).subscribers, 2);
    pro_topic_close(topic);
    CHECK_ERROR(try_publish(topic, message(loop, "three ")), PRO_ECLOSED);
    CHECK_GIVES(loop, pro_publish(topic, message(loop, "three ")), PRO_ECLOSED);
    CHECK_BYTES(finish(first), 8);
    CHECK_BYTES(finish(second), 4);
    CHECK_GIVES(loop, pro_subscribe(topic, late.near, NULL), PRO_ECLOSED);
    expect_text(early.far, "one two ");
    expect_text(late.far, "two ");
    CHECK_EQ(pro_topic_get_stats(topic).published, 4);
    CHECK_EQ(pro_topic_get_stats(topic).subscribers, 0);
}

enum {
    RECORDS = 400
};

/* Publishes far more than a stalled subscriber can hold, to it and to one that keeps up. */
static probe *outrun(pro_topic *topic, pro_handle *stalled, pro_subscribe_options options) {
    pro_loop *loop = pro_handle_loop(stalled);
    test_pair healthy = tcp_pair(loop);
    probe *slow = start(loop, pro_subscribe(topic, stalled, &options));
    probe *fast = start(loop, pro_subscribe(topic, healthy.near, &options));
    uint64_t before = memory_in_use();
    for (uint32_t i = 0; i < RECORDS; i++) {
        CHECK_OK(pro_block_on(loop, pro_publish(topic, numbered(loop, i))));
        CHECK_EQ(read_numbered(healthy.far), i);
        CHECK_LE(memory_in_use(), before + 40 * sizeof(record));
    }
    pro_topic_close(topic);
    CHECK_BYTES(finish(fast), RECORDS * sizeof(record));
    return slow;
}

TEST(broadcast, a_slow_subscriber_loses_its_connection_and_delays_nobody) {
    pro_topic *topic = new_topic(loop);
    test_pair stalled = narrow_pair(loop);
    probe *slow = outrun(topic, stalled.near, (pro_subscribe_options){.message_limit = 8});
    CHECK_ERROR(finish(slow), PRO_EFULL);
    CHECK_EQ(pro_topic_get_stats(topic).disconnected, 1);
    SKIP_UNDER_WINE("turns a reset into an end of stream");
    pro_result rest = pro_block_on(loop, pro_read_to_end(stalled.far, 0));
    CHECK_ERROR(rest, PRO_ECONNRESET);
    pro_result_release(&rest);
}

TEST(broadcast, a_slow_subscriber_loses_whole_messages_and_gets_the_latest) {
    pro_topic *topic = new_topic(loop);
    test_pair stalled = narrow_pair(loop);
    probe *slow = outrun(topic, stalled.near,
                         (pro_subscribe_options){.byte_limit = 8 * sizeof(record),
                                                 .when_slow = PRO_SLOW_DROP_OLDEST});
    int64_t received = 0, in_a_row = 0;
    for (int64_t last = -1; last != RECORDS - 1; received++) {
        int64_t next = read_numbered(stalled.far);
        CHECK_GE(next, last + 1);
        in_a_row = next == last + 1 ? in_a_row + 1 : 1;
        last = next;
    }
    /* TCP's timers can let the last write start late, just ahead of the backlog. */
    CHECK_GE(in_a_row, 8);
    CHECK_LE(received, RECORDS - 1);
    CHECK_BYTES(finish(slow), (uint64_t)received * sizeof(record));
    CHECK_EQ(slow->result.number, RECORDS - received);
    CHECK_EQ(pro_topic_get_stats(topic).dropped, RECORDS - received);
}

TEST(broadcast, a_subscriber_that_cannot_move_keeps_exactly_its_limit) {
    pro_topic *topic = new_topic(loop);
    test_pair pair = narrow_pair(loop);
    const char *earlier = test_pattern(STALL_SIZE);
    probe *blocking = stalled_write(pair, earlier);
    probe *slow = outrun(topic, pair.far,
                         (pro_subscribe_options){.byte_limit = 8 * sizeof(record),
                                                 .when_slow = PRO_SLOW_DROP_OLDEST});
    expect_bytes(pair.near, earlier, STALL_SIZE);
    CHECK_BYTES(finish(blocking), STALL_SIZE);
    CHECK_EQ(read_numbered(pair.near), 0); /* its write was in flight */
    for (uint32_t i = RECORDS - 8; i < RECORDS; i++)
        CHECK_EQ(read_numbered(pair.near), i);
    CHECK_BYTES(finish(slow), 9 * sizeof(record));
}

TEST(broadcast, a_cancel_keeps_the_connection_unless_it_splits_a_message) {
    pro_topic *topic = new_topic(loop);
    test_pair pair = narrow_pair(loop);
    probe *subscribed = start(loop, pro_subscribe(topic, pair.near, NULL));
    CHECK_OK(try_publish(topic, message(loop, "news ")));
    expect_text(pair.far, "news ");
    send_text(pair.near, "own ");
    pro_cancel(&subscribed->op);
    CHECK_ERROR(finish(subscribed), PRO_ECANCELED);
    send_text(pair.near, "words");
    expect_text(pair.far, "own words");

    pro_payload *large;
    CHECK_OK(pro_payload_wrap(loop, test_pattern(STALL_SIZE), STALL_SIZE, NULL, NULL, &large));
    restart(subscribed, pro_subscribe(topic, pair.near, &(pro_subscribe_options){.byte_limit = 1}));
    CHECK_OK(try_publish(topic, large));
    CHECK_BYTES(pro_block_on(loop, pro_read(pair.far, &(char){0}, 1)), 1);
    pro_set_deadline(&subscribed->op, pro_now());
    CHECK_ERROR(finish(subscribed), PRO_ETIMEDOUT);
    CHECK_GIVES(loop, pro_write(pair.near, "x", 1), PRO_ECLOSED);
}

TEST(broadcast, closing_the_handle_or_the_loop_inside_a_message_resets_the_connection) {
    SKIP_UNDER_WINE("turns a reset into an end of stream");
    pro_topic *topic = new_topic(loop);
    pro_handle *listener = tcp_listener(loop);
    CHECK_OK(pro_socket_set(listener, PRO_SOCKET_RECEIVE_BUFFER_SIZE, 16 * KIB));
    for (int destroys = 0; destroys < 2; destroys++) {
        pro_loop *sender = test_loop(NULL);
        pro_handle *near = connect_to(sender, listener);
        pro_handle *far = open_handle(loop, pro_accept(listener));
        CHECK_OK(pro_socket_set(near, PRO_SOCKET_SEND_BUFFER_SIZE, 16 * KIB));
        probe *subscribed = start(sender, pro_subscribe(topic, near, NULL));
        pro_payload *large;
        CHECK_OK(pro_payload_wrap(loop, test_pattern(STALL_SIZE), STALL_SIZE, NULL, NULL, &large));
        CHECK_OK(try_publish(topic, large));
        probe *first_byte = start(loop, pro_read(far, test_alloc(1), 1));
        while (!first_byte->finals) {
            CHECK_OK(pro_loop_run_once(sender, 0));
            CHECK_OK(pro_loop_run_once(loop, MS));
        }
        CHECK_OK(destroys ? pro_loop_destroy(sender) : pro_block_on(sender, pro_close(near)).error);
        CHECK_ERROR(subscribed->result, PRO_ECANCELED);
        pro_result rest = pro_block_on(loop, pro_read_to_end(far, 0));
        CHECK_ERROR(rest, PRO_ECONNRESET);
        pro_result_release(&rest);
    }
}

TEST(broadcast, a_subscription_ends_with_its_handle_or_its_peer) {
    pro_topic *topic = new_topic(loop);
    test_pair closed = unix_pair(loop), deserted = unix_pair(loop);
    probe *first = start(loop, pro_subscribe(topic, closed.near, NULL));
    /* Publishing can outrun the kernel's polling thread, which must not end it as too slow. */
    pro_subscribe_options patient = {.when_slow = PRO_SLOW_DROP_OLDEST};
    probe *second = start(loop, pro_subscribe(topic, deserted.near, &patient));
    CHECK_OK(pro_block_on(loop, pro_close(closed.near)));
    CHECK_ERROR(first->result, PRO_ECANCELED);
    CHECK_OK(pro_block_on(loop, pro_close(deserted.far)));
    while (!second->finals)
        CHECK_OK(pro_block_on(loop, pro_publish(topic, message(loop, "anyone?"))));
    if (second->result.error != PRO_ECONNRESET)
        CHECK_ERROR(second->result, PRO_EPIPE);
}

TEST(broadcast, each_message_is_one_datagram) {
    pro_topic *topic = new_topic(loop);
    pro_handle *receiver = udp_socket(loop);
    pro_address address = address_of(receiver);
    pro_handle *sender =
        open_handle(loop, pro_connect_to(&address, &(pro_socket_options){.datagram = true}));
    start(loop, pro_subscribe(topic, sender, NULL));
    CHECK_OK(try_publish(topic, message(loop, "a")));
    CHECK_OK(try_publish(topic, message(loop, "bc")));
    char text[8];
    CHECK_BYTES(pro_block_on(loop, pro_read(receiver, text, sizeof text)), 1);
    CHECK_BYTES(pro_block_on(loop, pro_read(receiver, text, sizeof text)), 2);
}

TEST(broadcast, publishers_wait_in_order_for_a_loop_that_is_behind) {
    pro_topic *topic = new_topic(loop);
    pro_loop *behind = test_loop(NULL);
    test_pair pair = tcp_pair(behind);
    probe *subscribed = start(behind, pro_subscribe(topic, pair.near, NULL));
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 32; i++)
            CHECK_OK(try_publish(topic, message(loop, ".")));
        CHECK_ERROR(try_publish(topic, message(loop, "?")), PRO_EFULL);
        probe *first = start(loop, pro_publish(topic, message(loop, "a")));
        CHECK_GIVES(loop, pro_timeout(pro_publish(topic, message(loop, "?")), MS), PRO_ETIMEDOUT);
        probe *second = start(loop, pro_publish(topic, message(loop, "b")));
        if (round == 0)
            expect_text(pair.far, "................................ab");
        else
            CHECK_OK(pro_loop_destroy(behind));
        CHECK_OK(finish(first));
        CHECK_OK(finish(second));
    }
    CHECK_ERROR(subscribed->result, PRO_ECANCELED);
}

TEST(broadcast, a_message_that_was_refused_can_still_be_published) {
    pro_topic *topic = new_topic(loop);
    test_pair pair = tcp_pair(loop);
    probe *subscribed = start(loop, pro_subscribe(topic, pair.near, NULL));
    unsigned releases = 0, accepted = 0;
    pro_payload *dot;
    CHECK_OK(pro_payload_wrap(loop, ".", 1, count_call, &releases, &dot));
    while (!pro_try_publish(topic, dot))
        accepted++;
    CHECK_OK(pro_block_on(loop, pro_publish(topic, dot)));
    pro_topic_close(topic);
    CHECK_BYTES(finish(subscribed), accepted + 1);
    CHECK_EQ(releases, 1);
}

TEST(broadcast, bad_arguments_are_refused_and_release_the_message) {
    pro_topic *topic = new_topic(loop);
    test_pair pair = tcp_pair(loop);
    CHECK_ERROR(pro_topic_create(loop, NULL), PRO_EINVAL);
    CHECK_ERROR(try_publish(NULL, message(loop, "x")), PRO_EINVAL);
    CHECK_ERROR(pro_try_publish(topic, NULL), PRO_EINVAL);
    CHECK_GIVES(loop, pro_publish(NULL, message(loop, "x")), PRO_EINVAL);
    CHECK_GIVES(loop, pro_publish(topic, NULL), PRO_EINVAL);
    pro_request_discard(pro_publish(topic, message(loop, "x")));
    CHECK_GIVES(loop, pro_subscribe(NULL, pair.near, NULL), PRO_EINVAL);
    CHECK_GIVES(loop, pro_subscribe(topic, NULL, NULL), PRO_EINVAL);
    pro_subscribe_options unknown = {.when_slow = (pro_slow_policy)2};
    CHECK_GIVES(loop, pro_subscribe(topic, pair.near, &unknown), PRO_EINVAL);
}

BARE_TEST(broadcast, without_memory_a_subscription_fails_and_skips_nothing) {
    bool refused = true;
    for (uint64_t allowed = 0; refused; allowed++) {
        pro_loop *loop = test_loop(NULL);
        pro_topic *topic = new_topic(loop);
        test_pair pair = unix_pair(loop);
        pro_payload *digit = message(loop, "1");
        memory_fail_after(allowed);
        probe *subscribed = start(loop, pro_subscribe(topic, pair.near, NULL));
        for (int i = 0; i < 5; i++)
            CHECK_OK(pro_try_publish(topic, digit));
        pro_topic_close(topic);
        pro_result result = finish(subscribed);
        refused = memory_restore();
        CHECK(result.error ? result.error == PRO_ENOMEM : result.bytes == 5);
        CHECK(allowed || result.error);
        pro_payload_release(digit);
        CHECK_OK(pro_loop_destroy(loop));
    }
}

/* A layer stands in for each socket, so that no limit on descriptors applies. */

typedef struct audience {
    const char *data;
    size_t writes;
} audience;

static pro_result read_nothing(void *state, const pro_iovec *pieces, size_t count) {
    (void)state, (void)pieces, (void)count;
    return pro_result_of_error(PRO_EAGAIN);
}

static pro_result count_write(void *state, const pro_iovec *pieces, size_t count) {
    audience *all = state;
    CHECK(count == 1 && pieces[0].data == all->data);
    all->writes++;
    return (pro_result){.bytes = pieces[0].size};
}

TEST(broadcast, ten_thousand_subscribers_share_one_copy_and_the_loop) {
    enum {
        SUBSCRIBERS = 10000
    };
    static const pro_layer sink = {.read = read_nothing, .write = count_write};
    pro_topic *topic = new_topic(loop);
    pro_handle *below = unix_pair(loop).near;
    audience all = {.data = test_alloc(MIB)};
    pro_op *ops = test_alloc(SUBSCRIBERS * sizeof *ops);
    for (size_t i = 0; i < SUBSCRIBERS; i++) {
        pro_handle *handle;
        CHECK_OK(pro_layer_push(below, &sink, &all, &handle));
        CHECK_OK(pro_submit(loop, &ops[i], pro_subscribe(topic, keep(handle), NULL), NULL, NULL));
    }
    unsigned releases = 0;
    pro_payload *payload;
    CHECK_OK(pro_payload_wrap(loop, all.data, MIB, count_call, &releases, &payload));
    uint64_t before = memory_in_use();
    CHECK_OK(try_publish(topic, payload));
    CHECK_OK(pro_loop_run_once(loop, 0));
    CHECK(all.writes > 0 && all.writes < SUBSCRIBERS);
    RUN_UNTIL(loop, releases);
    CHECK_EQ(all.writes, SUBSCRIBERS);
    CHECK_LE(memory_in_use(), before + KIB);
}

/* Threads */

enum {
    LOOPS = 3,
    MESSAGES_EACH = 400
};

typedef struct meeting {
    pro_topic *topic;
    atomic_uint publishers;
    atomic_uint listeners;
    uint32_t heard[LOOPS][LOOPS * MESSAGES_EACH];
} meeting;

static pro_result listen_to_all(void *arg) {
    meeting *all = arg;
    pro_handle *near, *far;
    CHECK_OK(pro_socket_pair(pro_fiber_loop(), &near, &far));
    pro_request both[] = {pro_subscribe(all->topic, near, NULL),
                          pro_read_exactly(far, all->heard[all->listeners++], sizeof *all->heard)};
    pro_result result = pro_await(pro_race(both, NULL, 2));
    pro_handle_release(near);
    pro_handle_release(far);
    return result;
}

static pro_result publish_all(void *arg) {
    meeting *all = arg;
    uint32_t first = all->publishers++ * MESSAGES_EACH;
    for (uint32_t number = first; number < first + MESSAGES_EACH; number++) {
        pro_payload *payload;
        CHECK_OK(pro_payload_copy(pro_fiber_loop(), &number, sizeof number, &payload));
        CHECK_OK(pro_await(pro_publish(all->topic, payload)));
    }
    return (pro_result){0};
}

/* Its loop's feed is made and freed again and again, while messages arrive. */
static pro_result come_and_go(void *arg) {
    meeting *all = arg;
    pro_handle *near, *far;
    CHECK_OK(pro_socket_pair(pro_fiber_loop(), &near, &far));
    pro_subscribe_options options = {.when_slow = PRO_SLOW_DROP_OLDEST};
    while (!pro_fiber_cancelled())
        pro_await(pro_timeout(pro_subscribe(all->topic, near, &options), 20 * PRO_MICROSECOND));
    pro_handle_release(near);
    pro_handle_release(far);
    return (pro_result){0};
}

TEST(broadcast, every_thread_sees_the_same_order) {
    pro_group *group = group_of_size(LOOPS + 1);
    meeting *all = test_alloc(sizeof *all);
    all->topic = new_topic(loop);
    pro_request listeners[LOOPS], publishers[LOOPS];
    for (size_t i = 0; i < LOOPS; i++) {
        listeners[i] = pro_group_fiber(group, i, listen_to_all, all, NULL);
        publishers[i] = pro_group_fiber(group, i, publish_all, all, NULL);
    }
    probe *listening = start(loop, pro_all(listeners, NULL, LOOPS));
    SLEEP_UNTIL(loop, pro_topic_get_stats(all->topic).subscribers == LOOPS);
    probe *visitor = start(loop, pro_group_fiber(group, LOOPS, come_and_go, all, NULL));
    CHECK_OK(pro_block_on(loop, pro_all(publishers, NULL, LOOPS)));
    CHECK_OK(finish(listening));
    pro_group_stop(group);
    finish(visitor);

    uint32_t counts[LOOPS] = {0};
    for (size_t i = 0; i < COUNT_OF(all->heard[0]); i++)
        CHECK_EQ(all->heard[0][i] % MESSAGES_EACH, counts[all->heard[0][i] / MESSAGES_EACH]++);
    for (size_t i = 1; i < LOOPS; i++)
        CHECK_MEMORY(all->heard[i], all->heard[0], sizeof all->heard[0]);
}
