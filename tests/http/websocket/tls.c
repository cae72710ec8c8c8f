/* Sends that stall or are cancelled over TLS, which takes data before the socket has. */
#include "peer.h"
#include "support/certificates.h"

static site *open_secure_site(pro_loop *loop, pro_websocket_options options) {
    pro_tls_identity own = make_identity((certificate_plan){.name = "site", .hosts = "DNS:a.test"});
    pro_http_options serving = {.tls = server_config((pro_tls_options){.identity = own})};
    site *at = open_site_with(loop, &serving, options);
    at->client_config = client_config((pro_tls_options){.trust_file = own.certificate_file});
    at->secure = wrap;
    return at;
}

TEST(tls, a_cancelled_message_that_has_not_begun_is_dropped) {
    site *at = open_secure_site(loop, (pro_websocket_options){0});
    pro_handle *client = join(at);
    probe *flood = start_flood(at);
    probe *queued = start(loop, pro_timeout(text_for(at, "dropped"), PRO_MILLISECOND));
    start(loop, text_for(at, "last"));
    CHECK_ERROR(finish(queued), PRO_ETIMEDOUT);
    CHECK_EQ(queued->result.bytes, 0);
    expect_frame(client, BINARY, test_pattern(FLOOD_SIZE), FLOOD_SIZE);
    EXPECT(client, TEXT, "last");
    CHECK_BYTES(finish(flood), FLOOD_SIZE);
}

/* The second and third share a write, so the cancel interrupts that inside the second. */
TEST(tls, a_cancel_leaves_the_other_messages_of_its_write_whole) {
    site *at = open_secure_site(loop, (pro_websocket_options){0});
    pro_handle *client = join(at);
    enum {
        SIZE = 100 * 1000,
        COUNT = 20
    };
    const char *data = test_pattern(SIZE);
    probe *large[COUNT], *small[COUNT];
    for (int i = 0; i < COUNT; i++) {
        large[i] = start(loop, pro_websocket_send(at->socket, PRO_WEBSOCKET_BINARY, data, SIZE));
        small[i] = start(loop, text_for(at, "small"));
    }
    turns_during(loop, 5 * PRO_MILLISECOND);
    CHECK(!small[COUNT - 1]->finals);
    for (int i = 0; i < COUNT; i++)
        pro_cancel(&small[i]->op);
    start(loop, text_for(at, "last"));
    for (int i = 0; i < COUNT; i++) {
        expect_frame(client, BINARY, data, SIZE);
        CHECK_BYTES(finish(large[i]), SIZE);
        if (!finish(small[i]).error)
            EXPECT(client, TEXT, "small");
    }
    EXPECT(client, TEXT, "last");
}

TEST(tls, a_message_that_is_cut_short_resets_the_connection) {
    site *at = open_secure_site(loop, (pro_websocket_options){0});
    pro_handle *client = join(at);
    probe *flood = start_flood(at), *behind = start(loop, text_for(at, "behind"));
    expect_text(client, "\x82\x7F");
    pro_cancel(&flood->op);
    CHECK_ERROR(finish(flood), PRO_ECANCELED);
    CHECK(flood->result.bytes && flood->result.bytes < FLOOD_SIZE);
    CHECK_ERROR(finish(behind), PRO_ECLOSED);
    CHECK_ERROR(receive(at), PRO_ECLOSED);
    CHECK_ERROR(drain(client), PRO_ECONNRESET);
}

TEST(tls, a_peer_that_never_reads_is_reset) {
    site *at = open_secure_site(loop, (pro_websocket_options){.timeout = 40 * PRO_MILLISECOND});
    pro_handle *client = join(at);
    CHECK_ERROR(finish(start_flood(at)), PRO_ETIMEDOUT);
    CHECK_ERROR(receive(at), PRO_ETIMEDOUT);
    CHECK_ERROR(drain(client), PRO_ECONNRESET);
}

/* A short message that TLS has taken is sent, even if its send is cancelled while it is flushed. */
TEST(tls, each_send_with_a_deadline_says_whether_the_peer_gets_it) {
    site *at = open_secure_site(loop, (pro_websocket_options){0});
    pro_handle *client = join(at);
    enum {
        SIZE = 10 * 1000
    };
    const char *data = test_pattern(SIZE);
    pro_result last = {0};
    size_t sent = 0;
    for (; !last.error; sent += !last.error) {
        pro_request send = pro_websocket_send(at->socket, PRO_WEBSOCKET_BINARY, data, SIZE);
        last = pro_block_on(loop, pro_timeout(send, 2 * PRO_MILLISECOND));
    }
    CHECK_ERROR(last, PRO_ETIMEDOUT);
    CHECK_EQ(last.bytes, 0);
    CHECK_OK(pro_websocket_close(at->socket, 1000, NULL));
    for (size_t i = 0; i < sent; i++)
        expect_frame(client, BINARY, data, SIZE);
    expect_close(client, 1000);
}

TEST(tls, a_stop_cuts_a_stalled_peer_off_after_the_grace_period) {
    site *at = open_secure_site(loop, (pro_websocket_options){0});
    join(at);
    probe *flood = start_flood(at);
    release_socket(at);
    pro_http_stop(at->server, loop, PRO_MILLISECOND);
    CHECK_ERROR(finish(flood), PRO_ECLOSED);
    CHECK_OK(pro_loop_run(loop));
}
