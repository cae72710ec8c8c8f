/* The closing handshake, faults, and stopping. */
#include "peer.h"

TEST(closing, by_the_peer_is_answered_after_the_last_echo) {
    site *at = open_site(loop, (pro_websocket_options){0});
    at->fiber = echo;
    pro_handle *client = join(at);
    pro_iovec wire = {test_alloc(64), 0};
    add_frame(&wire, TEXT, "last", 4);
    add_frame(&wire, CLOSE, "\x0F\xA0", 2);
    CHECK_OK(pro_block_on(loop, pro_write(client, wire.data, wire.size)));
    EXPECT(client, TEXT, "last");
    expect_close(client, 4000);
    expect_end(client);
    CHECK_OK(pro_loop_run(loop));
}

TEST(closing, by_the_peer_tells_its_code_and_reason) {
    site *at = open_site(loop, (pro_websocket_options){0});
    pro_handle *client = join(at);
    SEND(client, CLOSE, "\x03\xE9goodbye");
    CHECK_ERROR(receive(at), PRO_EOF);
    CHECK_ERROR(pro_block_on(loop, text_for(at, "late")), PRO_ECLOSED);
    CHECK_EQ(pro_websocket_describe(at->socket).close_code, 1001);
    CHECK_TEXT(pro_websocket_describe(at->socket).close_reason, "goodbye");

    client = join(at);
    SEND(client, CLOSE, "");
    EXPECT(client, CLOSE, "");
    expect_end(client);
    CHECK_EQ(pro_websocket_describe(at->socket).close_code, 1005);
}

TEST(closing, by_a_peer_that_half_closes_loses_no_output) {
    site *at = open_site(loop, (pro_websocket_options){0});
    pro_handle *client = join(at);
    start_flood(at);
    SEND(client, CLOSE, "\x03\xE8");
    CHECK_OK(pro_block_on(loop, pro_shutdown(client)));
    CHECK_ERROR(receive(at), PRO_EOF);
    expect_frame(client, BINARY, test_pattern(FLOOD_SIZE), FLOOD_SIZE);
    expect_close(client, 1000);
    expect_end(client);
}

TEST(closing, by_the_peer_loses_no_message_that_came_with_the_request) {
    site *at = open_site(loop, (pro_websocket_options){0});
    pro_iovec wire = {test_alloc(512), sizeof UPGRADE + 1};
    memcpy(wire.data, UPGRADE "\r\n", wire.size);
    add_frame(&wire, TEXT, "a", 1);
    pro_handle *client = ask(at, "");
    start(loop, pro_write(client, wire.data, wire.size));
    start(loop, pro_shutdown(client));
    RUN_UNTIL(loop, at->socket);
    expect_message(receive(at), PRO_WEBSOCKET_TEXT, "a", 1);
    CHECK_ERROR(receive(at), PRO_ECONNRESET);
}

/* Each ping follows a timer, after which the library starts to receive anew. */
TEST(closing, by_the_peer_loses_no_message_while_the_program_is_slow) {
    site *at = open_site(loop, (pro_websocket_options){.ping_interval = PRO_MILLISECOND});
    pro_handle *client = join(at);
    pro_iovec wire = {test_alloc(64), 0};
    add_frame(&wire, TEXT, "a", 1);
    add_frame(&wire, TEXT, "b", 1);
    CHECK_OK(pro_block_on(loop, pro_write(client, wire.data, wire.size)));
    CHECK_OK(pro_block_on(loop, pro_shutdown(client)));
    turns_during(loop, 10 * PRO_MILLISECOND);
    expect_message(receive(at), PRO_WEBSOCKET_TEXT, "a", 1);
    expect_message(receive(at), PRO_WEBSOCKET_TEXT, "b", 1);
    CHECK_ERROR(receive(at), PRO_ECONNRESET);
}

