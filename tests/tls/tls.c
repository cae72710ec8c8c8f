/* How a TLS stream begins and ends. core/layer_stream.c tests the middle. */
#include "support/certificates.h"
#include "support/layers.h"

#include <proactor/extend.h>

/* Each test has a process of its own. */
static pro_tls_config *server, *client;

static void make_configs(void) {
    if (server)
        return;
    pro_tls_identity own = make_identity((certificate_plan){.name = "own", .hosts = "DNS:a.test"});
    server = server_config((pro_tls_options){.identity = own});
    client = client_config((pro_tls_options){.trust_file = own.certificate_file});
}

/* `near` is the server. */
test_pair layered(test_pair below) {
    make_configs();
    return (test_pair){wrap(server, below.near, NULL), wrap(client, below.far, "a.test")};
}

static test_pair shaken(test_pair below) {
    test_pair pair = layered(below);
    pro_request both[] = {pro_tls_handshake(pair.near), pro_tls_handshake(pair.far)};
    CHECK_OK(pro_block_on(pro_handle_loop(pair.near), pro_all(both, NULL, 2)));
    return pair;
}

TEST(tls, reports_an_end_without_a_shutdown_after_the_data_before_it) {
    test_pair below = tcp_pair(loop);
    test_pair pair = shaken(below);
    send_text(pair.far, "some");
    CHECK_OK(pro_block_on(loop, pro_shutdown(below.far)));
    char text[8];
    pro_result result = pro_block_on(loop, pro_read_exactly(pair.near, text, sizeof text));
    CHECK_ERROR(result, PRO_ETRUNCATED);
    CHECK_EQ(result.bytes, 4);
    CHECK_ERROR(pro_block_on(loop, pro_recv(pair.near)), PRO_ETRUNCATED);
    send_text(pair.near, "a reply still works");
    expect_text(pair.far, "a reply still works");
}

TEST(tls, reports_an_end_inside_a_record) {
    test_pair below = tcp_pair(loop);
    test_pair pair = shaken(below);
    CHECK_OK(pro_block_on(loop, pro_write(below.far, "\x17\x03\x03\x00\x40part", 9)));
    CHECK_OK(pro_block_on(loop, pro_shutdown(below.far)));
    CHECK_ERROR(read_a_byte(pair.near), PRO_ETRUNCATED);
}

TEST(tls, fails_for_good_on_a_damaged_record_and_tells_the_peer) {
    test_pair below = tcp_pair(loop);
    test_pair pair = shaken(below);
    char record[5 + 32] = "\x17\x03\x03\x00\x20";
    CHECK_OK(pro_block_on(loop, pro_write(below.far, record, sizeof record)));
    CHECK_ERROR(read_a_byte(pair.near), PRO_ETLS);
    CHECK_CONTAINS(pro_tls_describe(pair.near).failure, "bad record mac");
    CHECK_ERROR(pro_block_on(loop, pro_write(pair.near, "x", 1)), PRO_ETLS);
    CHECK_ERROR(pro_block_on(loop, pro_shutdown(pair.near)), PRO_ETLS);
    pro_handle_close(pair.near);
    CHECK_ERROR(read_a_byte(pair.far), PRO_ETLS);
}

TEST(tls, does_not_end_cleanly_after_a_write_that_was_cut_off) {
    test_pair pair = shaken(narrow_pair(loop));
    start(loop, pro_write(pair.near, test_pattern(STALLING_SIZE), STALLING_SIZE));
    settle(loop);
    CHECK_OK(pro_block_on(loop, pro_close(pair.near)));
    CHECK_ERROR(finish(start(loop, pro_recv_each(pair.far))), PRO_ETRUNCATED);
}

/* The writer never reads what TLS itself sent it: tickets to a client, a shutdown to a server. */
TEST(tls, delivers_all_that_was_written_before_a_close) {
    char *data = test_pattern(STALLING_SIZE);
    for (int from_server = 0; from_server < 2; from_server++) {
        test_pair pair = shaken(narrow_pair(loop));
        pro_handle *writer = from_server ? pair.near : pair.far;
        pro_handle *reader = from_server ? pair.far : pair.near;
        if (from_server)
            CHECK_OK(pro_block_on(loop, pro_shutdown(reader)));
        pro_request steps[] = {pro_write(writer, data, STALLING_SIZE), pro_close(writer)};
        probe *writing = start(loop, pro_sequence(steps, NULL, 2));
        expect_bytes(reader, data, STALLING_SIZE);
        CHECK_ERROR(read_a_byte(reader), PRO_EOF);
        pro_handle_close(reader);
        CHECK_OK(finish(writing));
    }
}

