/* Receiving and sending. */
#include "peer.h"

TEST(messages, of_every_length_form_are_echoed_by_a_fiber) {
    static const size_t sizes[] = {0, 1, 125, 126, 4090, 4096, 65535, 65536, 1 << 20};
    site *at = open_site(loop, (pro_websocket_options){0});
    at->fiber = echo;
    pro_handle *client = join(at);
    const char *data = test_pattern(1 << 20);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        send_frame(client, BINARY, data, sizes[i]);
        expect_frame(client, BINARY, data, sizes[i]);
    }
}

TEST(messages, are_joined_from_fragments_around_a_ping_a_byte_at_a_time) {
    site *at = open_site(loop, (pro_websocket_options){0});
    pro_handle *client = join(at);
    pro_iovec wire = {test_alloc(64), 0};
    add_frame(&wire, TEXT_BEGINS, "a\xE2", 2);
    add_frame(&wire, PING, "ping", 4);
    add_frame(&wire, MORE, "", 0);
    add_frame(&wire, PONG, "", 0);
    add_frame(&wire, LAST, "\x82\xAC", 2);
    for (size_t i = 0; i < wire.size; i++) {
        CHECK_OK(pro_block_on(loop, pro_write(client, (char *)wire.data + i, 1)));
        settle(loop);
    }
    EXPECT(client, PONG, "ping");
    expect_message(receive(at), PRO_WEBSOCKET_TEXT, "a\xE2\x82\xAC", 4);
}

TEST(messages, repeat_in_order_and_wait_during_a_pause) {
    site *at = open_site(loop, (pro_websocket_options){0});
    pro_handle *client = join(at);
    probe *each = start(loop, pro_websocket_recv_each(at->socket));
    CHECK_ERROR(receive(at), PRO_EBUSY);
    pro_iovec wire = {test_alloc(16 * 1024), 0};
    for (int i = 0; i < 1000; i++)
        add_frame(&wire, TEXT, "abc", 3);
    add_frame(&wire, CLOSE, "", 0);
    pro_pause(&each->op);
    CHECK_OK(pro_block_on(loop, pro_write(client, wire.data, wire.size)));
    CHECK_OK(pro_block_on(loop, pro_shutdown(client)));
    settle(loop);
    CHECK_EQ(each->results, 0);
    pro_resume(&each->op);
    CHECK_ERROR(finish(each), PRO_EOF);
    CHECK_EQ(each->results, 1000);
    CHECK_EQ(each->bytes, 3000);
}

TEST(messages, survive_a_cancelled_receive_and_the_end_of_the_connection) {
    site *at = open_site(loop, (pro_websocket_options){0});
    pro_handle *client = join(at);
    SEND(client, TEXT_BEGINS, "who");
    CHECK_ERROR(pro_block_on(loop, pro_timeout(pro_websocket_recv(at->socket), PRO_MILLISECOND)),
                PRO_ETIMEDOUT);
    probe *each = start(loop, pro_websocket_recv_each(at->socket));
    pro_pause(&each->op);
    SEND(client, LAST, "le");
    pro_handle_close(client);
    RUN_UNTIL(loop, pro_websocket_describe(at->socket).close_code);
    pro_cancel(&each->op);
    CHECK_ERROR(finish(each), PRO_ECANCELED);
    pro_result received = receive(at);
    CHECK_ERROR(receive(at), PRO_ECONNRESET);
    release_socket(at);
    CHECK_OK(pro_loop_destroy(loop));
    expect_message(received, PRO_WEBSOCKET_TEXT, "whole", 5);
}

TEST(sending, keeps_order_and_lets_a_pong_go_first) {
    site *at = open_site(loop, (pro_websocket_options){0});
    pro_handle *client = join(at);
    probe *flood = start_flood(at), *last = NULL;
    const char *data = test_pattern(100);
    for (size_t i = 0; i < 100; i++)
        last = start(loop, pro_websocket_send(at->socket, PRO_WEBSOCKET_BINARY, data, i));
    SEND(client, PING, "?");
    SEND(client, TEXT, "");
    expect_message(receive(at), PRO_WEBSOCKET_TEXT, "", 0);
    CHECK(!flood->finals && !last->finals);
    expect_frame(client, BINARY, test_pattern(FLOOD_SIZE), FLOOD_SIZE);
    EXPECT(client, PONG, "?");
    for (size_t i = 0; i < 100; i++)
        expect_frame(client, BINARY, data, i);
    CHECK_BYTES(finish(flood), FLOOD_SIZE);
    CHECK_BYTES(finish(last), 99);
    CHECK_EQ(pro_websocket_describe(at->socket).queued, 0);
}

