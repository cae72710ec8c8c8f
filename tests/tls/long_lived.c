/* TLS handles in a connection pool and as a topic's subscribers. Both cancel reads or writes. */
#include "support/certificates.h"
#include "support/common.h"

static test_pair secured(test_pair plain) {
    pro_tls_identity identity =
        make_identity((certificate_plan){.name = "a", .hosts = "DNS:a.test"});
    pro_tls_config *client =
        client_config((pro_tls_options){.trust_pem = pem_of(identity.certificate_file)});
    pro_tls_config *server = server_config((pro_tls_options){.identity = identity});
    test_pair pair = {wrap(client, plain.near, "a.test"), wrap(server, plain.far, NULL)};
    pro_request both[] = {pro_tls_handshake(pair.near), pro_tls_handshake(pair.far)};
    CHECK_OK(pro_block_on(pro_handle_loop(pair.near), pro_all(both, NULL, 2)));
    return pair;
}

static pro_result retain_handle(void *handle) {
    return (pro_result){.type = PRO_VALUE_HANDLE, .handle = pro_handle_retain(handle)};
}

static pro_request connect_in_fiber(void *handle) {
    return pro_fiber_run(retain_handle, handle, NULL);
}

/* The server's session tickets arrive while the connection is idle, and are no data. */
TEST(long_lived, a_pool_reuses_a_connection_until_the_peer_shuts_it_down) {
    test_pair pair = secured(tcp_pair(loop));
    pro_connection_pool *pool;
    CHECK_OK(pro_connection_pool_create(loop, connect_in_fiber, pair.near, NULL, &pool));
    for (int i = 0; i < 10; i++) {
        pro_result got = pro_block_on(loop, pro_connection_acquire(pool));
        CHECK_OK(got);
        if (i) {
            send_text(pair.near, "ping");
            expect_text(pair.far, "ping");
            send_text(pair.far, "pong");
            expect_text(pair.near, "pong");
        }
        pro_connection_release(got.pointer, 0);
        settle(loop);
    }
    CHECK_EQ(pro_connection_pool_get_stats(pool).connects, 1);
    CHECK_OK(pro_block_on(loop, pro_shutdown(pair.far)));
    RUN_UNTIL(loop, pro_connection_pool_get_stats(pool).lost);
    pro_connection_pool_destroy(pool);
}

TEST(long_lived, a_subscriber_that_stalls_is_disconnected) {
    test_pair pair = secured(narrow_pair(loop));
    pro_topic *topic;
    pro_payload *message;
    const char *data = test_pattern(20 * KIB);
    CHECK_OK(pro_topic_create(loop, &topic));
    CHECK_OK(pro_payload_wrap(loop, data, 20 * KIB, NULL, NULL, &message));
    pro_subscribe_options options = {.message_limit = 40};
    probe *subscribed = start(loop, pro_subscribe(topic, pair.near, &options));
    CHECK_OK(pro_try_publish(topic, message));
    expect_bytes(pair.far, data, 20 * KIB);
    while (!subscribed->finals)
        CHECK_OK(pro_block_on(loop, pro_publish(topic, pro_payload_retain(message))));
    CHECK_ERROR(subscribed->result, PRO_EFULL);
    pro_payload_release(message);
    pro_topic_destroy(topic);
}