TEST(closing, by_the_program_follows_its_sends_and_drops_input) {
    site *at = open_site(loop, (pro_websocket_options){0});
    pro_handle *client = join(at);
    SEND(client, TEXT, "one");
    SEND(client, TEXT, "two");
    probe *flood = start_flood(at);
    static const int bad_codes[] = {0, 999, 1004, 1005, 1006, 1015, 2999, 5000};
    for (size_t i = 0; i < COUNT_OF(bad_codes); i++)
        CHECK_ERROR(pro_websocket_close(at->socket, bad_codes[i], NULL), PRO_EINVAL);
    CHECK_ERROR(pro_websocket_close(at->socket, 1000, "\xFF"), PRO_EINVAL);
    CHECK_ERROR(pro_websocket_close(at->socket, 1000, memset(test_alloc(125), 'x', 124)),
                PRO_EINVAL);
    CHECK_OK(pro_websocket_close(at->socket, 1008, "why"));
    probe *receiving = start(loop, pro_websocket_recv(at->socket));
    release_socket(at);
    expect_frame(client, BINARY, test_pattern(FLOOD_SIZE), FLOOD_SIZE);
    EXPECT(client, CLOSE, "\x03\xF0why");
    CHECK(!receiving->finals);
    SEND(client, CLOSE, "\x03\xF0");
    CHECK_ERROR(finish(receiving), PRO_EOF);
    CHECK_OK(finish(flood));
    expect_end(client);
    CHECK_OK(pro_loop_run(loop));
}

TEST(closing, by_an_abort_fails_every_request_at_once) {
    site *at = open_site(loop, (pro_websocket_options){0});
    pro_handle *client = join(at);
    probe *flood = start_flood(at), *receiving = start(loop, pro_websocket_recv(at->socket));
    pro_websocket_abort(at->socket);
    CHECK_ERROR(finish(flood), PRO_ECLOSED);
    CHECK_ERROR(finish(receiving), PRO_ECLOSED);
    CHECK_ERROR(drain(client), PRO_ECONNRESET);
}

#define ZERO_MASK "\0\0\0\0"
#define FAULT(literal, code)                                                                       \
    { (literal), sizeof(literal) - 1, (code) }

TEST(faults, get_their_close_codes) {
    static const struct {
        const char *wire;
        size_t size;
        int code;
    } cases[] = {FAULT("\x81\x01x", 1002),          /* not masked */
                 FAULT("\xC1\x80" ZERO_MASK, 1002), /* a reserved bit */
                 FAULT("\x83\x80" ZERO_MASK, 1002), /* unknown opcodes */
                 FAULT("\x8B\x80" ZERO_MASK, 1002),
                 FAULT("\x80\x80" ZERO_MASK, 1002),                      /* continues nothing */
                 FAULT("\x01\x80" ZERO_MASK "\x81\x80" ZERO_MASK, 1002), /* interrupts */
                 FAULT("\x09\x80" ZERO_MASK, 1002),                      /* a split ping */
                 FAULT("\x89\xFE\x00\x7E", 1002),                        /* a long ping */
                 FAULT("\x82\xFE\x00\x01" ZERO_MASK "x", 1002),          /* a padded length */
                 FAULT("\x82\xFF\x80\0\0\0\0\0\0\0", 1002),              /* a negative one */
                 FAULT("\x88\x81" ZERO_MASK "\x03", 1002),               /* half a code */
                 FAULT("\x88\x82" ZERO_MASK "\x03\xED", 1002),           /* code 1005 */
                 FAULT("\x88\x83" ZERO_MASK "\x03\xE8\xFF", 1007),
                 FAULT("\x81\x81" ZERO_MASK "\xC3", 1007),
                 FAULT("\x01\x8A" ZERO_MASK "\xED\xA0", 1007)}; /* before its end */
    site *at = open_site(loop, (pro_websocket_options){0});
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        pro_handle *client = join(at);
        SEND(client, TEXT, "good");
        CHECK_OK(pro_block_on(loop, pro_write(client, cases[i].wire, cases[i].size)));
        expect_message(receive(at), PRO_WEBSOCKET_TEXT, "good", 4);
        CHECK_ERROR(receive(at), PRO_EINVAL);
        expect_close(client, cases[i].code);
        expect_end(client);
    }
}

