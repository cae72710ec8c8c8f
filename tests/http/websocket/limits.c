/* Limits on size, time and memory. */
#include "peer.h"

#define SHORT_TIME (40 * PRO_MILLISECOND)

TEST(limits, refuse_a_long_message_while_it_is_still_being_sent) {
    site *at = open_site(loop, (pro_websocket_options){.message_limit = 1000});
    const char *data = test_pattern(FLOOD_SIZE);
    pro_handle *client = join(at);
    uint64_t before = memory_in_use();
    send_frame(client, BINARY, data, 1000);
    expect_message(receive(at), PRO_WEBSOCKET_BINARY, data, 1000);
    send_frame(client, BINARY, data, FLOOD_SIZE);
    CHECK_ERROR(receive(at), PRO_ETOOLONG);
    CHECK_LE(memory_in_use() - before, FLOOD_SIZE / 4);
    expect_close(client, 1009);

    client = join(at);
    send_frame(client, BINARY & ~LAST, data, 1000);
    send_frame(client, LAST, data, 1);
    expect_close(client, 1009);
}

TEST(limits, take_no_memory_for_what_is_only_announced) {
    site *at = open_site(loop, (pro_websocket_options){.message_limit = SIZE_MAX});
    pro_handle *client = join(at);
    static const char wire[] = "\x89\x80mask\x82\xFF\0\0\0\0\x10\0\0\0maskx";
    uint64_t before = memory_in_use();
    CHECK_OK(pro_block_on(loop, pro_write(client, wire, sizeof wire - 1)));
    EXPECT(client, PONG, "");
    CHECK_LE(memory_in_use() - before, 256 * 1024);
    CHECK(!pro_websocket_describe(at->socket).close_code);
}

TEST(limits, push_back_on_a_peer_whose_messages_are_not_received) {
    site *at = open_site(loop, (pro_websocket_options){0});
    pro_handle *client = join(at);
    const char *data = test_pattern(FLOOD_SIZE / 64);
    pro_iovec wire = {test_alloc(FLOOD_SIZE + 1024), 0};
    for (int i = 0; i < 64; i++)
        add_frame(&wire, BINARY, data, FLOOD_SIZE / 64);
    uint64_t before = memory_in_use();
    probe *writing = start(loop, pro_write(client, wire.data, wire.size));
    turns_during(loop, 10 * PRO_MILLISECOND);
    CHECK(!writing->finals);
    CHECK_LE(memory_in_use() - before, FLOOD_SIZE / 4);
    for (int i = 0; i < 64; i++)
        expect_message(receive(at), PRO_WEBSOCKET_BINARY, data, FLOOD_SIZE / 64);
    CHECK_OK(finish(writing));
}

TEST(limits, keep_only_the_latest_pongs_for_a_peer_that_does_not_read) {
    site *at = open_site(loop, (pro_websocket_options){0});
    pro_handle *client = join(at);
    start_flood(at);
    pro_iovec wire = {test_alloc(128 * 1024), 0};
    for (int i = 0; i < 10000; i++)
        add_frame(&wire, PING, &i, sizeof i);
    add_frame(&wire, TEXT, "", 0);
    CHECK_OK(pro_block_on(loop, pro_write(client, wire.data, wire.size)));
    expect_message(receive(at), PRO_WEBSOCKET_TEXT, "", 0);
    expect_frame(client, BINARY, test_pattern(FLOOD_SIZE), FLOOD_SIZE);
    for (int i = 10000 - 16; i < 10000; i++)
        expect_frame(client, PONG, &i, sizeof i);
}

TEST(limits, refuse_to_queue_more_until_the_peer_has_read) {
    site *at = open_site(loop, (pro_websocket_options){.queue_limit = FLOOD_SIZE + 128 + 10 * 129});
    pro_handle *client = join(at);
    probe *flood = start_flood(at);
    pro_payload *payload;
    CHECK_OK(pro_payload_copy(loop, "x", 1, &payload));
    for (int i = 0; i <= 10; i++)
        CHECK_ERROR(pro_websocket_try_send(at->socket, PRO_WEBSOCKET_TEXT, payload),
                    i < 10 ? 0 : PRO_EFULL);
    expect_frame(client, BINARY, test_pattern(FLOOD_SIZE), FLOOD_SIZE);
    CHECK_OK(finish(flood));
    CHECK_OK(pro_websocket_try_send(at->socket, PRO_WEBSOCKET_TEXT, payload));
    pro_websocket_close(at->socket, 1000, NULL);
    CHECK_ERROR(pro_websocket_try_send(at->socket, PRO_WEBSOCKET_TEXT, payload), PRO_ECLOSED);
    pro_payload_release(payload);
    for (int i = 0; i < 11; i++)
        EXPECT(client, TEXT, "x");
    expect_close(client, 1000);
}

