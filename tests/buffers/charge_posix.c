/* What a buffer is charged, and each step that docs/buffers.md lists for a pool that fills. */
#include "support/pressure.h"

static pro_loop *default_loop(void) {
    need_small_pages();
    return test_loop_without_allocator(NULL);
}

/* A pair whose `near` has `size` bytes of the pattern waiting. */
static test_pair loaded_pair(pro_loop *loop, size_t size) {
    test_pair pair = unix_pair(loop);
    CHECK_OK(pro_socket_set(pair.far, PRO_SOCKET_SEND_BUFFER_SIZE, 200 << 10));
    if (push(pair.far, test_pattern(size), size) != size)
        SKIP("a socket here cannot hold that much");
    return pair;
}

/* Starts a receive, and checks that it leaves its input in the kernel. */
static probe *start_refused(pro_handle *handle) {
    pro_loop *loop = pro_handle_loop(handle);
    probe *waiting = start(loop, pro_recv(handle));
    while (!waiting->finals && strcmp(pro_op_describe(&waiting->op).state, "no buffer") != 0)
        CHECK_OK(pro_loop_run_once(loop, PRO_MILLISECOND));
    CHECK_EQ(waiting->finals, 0);
    char byte;
    CHECK_EQ(recv((int)pro_handle_fd(handle), &byte, 1, MSG_PEEK | MSG_DONTWAIT), 1);
    return waiting;
}

static void expect_served(probe *waiting) {
    AWAIT(waiting->loop, waiting->finals);
    CHECK_OK(waiting->result);
    pro_result_release(&waiting->result);
}

BARE_TEST(charge, is_the_pages_that_were_received) {
    pro_loop *loop = default_loop();
    for (size_t size = 1; size < 100 * KIB; size *= 9) {
        pro_buffer *buffer = receive(loaded_pair(loop, size).near);
        CHECK_EQ(buffer->size, size);
        CHECK_EQ(buffer->capacity, 128 * KIB);
        CHECK_GE(bytes_lent(loop), size);
        CHECK_LE(bytes_lent(loop), size == 1 ? 4 * KIB : size + 8 * KIB);
        pro_buffer_release(buffer);
        CHECK_EQ(bytes_lent(loop), 0);
    }
}

POOL_TEST(charge, is_in_full_for_a_taken_buffer) {
    pro_loop *loop = make_loop(NULL);
    pro_buffer *buffer = pro_buffer_take(loop);
    CHECK_EQ(buffer->capacity, 128 * KIB);
    CHECK_EQ(bytes_lent(loop), 128 * KIB);
    pro_buffer_release(buffer);
}

POOL_TEST(charge, covers_what_is_appended_even_in_a_nearly_full_pool) {
    pro_loop *loop = make_loop(&(pro_loop_options){.buffer_pool_bytes = 4 * MIB});
    fill_pool(loop, 14);
    size_t before = bytes_lent(loop);
    test_pair pair = loaded_pair(loop, 10);
    pro_buffer *buffer = receive(pair.near);
    size_t size = buffer->capacity;
    CHECK_GE(size, 16 * KIB);
    char *whole = test_pattern(size);
    memcpy(buffer->data + 10, whole + 10, size - 10);
    buffer->size = size;
    start(loop, pro_send(pair.near, buffer));
    CHECK_EQ(bytes_lent(loop) - before, size);
    char *got = test_alloc(size);
    CHECK_BYTES(pro_block_on(loop, pro_read_exactly(pair.far, got, size)), size);
    CHECK_MEMORY(got, whole, size);
    AWAIT(loop, bytes_lent(loop) == before);
}