static int give_code(pro_websocket *socket, void *arg) {
    (void)arg;
    pro_result received = pro_await(pro_websocket_recv(socket));
    int code = (int)received.bytes - 1;
    pro_result_release(&received);
    return code;
}

TEST(fibers, close_with_their_result) {
    static const int results[] = {0, 4001, -1, 5}, codes[] = {1000, 4001, 1011, 1011};
    site *at = open_site(loop, (pro_websocket_options){0});
    at->fiber = give_code;
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        pro_handle *client = join(at);
        send_frame(client, BINARY, test_pattern(5000), (size_t)results[i] + 1);
        expect_close(client, codes[i]);
    }
}

static int wait_for_a_cancel(pro_websocket *socket, void *arg) {
    (void)socket;
    ((site *)arg)->outcome = pro_await(pro_never()).error;
    return 0;
}

static int work_on_a_message(pro_websocket *socket, void *arg) {
    pro_result received = pro_await(pro_websocket_recv(socket));
    pro_result_release(&received);
    return wait_for_a_cancel(socket, arg);
}

TEST(fibers, are_cancelled_when_the_peer_leaves_but_may_finish_its_last_message) {
    site *at = open_site(loop, (pro_websocket_options){0});
    at->fiber = wait_for_a_cancel;
    pro_handle *client = join(at);
    SEND(client, PING, "");
    EXPECT(client, PONG, "");
    pro_handle_close(client);
    CHECK_OK(pro_loop_run(loop));
    CHECK_ERROR(at->outcome, PRO_ECANCELED);

    at->fiber = work_on_a_message;
    client = join(at);
    SEND(client, TEXT, "work");
    SEND(client, CLOSE, "");
    CHECK_ERROR(drain(client), PRO_EOF);
    settle(loop);
    CHECK_OK(at->outcome);
    pro_http_stop(at->server, loop, PRO_FOREVER);
    CHECK_OK(pro_loop_run(loop));
    CHECK_ERROR(at->outcome, PRO_ECANCELED);
}

TEST(stopping, says_going_away_and_still_delivers_what_was_under_way) {
    site *at = open_site(loop, (pro_websocket_options){0});
    pro_handle *client = join(at);
    pro_http_stop(at->server, loop, PRO_FOREVER);
    expect_close(client, 1001);
    SEND(client, TEXT, "crossed");
    SEND(client, CLOSE, "\x03\xE9");
    expect_message(receive(at), PRO_WEBSOCKET_TEXT, "crossed", 7);
    CHECK_ERROR(receive(at), PRO_EOF);
    expect_end(client);
    release_socket(at);
    CHECK_OK(pro_loop_run(loop));
}

TEST(stopping, cuts_a_stalled_peer_off_after_the_grace_period) {
    site *at = open_site(loop, (pro_websocket_options){0});
    join(at);
    probe *flood = start_flood(at);
    pro_http_stop(at->server, loop, PRO_MILLISECOND);
    CHECK_ERROR(finish(flood), PRO_ECLOSED);
    CHECK_ERROR(receive(at), PRO_ECLOSED);
}

TEST(stopping, the_loop_ends_every_request) {
    site *at = open_site(loop, (pro_websocket_options){0});
    pro_handle *client = join(at);
    SEND(client, TEXT_BEGINS, "part");
    probe *flood = start_flood(at), *each = start(loop, pro_websocket_recv_each(at->socket));
    at->fiber = echo;
    join(at);
    CHECK_OK(pro_loop_destroy(loop));
    CHECK(flood->result.error && each->result.error);
}