TEST(sending, drops_a_cancelled_message_that_has_not_begun) {
    site *at = open_site(loop, (pro_websocket_options){0});
    pro_handle *client = join(at);
    /* The second and third share a write, which stalls in the third. */
    start(loop, text_for(at, "first"));
    probe *second = start(loop, text_for(at, "second"));
    start_flood(at);
    probe *queued = start(loop, pro_timeout(text_for(at, "dropped"), PRO_MILLISECOND));
    start(loop, text_for(at, "last"));
    CHECK_ERROR(finish(queued), PRO_ETIMEDOUT);
    CHECK_EQ(queued->result.bytes, 0);
    EXPECT(client, TEXT, "first");
    EXPECT(client, TEXT, "second");
    pro_cancel(&second->op);
    CHECK_BYTES(finish(second), 6);
    expect_frame(client, BINARY, test_pattern(FLOOD_SIZE), FLOOD_SIZE);
    EXPECT(client, TEXT, "last");
}

TEST(sending, resets_the_connection_if_a_message_is_cut_short) {
    site *at = open_site(loop, (pro_websocket_options){0});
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

TEST(sending, refuses_bad_arguments_and_stays_open) {
    site *at = open_site(loop, (pro_websocket_options){0});
    pro_handle *client = join(at);
    pro_payload *bad;
    CHECK_OK(pro_payload_copy(loop, "\xC0\x80", 2, &bad));
    CHECK_ERROR(pro_websocket_try_send(at->socket, PRO_WEBSOCKET_TEXT, bad), PRO_EINVAL);
    CHECK_ERROR(pro_websocket_try_send(at->socket, PRO_WEBSOCKET_TEXT, NULL), PRO_EINVAL);
    pro_request_discard(
        pro_websocket_send_payload(at->socket, PRO_WEBSOCKET_BINARY, pro_payload_retain(bad)));
    pro_request requests[] = {text_for(at, "\xE2\x82"),
                              pro_websocket_send(at->socket, 9, "", 0),
                              pro_websocket_send(at->socket, PRO_WEBSOCKET_BINARY, NULL, 1),
                              pro_websocket_send(NULL, PRO_WEBSOCKET_BINARY, "", 0),
                              pro_websocket_send_payload(at->socket, PRO_WEBSOCKET_TEXT, bad),
                              pro_websocket_send_payload(at->socket, PRO_WEBSOCKET_TEXT, NULL),
                              pro_websocket_recv(NULL)};
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        CHECK_ERROR(pro_block_on(loop, requests[i]), PRO_EINVAL);
    CHECK_ERROR(pro_block_on(test_loop(NULL), text_for(at, "")), PRO_EINVAL);
    CHECK_OK(pro_block_on(loop, pro_websocket_send(at->socket, PRO_WEBSOCKET_TEXT, NULL, 0)));
    EXPECT(client, TEXT, "");
}

TEST(sending, shares_one_payload_among_stalled_peers) {
    site *at = open_site(loop, (pro_websocket_options){0});
    pro_payload *payload;
    CHECK_OK(pro_payload_copy(loop, test_pattern(FLOOD_SIZE), FLOOD_SIZE, &payload));
    uint64_t before = memory_in_use();
    pro_handle *client = NULL;
    for (int i = 0; i < 10; i++) {
        client = join(at);
        if (i % 2)
            CHECK_OK(pro_websocket_try_send(at->socket, PRO_WEBSOCKET_BINARY, payload));
        else
            start(loop, pro_websocket_send_payload(at->socket, PRO_WEBSOCKET_BINARY,
                                                   pro_payload_retain(payload)));
    }
    pro_payload_release(payload);
    CHECK_LE(memory_in_use() - before, FLOOD_SIZE / 2);
    expect_frame(client, BINARY, test_pattern(FLOOD_SIZE), FLOOD_SIZE);
}

TEST(messages, need_no_allocation_once_warm) {
    site *at = open_site(loop, (pro_websocket_options){0});
    at->fiber = echo;
    pro_handle *client = join(at);
    uint64_t warm = 0;
    for (int i = 0; i < 200; i++) {
        warm = i == 100 ? memory_allocations() : warm;
        SEND(client, TEXT, "hello");
        EXPECT(client, TEXT, "hello");
    }
    CHECK_EQ(memory_allocations(), warm);
}