static void expect_whole_message(pro_loop *loop, int type) {
    int fds[2];
    if (socketpair(AF_UNIX, type, 0, fds) != 0)
        SKIP("this system lacks that type of local socket");
    test_pair pair = {adopt(loop, fds[0], PRO_ADOPT_OWN), adopt(loop, fds[1], PRO_ADOPT_OWN)};
    CHECK_OK(pro_socket_set(pair.far, PRO_SOCKET_SEND_BUFFER_SIZE, 200 << 10));
    CHECK_OK(pro_socket_set(pair.near, PRO_SOCKET_RECEIVE_BUFFER_SIZE, 200 << 10));
    char *message = test_pattern(64 * KIB);
    for (int round = 0; round < 8; round++) { /* until the socket counts as busy */
        probe *receiving = start(loop, pro_recv(pair.near));
        settle(loop);
        CHECK_EQ(push(pair.far, message, 64 * KIB), 64 * KIB);
        CHECK_EQ(push(pair.far, message, 5), 5);
        CHECK_BYTES(finish(receiving), 64 * KIB);
        CHECK_MEMORY(receiving->result.buffer->data, message, 64 * KIB);
        pro_result_release(&receiving->result);
        pro_buffer *second = receive(pair.near);
        CHECK_EQ(second->size, 5);
        pro_buffer_release(second);
    }
}

POOL_TEST(filling, never_cuts_a_datagram_or_a_record) {
    pro_loop *loop = make_loop(NULL);
    fill_pool(loop, 7);
    expect_whole_message(loop, SOCK_DGRAM);
    expect_whole_message(loop, SOCK_SEQPACKET);
}

BARE_TEST(filling, halves_reads_with_each_sixteenth) {
    pro_loop *loop = default_loop();
    static const size_t most[] = {128, 128, 64, 32, 16, 8, 4, 4};
    for (size_t sixteenths = 0; sixteenths < COUNT_OF(most); sixteenths++) {
        fill_pool(loop, sixteenths);
        size_t before = bytes_lent(loop);
        pro_buffer *buffer = receive(loaded_pair(loop, 128 * KIB).near);
        CHECK_LE(buffer->size, most[sixteenths] * KIB);
        CHECK_GE(buffer->size, most[sixteenths] * KIB - 2 * KIB);
        CHECK_EQ(buffer->capacity, 128 * KIB);
        CHECK_EQ(bytes_lent(loop) - before, most[sixteenths] * KIB);
        pro_buffer_release(buffer);
    }
}

BARE_TEST(filling, shrinks_an_allocators_buffers_to_16_kib) {
    pro_loop *loop = test_loop(&(pro_loop_options){.buffer_pool_bytes = 128 * MIB});
    static const size_t capacities[] = {64, 64, 32, 16, 16};
    for (size_t sixteenths = 0; sixteenths < COUNT_OF(capacities); sixteenths++) {
        fill_pool(loop, sixteenths);
        size_t before = bytes_lent(loop);
        pro_buffer *buffer = receive(loaded_pair(loop, 1).near);
        CHECK_EQ(buffer->capacity, capacities[sixteenths] * KIB);
        CHECK_EQ(bytes_lent(loop) - before, buffer->capacity);
        pro_buffer_release(buffer);
    }
}

static void release_buffer(void *buffer) {
    pro_buffer_release(buffer);
}

/* Receives `count` single bytes and holds them. Returns the last, which the caller releases. */
static pro_buffer *hold_bytes(test_pair pair, size_t count) {
    for (;;) {
        CHECK_EQ(push(pair.far, "x", 1), 1);
        pro_buffer *buffer = receive(pair.near);
        if (!--count)
            return buffer;
        test_cleanup(release_buffer, buffer);
    }
}

static void expect_share(pro_loop *loop, size_t count) {
    test_pair pair = unix_pair(loop);
    pro_buffer *last = hold_bytes(pair, count);
    CHECK_EQ(push(pair.far, "x", 1), 1);
    probe *waiting = start_refused(pair.near);
    pro_buffer_release(last);
    expect_served(waiting);
}

BARE_TEST(filling, lets_a_handle_hold_a_64th_of_the_pool) {
    expect_share(default_loop(), 4 * MIB / (4 * KIB));
}