TEST(tls, refuses_a_peer_that_speaks_plain_text) {
    make_configs();
    test_pair below = tcp_pair(loop);
    pro_handle *secure = wrap(server, below.near, NULL);
    send_text(below.far, "GET / HTTP/1.1\r\n\r\n");
    CHECK_ERROR(read_a_byte(secure), PRO_ETLS);
    CHECK_TEXT(pro_tls_describe(secure).failure, "http request");
}

TEST(tls, reports_a_peer_that_leaves_during_the_handshake) {
    make_configs();
    test_pair below = tcp_pair(loop);
    pro_handle *secure = wrap(client, below.far, "a.test");
    CHECK_OK(pro_block_on(loop, pro_shutdown(below.near)));
    CHECK_ERROR(pro_block_on(loop, pro_write(secure, "x", 1)), PRO_ETRUNCATED);
}

TEST(tls, goes_on_with_a_handshake_that_timed_out) {
    test_pair pair = layered(tcp_pair(loop));
    CHECK_ERROR(pro_block_on(loop, pro_timeout(pro_tls_handshake(pair.far), PRO_MILLISECOND)),
                PRO_ETIMEDOUT);
    probe *writing = start(loop, pro_write(pair.near, "late", 4));
    expect_text(pair.far, "late");
    CHECK_OK(finish(writing));
    CHECK_OK(pro_block_on(loop, pro_tls_handshake(pair.far)));
}

TEST(tls, closes_at_any_point_of_the_handshake) {
    for (int turns = 0; turns < 6; turns++) {
        test_pair pair = layered(tcp_pair(loop));
        start(loop, pro_tls_handshake(pair.near));
        start(loop, pro_tls_handshake(pair.far));
        for (int i = 0; i < turns; i++)
            CHECK_OK(pro_loop_run_once(loop, 0));
        pro_request both[] = {pro_close(pair.near), pro_close(pair.far)};
        CHECK_OK(pro_block_on(loop, pro_all(both, NULL, 2)));
        CHECK(!pro_tls_describe(pair.near).version);
    }
}

TEST(tls, starts_in_the_middle_of_a_plain_connection) {
    test_pair below = tcp_pair(loop);
    send_text(below.far, "STARTTLS\n");
    expect_text(below.near, "STARTTLS\n");
    test_pair pair = shaken(below);
    send_text(pair.far, "secret");
    expect_text(pair.near, "secret");
}

TEST(tls, takes_two_ops_below_for_an_exchange_and_no_memory_once_warm) {
    test_pair pair = shaken(tcp_pair(loop));
    char text[16];
    uint64_t ops = 0, allocations = 0;
    for (int round = 0; round < 3; round++) {
        ops = pro_loop_get_stats(loop).ops_submitted;
        allocations = memory_allocations();
        pro_iovec pieces[] = {{"head", 4}, {"body", 4}};
        CHECK_OK(pro_block_on(loop, pro_writev(pair.far, pieces, 2)));
        CHECK_BYTES(pro_block_on(loop, pro_read(pair.near, text, sizeof text)), 8);
    }
    CHECK_EQ(pro_loop_get_stats(loop).ops_submitted - ops, 2 + 2);
    CHECK_EQ(memory_allocations(), allocations);
}

TEST(tls, survives_a_write_without_memory) {
    test_pair pair = shaken(tcp_pair(loop));
    char *data = test_pattern(50000);
    memory_fail_after(0);
    CHECK_ERROR(pro_block_on(loop, pro_write(pair.far, data, 50000)), PRO_ENOMEM);
    memory_restore();
    start(loop, pro_write(pair.far, data, 50000));
    expect_bytes(pair.near, data, 50000);
}

/* Takes what the loop has cached too. Each block begins with the address of the one before. */
static void **use_up_blocks(pro_loop *loop, size_t size) {
    void **last = NULL;
    for (void **block; (block = pro_loop_allocate(loop, size)); last = block)
        *block = last;
    return last;
}

