#include "support/async.h"
#include "support/group.h"

#include <proactor/payload.h>

static pro_payload *counted_payload(pro_loop *loop, const void *data, size_t size, int *releases) {
    pro_payload *payload;
    CHECK_OK(pro_payload_wrap(loop, data, size, count_call, releases, &payload));
    CHECK(payload->data == data);
    return payload;
}

TEST(payload, joins_its_pieces_and_keeps_order_with_other_writes) {
    test_pair pair = tcp_pair(loop);
    char head[] = "two ";
    pro_payload *payload;
    CHECK_OK(
        pro_payload_join(loop, (pro_iovec[]){{head, 4}, {NULL, 0}, {"parts ", 6}}, 3, &payload));
    head[0] = 0;
    start(loop, pro_write(pair.near, "in ", 3));
    probe *first = start(loop, pro_send_payload(pair.near, pro_payload_retain(payload)));
    start(loop, pro_write(pair.near, "and ", 4));
    probe *second = start(loop, pro_send_payload(pair.near, payload));
    expect_text(pair.far, "in two parts and two parts ");
    CHECK_BYTES(finish(first), 10);
    CHECK_BYTES(finish(second), 10);
}

TEST(payload, every_end_of_a_send_drops_one_reference) {
    enum {
        SIZE = 16 << 20
    };
    test_pair pair = unix_pair(loop);
    int releases = 0;
    pro_payload *payload = counted_payload(loop, test_alloc(SIZE), SIZE, &releases);
    pro_request_discard(pro_send_payload(pair.near, pro_payload_retain(payload)));
    CHECK_ERROR(pro_block_on(loop, pro_send_payload(NULL, pro_payload_retain(payload))),
                PRO_EINVAL);
    pro_request late = pro_timeout(pro_send_payload(pair.near, pro_payload_retain(payload)), 0);
    CHECK_ERROR(pro_block_on(loop, late), PRO_ETIMEDOUT);
    start_and_cancel(loop, pro_send_payload(pair.near, pro_payload_retain(payload)));
    probe *stalled = start(loop, pro_send_payload(pair.near, payload));
    settle(loop);
    CHECK_EQ(releases, 0);
    pro_loop_destroy(loop);
    CHECK(stalled->result.error != 0);
    CHECK_EQ(releases, 1);
}

TEST(payload, bad_arguments_and_no_memory_make_nothing) {
    pro_payload *payload = (pro_payload *)loop;
    CHECK_ERROR(pro_payload_copy(loop, NULL, 1, &payload), PRO_EINVAL);
    CHECK(!payload);
    CHECK_ERROR(pro_payload_copy(loop, "x", 1, NULL), PRO_EINVAL);
    CHECK_ERROR(pro_payload_join(loop, NULL, 1, &payload), PRO_EINVAL);
    CHECK_ERROR(pro_payload_join(loop, (pro_iovec[]){{"x", SIZE_MAX}, {"x", 1}}, 2, &payload),
                PRO_EINVAL);
    CHECK_ERROR(pro_payload_copy(loop, "x", SIZE_MAX - 8, &payload), PRO_ENOMEM);
    CHECK_ERROR(pro_payload_wrap(loop, NULL, 1, NULL, NULL, &payload), PRO_EINVAL);
    int releases = 0;
    memory_fail_after(0);
    CHECK_ERROR(pro_payload_wrap(loop, "x", 1, count_call, &releases, &payload), PRO_ENOMEM);
    CHECK(memory_restore());
    CHECK_EQ(releases, 0);

    test_pair pair = tcp_pair(loop);
    CHECK_ERROR(pro_block_on(loop, pro_send_payload(pair.near, NULL)), PRO_EINVAL);
    CHECK_OK(pro_payload_copy(NULL, NULL, 0, &payload));
    CHECK_BYTES(pro_block_on(loop, pro_send_payload(pair.near, payload)), 0);
}

static pro_result send_and_compare(void *arg) {
    pro_payload *payload = arg;
    pro_handle *reader, *writer;
    CHECK_OK(pro_pipe(pro_fiber_loop(), &reader, &writer));
    char received[6];
    pro_request both[] = {pro_send_payload(writer, payload), pro_read_exactly(reader, received, 6)};
    CHECK_OK(pro_await(pro_all(both, NULL, 2)));
    CHECK_MEMORY(received, "shared", 6);
    pro_handle_release(reader);
    pro_handle_release(writer);
    return (pro_result){0};
}

TEST(payload, several_loops_send_the_same_one) {
    pro_group *group = group_of_size(3);
    int releases = 0;
    pro_payload *payload = counted_payload(loop, "shared", 6, &releases);
    pro_request sends[30];
    for (size_t i = 0; i < COUNT_OF(sends); i++)
        sends[i] =
            pro_group_fiber(group, i % 3, send_and_compare, pro_payload_retain(payload), NULL);
    pro_payload_release(payload);
    CHECK_OK(pro_block_on(loop, pro_all(sends, NULL, COUNT_OF(sends))));
    CHECK_EQ(releases, 1);
}