TEST(time, a_silent_peer_is_pinged_for_as_long_as_it_answers) {
    site *at = open_site(loop, (pro_websocket_options){.ping_interval = PRO_MILLISECOND});
    pro_handle *client = join(at);
    for (int i = 0; i < 3; i++) {
        EXPECT(client, PING, "");
        SEND(client, PONG, "");
    }
    at->options.timeout = SHORT_TIME;
    client = join(at);
    EXPECT(client, PING, "");
    expect_close(client, 1011);
    CHECK_ERROR(receive(at), PRO_ETIMEDOUT);
}

TEST(time, a_peer_is_not_blamed_while_the_program_holds_up_its_input) {
    pro_websocket_options options = {.ping_interval = PRO_MILLISECOND, .timeout = SHORT_TIME};
    site *at = open_site(loop, options);
    pro_iovec wire = {test_alloc(512), sizeof UPGRADE + 1};
    memcpy(wire.data, UPGRADE "\r\n", wire.size);
    add_frame(&wire, TEXT, "a", 1);
    add_frame(&wire, TEXT, "b", 1);
    pro_handle *client = ask(at, "");
    CHECK_OK(pro_block_on(loop, pro_write(client, wire.data, wire.size)));
    read_head(client);
    EXPECT(client, PING, "");
    EXPECT(client, PING, "");
    expect_message(receive(at), PRO_WEBSOCKET_TEXT, "a", 1);
    expect_message(receive(at), PRO_WEBSOCKET_TEXT, "b", 1);
}

TEST(time, a_message_that_trickles_in_is_refused) {
    site *at = open_site(loop, (pro_websocket_options){.timeout = SHORT_TIME});
    pro_handle *client = join(at);
    probe *receiving = start(loop, pro_websocket_recv(at->socket));
    SEND(client, TEXT_BEGINS, "x");
    while (!receiving->finals) {
        SEND(client, MORE, "");
        SEND(client, PONG, "");
        turns_during(loop, PRO_MILLISECOND);
    }
    CHECK_ERROR(receiving->result, PRO_ETIMEDOUT);
    expect_close(client, 1008);
}

TEST(time, a_peer_that_never_reads_is_reset_though_it_pings) {
    site *at = open_site(loop, (pro_websocket_options){.timeout = SHORT_TIME});
    pro_handle *client = join(at);
    probe *flood = start_flood(at);
    while (!flood->finals) {
        pro_block_on(loop, pro_write(client, "\x89\x80mask", 6));
        turns_during(loop, PRO_MILLISECOND);
    }
    CHECK_ERROR(flood->result, PRO_ETIMEDOUT);
    CHECK_ERROR(receive(at), PRO_ETIMEDOUT);
}

TEST(time, a_peer_that_does_not_answer_a_close_is_dropped) {
    site *at = open_site(loop, (pro_websocket_options){.timeout = SHORT_TIME});
    pro_handle *client = join(at);
    release_socket(at);
    expect_close(client, 1000);
    expect_end(client);
    CHECK_OK(pro_loop_run(loop));
}

/* Each round has a loop of its own, whose caches are empty. */
BARE_TEST(memory, runs_out_at_each_step_without_a_leak_or_a_hang) {
    pro_iovec wire = {test_alloc(16 * 1024), sizeof UPGRADE + 1};
    memcpy(wire.data, UPGRADE "\r\n", wire.size);
    add_frame(&wire, PING, "ping", 4);
    add_frame(&wire, BINARY & ~LAST, test_pattern(100), 100);
    add_frame(&wire, LAST, test_pattern(9000), 9000);
    add_frame(&wire, CLOSE, "\x03\xE8why", 5);
    bool has_failed = true;
    for (uint64_t allowed = 0; has_failed; allowed++) {
        pro_loop *loop = test_loop(NULL);
        site *at = open_site(loop, (pro_websocket_options){.timeout = SHORT_TIME});
        at->fiber = echo;
        pro_handle *client = ask(at, "");
        CHECK_OK(pro_block_on(loop, pro_write(client, wire.data, wire.size)));
        CHECK_OK(pro_block_on(loop, pro_shutdown(client)));
        memory_fail_after(allowed);
        for (int turn = 0; turn < 8; turn++)
            settle(loop);
        has_failed = memory_restore();
        CHECK_OK(pro_loop_run(loop));
        if (!has_failed) {
            read_head(client);
            EXPECT(client, PONG, "ping");
        }
        CHECK_OK(pro_loop_destroy(loop));
    }
}