TEST(tls, survives_a_shutdown_without_memory_after_the_peers) {
    enum {
        STEP = 16,
        SIZES = 8
    };
    test_pair pair = shaken(tcp_pair(loop));
    CHECK_OK(pro_block_on(loop, pro_shutdown(pair.far)));
    CHECK_ERROR(read_a_byte(pair.near), PRO_EOF);
    memory_fail_after(0);
    void **blocks[SIZES];
    for (size_t i = 0; i < SIZES; i++)
        blocks[i] = use_up_blocks(loop, (i + 1) * STEP);
    pro_result starved = pro_block_on(loop, pro_shutdown(pair.near));
    memory_restore();
    for (size_t i = 0; i < SIZES; i++)
        for (void **block; (block = blocks[i]);) {
            blocks[i] = *block;
            pro_loop_free(loop, block, (i + 1) * STEP);
        }
    CHECK_ERROR(starved, PRO_ENOMEM);
    CHECK_OK(pro_block_on(loop, pro_shutdown(pair.near)));
    CHECK_ERROR(read_a_byte(pair.far), PRO_EOF);
}

/* Each peer sends far more than the program reads. */
BARE_TEST(tls, counts_undecrypted_input_against_the_pool) {
    enum {
        PEERS = 8,
        SENT = 60000
    };
    pro_loop *loop = test_loop(NULL);
    test_pair pairs[PEERS];
    char *data = test_pattern(SENT);
    for (size_t i = 0; i < PEERS; i++) {
        pairs[i] =
            shaken(tcp_pair_with(loop, &(pro_socket_options){.send_buffer_size = 4 * SENT,
                                                             .receive_buffer_size = 4 * SENT}));
        CHECK_OK(pro_block_on(loop, pro_write(pairs[i].far, data, SENT)));
    }
    /* What a receive took is either within the pool or outside it. */
    expect_bytes(pairs[0].near, data, 1);
    pro_loop_stats before = pro_loop_get_stats(loop);
    uint64_t memory = memory_in_use();
    for (size_t i = 1; i < PEERS; i++)
        expect_bytes(pairs[i].near, data, 1);
    pro_loop_stats after = pro_loop_get_stats(loop);
    uint64_t pool_growth = after.buffer_bytes_lent + after.buffer_bytes_idle -
                           before.buffer_bytes_lent - before.buffer_bytes_idle;
    CHECK_LE(memory_in_use() - memory - pool_growth, PEERS * 5000);
    for (size_t i = 1; i < PEERS; i++)
        expect_bytes(pairs[i].near, data + 1, SENT - 1);
    CHECK_OK(pro_block_on(loop, pro_close(pairs[0].near)));
    CHECK_EQ(pro_loop_get_stats(loop).buffer_bytes_lent, 0);
}

BARE_TEST(tls, leaves_room_in_the_pool_for_plain_text) {
    enum {
        SIZE = 64 << 10,
        PEERS = 6
    };
    pro_loop *loop =
        test_loop(&(pro_loop_options){.buffer_size = SIZE, .buffer_pool_bytes = (size_t)4 * SIZE});
    test_pair pairs[PEERS];
    char *data = test_pattern(SIZE);
    for (size_t i = 0; i < PEERS; i++) {
        pairs[i] = shaken(tcp_pair(loop));
        start(loop, pro_write(pairs[i].far, data, SIZE));
        expect_bytes(pairs[i].near, data, 1);
    }
    for (size_t i = 0; i < PEERS; i++) {
        pro_result received = pro_block_on(loop, pro_recv(pairs[i].near));
        CHECK_OK(received);
        CHECK_MEMORY(received.buffer->data, data + 1, received.buffer->size);
        pro_result_release(&received);
    }
}

static pro_result talk(void *handle) {
    char text[4];
    pro_result result = pro_await(pro_write(handle, "ping", 4));
    return result.error ? result : pro_await(pro_read_exactly(handle, text, sizeof text));
}

TEST(tls, fits_a_small_fiber_stack) {
    test_pair pair = layered(tcp_pair(loop));
    pro_fiber_options small = {.stack_size = 16 << 10};
    pro_request both[] = {pro_fiber_run(talk, pair.near, &small),
                          pro_fiber_run(talk, pair.far, &small)};
    CHECK_BYTES(pro_block_on(loop, pro_all(both, NULL, 2)), 8);
}
