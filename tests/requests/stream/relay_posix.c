/* Relays finish however small the pool is. Each client's data comes back through its relay, so one
 * direction can only move if the other does. */
#include "support/pressure.h"

#ifdef TEST_WITH_TLS
#include "support/certificates.h"
#endif

enum {
    RELAYS = 12,
    SIZE = 150 << 10
};

typedef test_pair pair_maker(pro_loop *loop);

static test_pair small_pair(pro_loop *loop) {
    test_pair pair = unix_pair(loop);
    CHECK_OK(pro_socket_set(pair.near, PRO_SOCKET_SEND_BUFFER_SIZE, 8192));
    CHECK_OK(pro_socket_set(pair.far, PRO_SOCKET_SEND_BUFFER_SIZE, 8192));
    return pair;
}

static void expect_round_trips(pro_loop *loop, pair_maker *make_pair) {
    char *sent = test_pattern(SIZE);
    char *got[RELAYS];
    pro_handle *clients[RELAYS];
    probe *relays[RELAYS];
    for (size_t i = 0; i < RELAYS; i++) {
        test_pair front = make_pair(loop);
        test_pair back = make_pair(loop);
        clients[i] = front.far;
        relays[i] = start(loop, pro_relay(front.near, back.far, NULL));
        start(loop, pro_forward(back.near, back.near));
        start(loop, pro_write(clients[i], sent, SIZE));
        start(loop, pro_shutdown(clients[i]));
    }
    run_until_quiet(loop);
    /* The last goes first, while all the others are stalled. */
    for (size_t i = RELAYS; i--;) {
        got[i] = test_alloc(SIZE);
        probe *reading = start(loop, pro_read_exactly(clients[i], got[i], SIZE));
        AWAIT(loop, reading->finals && relays[i]->finals);
        CHECK_BYTES(reading->result, SIZE);
        CHECK_MEMORY(got[i], sent, SIZE);
        CHECK_BYTES(relays[i]->result, 2 * SIZE);
    }
}

static void expect_no_deadlock(loop_maker *make_loop, pair_maker *make_pair, size_t left_free) {
    expect_round_trips(make_loop(&(pro_loop_options){.buffer_pool_bytes = 32 * KIB}), make_pair);
    pro_loop *loop =
        make_loop(&(pro_loop_options){.buffer_size = 16 * KIB, .buffer_pool_bytes = 64 * KIB});
    fill_pool(loop, 16);
    unfill_pool(left_free);
    expect_round_trips(loop, make_pair);
}

POOL_TEST(tiny_pool, does_not_deadlock_relays) {
    expect_no_deadlock(make_loop, small_pair, 0);
}

#ifdef TEST_WITH_TLS
static test_pair tls_pair(pro_loop *loop) {
    static pro_tls_config *server, *client;
    if (!server) {
        pro_tls_identity own =
            make_identity((certificate_plan){.name = "own", .hosts = "DNS:a.test"});
        server = server_config((pro_tls_options){.identity = own});
        client = client_config((pro_tls_options){.trust_file = own.certificate_file});
    }
    test_pair below = small_pair(loop);
    return (test_pair){wrap(server, below.near, NULL), wrap(client, below.far, "a.test")};
}

POOL_TEST(tiny_pool, does_not_deadlock_relays_over_tls) {
    expect_no_deadlock(make_loop, tls_pair, 1); /* TLS borrows one for each read */
}
#endif