POOL_TEST(filling, past_an_eighth_stops_a_handle_whose_send_waits) {
    pro_loop *loop = make_loop(&(pro_loop_options){.buffer_pool_bytes = 8 * MIB});
    test_pair pair = unix_pair(loop);
    fill_send_buffer(pair.near);
    probe *sending = start(loop, pro_send(pair.near, hold_bytes(pair, 1)));
    fill_pool(loop, 1);
    pro_buffer_release(hold_bytes(pair, 1));
    fill_pool(loop, 2);
    CHECK_EQ(push(pair.far, "x", 1), 1);
    probe *waiting = start_refused(pair.near);
    unfill_pool(8);
    expect_served(waiting);

    fill_pool(loop, 2);
    CHECK_EQ(push(pair.far, "x", 1), 1);
    waiting = start_refused(pair.near);
    start(loop, pro_recv_each(pair.far));
    CHECK_BYTES(finish(sending), 1);
    expect_served(waiting);
}

POOL_TEST(filling, past_half_keeps_relays_out_of_the_pool) {
    for (size_t sixteenths = 7; sixteenths <= 8; sixteenths++) {
        pro_loop *loop = make_loop(&(pro_loop_options){.buffer_pool_bytes = 4 * MIB});
        fill_pool(loop, sixteenths);
        size_t before = bytes_lent(loop);
        test_pair in = loaded_pair(loop, 100);
        test_pair out = unix_pair(loop);
        fill_send_buffer(out.near);
        start(loop, pro_forward(in.near, out.near));
        char byte;
        while (recv((int)pro_handle_fd(in.near), &byte, 1, MSG_PEEK | MSG_DONTWAIT) == 1)
            settle(loop);
        run_until_quiet(loop);
        CHECK_EQ(bytes_lent(loop) > before, sixteenths < 8);
    }
}

POOL_TEST(filling, past_three_quarters_gives_no_second_buffer) {
    pro_loop *loop = make_loop(&(pro_loop_options){.buffer_pool_bytes = 8 * MIB});
    test_pair pair = unix_pair(loop);
    fill_pool(loop, 11);
    pro_buffer *first = hold_bytes(pair, 1);
    pro_buffer_release(hold_bytes(pair, 1));
    fill_pool(loop, 12);
    CHECK_EQ(push(pair.far, "x", 1), 1);
    probe *waiting = start_refused(pair.near);
    pro_buffer_release(hold_bytes(unix_pair(loop), 1));
    pro_buffer_release(first);
    expect_served(waiting);
}

POOL_TEST(filling, when_full_serves_receives_in_order_of_arrival) {
    pro_loop *loop = make_loop(&(pro_loop_options){.buffer_pool_bytes = 1 * MIB});
    fill_pool(loop, 16);
    CHECK(!pro_buffer_take(loop));
    probe *waiting[6];
    for (size_t i = 0; i < COUNT_OF(waiting); i++)
        waiting[i] = start_refused(loaded_pair(loop, 8 * KIB).near);
    CHECK_EQ(pro_loop_get_stats(loop).receivers_starved, COUNT_OF(waiting));
    unfill_pool(1);
    for (size_t i = 0; i < COUNT_OF(waiting); i++) {
        expect_served(waiting[i]);
        CHECK(i == 0 || waiting[i]->order > waiting[i - 1]->order);
    }
}

POOL_TEST(options, buffer_size_keeps_whole_buffers_however_full_the_pool) {
    pro_loop *loop =
        make_loop(&(pro_loop_options){.buffer_size = 64 * KIB, .buffer_pool_bytes = 4 * MIB});
    fill_pool(loop, 14);
    size_t before = bytes_lent(loop);
    pro_buffer *large = receive(loaded_pair(loop, 100 * KIB).near);
    CHECK_EQ(large->size, 64 * KIB);
    pro_buffer *small = receive(loaded_pair(loop, 1).near);
    CHECK_EQ(small->capacity, 64 * KIB);
    CHECK_EQ(bytes_lent(loop) - before, 128 * KIB);
    pro_buffer_release(large);
    pro_buffer_release(small);
    expect_share(loop, 2);
}

POOL_TEST(options, buffers_per_handle_is_exact_however_full_the_pool) {
    pro_loop *loop =
        make_loop(&(pro_loop_options){.buffers_per_handle = 5, .buffer_pool_bytes = 4 * MIB});
    expect_share(loop, 5);
    fill_pool(loop, 14);
    expect_share(loop, 5);
}
