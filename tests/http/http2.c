/* What only HTTP/2 has: streams, windows and GOAWAY. */
#include "rig/frames.h"
#include "rig/site.h"

enum {
    FIRST_WINDOW = 16 * 1024,
    WIDE_WINDOW = 128 * 1024
};

static client *visit_settled(site *server) {
    client *visitor = visit(server, HTTP2);
    round_trip(visitor);
    return visitor;
}

TEST(streams, are_answered_in_any_order) {
    site *server = plain_site(loop);
    client *visitor = visit_settled(server);
    CHECK_EQ(visitor->settings[NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS], 100);
    scene held[100];
    for (size_t i = 0; i < 100; i++)
        held[i] = hold_call(server, send_call(visitor, padded("GET /hold/", 'x', i, ""), NULL));
    for (size_t i = 100; i--;) {
        pro_http_reply_text(held[i].exchange, 200, pro_http_param(held[i].exchange, "rest"));
        CHECK_REPLY(held[i].call, 200, padded("", 'x', i, ""));
    }
}

TEST(streams, over_the_limit_are_refused) {
    site *server = site_with(loop, (pro_http_options){.stream_limit = 1});
    client *visitor = visit(server, HTTP2);
    call *first = send_call(visitor, "GET /hold", NULL),
         *second = fetch(visitor, "GET /hold", NULL);
    CHECK_EQ(second->reset_code, NGHTTP2_REFUSED_STREAM);
    pro_http_end(next_held(server));
    CHECK_REPLY(first, 200, "");
    CHECK_REPLY(fetch(visitor, "GET /hello", NULL), 200, "hello");
}

TEST(streams, fail_alone) {
    scene held = hold_request(loop, HTTP2, "GET /hold", NULL);
    const char *const malformed[] = {"Upper: 1\r\n", "connection: close\r\n", "a: b\nc\r\n",
                                     "content-length: 1\r\n"};
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        CHECK_EQ(fetch(held.client, "GET /hello", malformed[i])->reset_code,
                 NGHTTP2_PROTOCOL_ERROR);
    CHECK_REPLY(fetch(held.client, "GET /hello", "host: other\r\n"), 400, NULL);
    CHECK_REPLY(fetch(held.client, "GET /hello", padded("a: ", 'x', 40000, "\r\n")), 431, NULL);
    call *longer = open_call(held.client, "POST /echo", "content-length: 1\r\n");
    send_body(longer, "ab", 2, true);
    CHECK_CUT_OFF(longer);
    CHECK_OK(pro_http_cancelled(held.exchange));
    pro_http_end(held.exchange);
    CHECK_REPLY(held.call, 200, "");
}

TEST(streams, may_end_with_trailers) {
    call *request = open_call(visit(plain_site(loop), HTTP2), "POST /echo", NULL);
    send_body(request, "abc", 3, false);
    send_frame(request->client, NGHTTP2_HEADERS, NGHTTP2_FLAG_END_HEADERS | NGHTTP2_FLAG_END_STREAM,
               request->id, "\0\1a\1b", 5);
    CHECK_REPLY(request, 200, "abc");
}

TEST(streams, with_an_unread_body_are_reset_soon_after_their_reply) {
    stop_clock(loop);
    client *visitor = visit(plain_site(loop), HTTP2);
    call *endless = open_call(visitor, "PUT /hello", NULL),
         *ended = open_call(visitor, "PUT /hello", NULL);
    CHECK_REPLY(endless, 405, NULL);
    CHECK_REPLY(ended, 405, NULL);
    send_body(ended, "a", 1, true);
    pass_time(loop, 200 * MS);
    call *later = await_call(open_call(visitor, "PUT /hello", NULL));
    round_trip(visitor);
    CHECK(!endless->is_reset);
    pass_time(loop, 100 * MS);
    round_trip(visitor);
    CHECK(endless->is_reset && !ended->is_reset && !later->is_reset);
    CHECK_EQ(endless->reset_code, NGHTTP2_NO_ERROR);
    PASS_TIME_UNTIL(loop, later->is_reset);
}

TEST(streams, of_files_and_memory_share_the_connection) {
    const char *data = test_pattern(MIB);
    pro_handle *file = file_with(loop, "file", data, MIB);
    site *server = plain_site(loop);
    client *visitor = visit(server, HTTP2);
    scene held[21];
    for (size_t i = 0; i < 21; i++)
        held[i] = hold_call(server, send_call(visitor, "GET /hold", NULL));
    pro_http_reply_file(held[20].exchange, 200, NULL, file, 0, MIB);
    for (size_t i = 0; i < 20; i++)
        if (i % 4)
            pro_http_reply_file(held[i].exchange, 200, NULL, file, i, 3000 * i);
        else
            pro_http_reply(held[i].exchange, 200, NULL, data + i, 3000 * i);
    abandon(held[19].call);
    for (size_t i = 0; i < 19; i++)
        expect_body(held[i].call, data + i, 3000 * i);
    expect_body(held[20].call, data, MIB);
}

TEST(http2, leaves_out_the_headers_of_http1) {
    scene held = hold_request(loop, HTTP2, "GET /hold", NULL);
    CHECK_OK(pro_http_add_header(held.exchange, "Upgrade", "websocket"));
    pro_http_reply_error(held.exchange, 426);
    CHECK_REPLY(held.call, 426, NULL);
    CHECK(!strstr(held.call->headers.data, "upgrade") &&
          !strstr(held.call->headers.data, "connection"));
}

TEST(http2, resets_a_reply_whose_head_is_too_large) {
    scene held = hold_request(loop, HTTP2, "GET /hold", NULL);
    CHECK_OK(pro_http_add_header(held.exchange, "Large", padded("", 'x', 70000, "")));
    pro_http_end(held.exchange);
    CHECK_EQ(await_call(held.call)->reset_code, NGHTTP2_INTERNAL_ERROR);
    CHECK_REPLY(fetch(held.client, "GET /hello", NULL), 200, "hello");
}

TEST(http2, takes_its_preface_byte_by_byte) {
    client *visitor = visit_raw(plain_site(loop));
    for (const char *next = PREFACE; *next; next++) {
        send_bytes(visitor, next, 1);
        run_dry(loop);
    }
    send_frame(visitor, NGHTTP2_SETTINGS, 0, 0, NULL, 0);
    send_frame(visitor, NGHTTP2_HEADERS, NGHTTP2_FLAG_END_HEADERS | NGHTTP2_FLAG_END_STREAM, 1,
               "\x82\x86\1\1a\4\6/hello", 13);
    RUN_UNTIL(loop, visitor->received.size > 5 &&
                        strcmp(visitor->received.data + visitor->received.size - 5, "hello") == 0);
}

TEST(http2, ends_a_connection_that_breaks_the_protocol) {
    scene held = hold_request(loop, HTTP2, "GET /hold", NULL);
    send_frame(held.client, NGHTTP2_DATA, 0, 0, "a", 1);
    await_close(held.client);
    CHECK_EQ(held.client->goaway_code, NGHTTP2_PROTOCOL_ERROR);
    CHECK_ERROR(pro_http_cancelled(held.exchange), PRO_ECANCELED);
    pro_http_end(held.exchange);
}

TEST(http2, announces_a_stop_before_it_names_the_last_stream) {
    stop_clock(loop);
    scene held = hold_request(loop, HTTP2, "GET /hold", NULL);
    pro_handle_close(held.site->listener);
    RUN_UNTIL(loop, held.client->goaways);
    CHECK_EQ(held.client->goaway_id, INT32_MAX);
    call *crossing = fetch(held.client, "GET /hello", NULL);
    PASS_TIME_UNTIL(loop, held.client->goaways == 2);
    CHECK_EQ(held.client->goaway_id, crossing->id);
    CHECK_EQ(held.client->goaway_code, NGHTTP2_NO_ERROR);
    call *late = send_call(held.client, "GET /hello", NULL);
    round_trip(held.client);
    pro_http_end(held.exchange);
    CHECK_REPLY(held.call, 200, "");
    CHECK_CUT_OFF(late);
}

TEST(http2, announces_a_stop_to_a_new_client_after_its_request_or_a_second) {
    stop_clock(loop);
    site *server = plain_site(loop);
    client *asking = visit_settled(server), *silent = visit_settled(server);
    pro_handle_close(server->listener);
    pass_time(loop, 900 * MS);
    round_trip(asking);
    CHECK_EQ(asking->goaways, 0);
    CHECK_REPLY(fetch(asking, "GET /hello", NULL), 200, "hello");
    RUN_UNTIL(loop, asking->goaways);
    pass_time(loop, 200 * MS);
    RUN_UNTIL(loop, silent->goaways);
}

TEST(http2, limits_the_time_for_a_preface_and_a_header_block) {
    stop_clock(loop);
    site *server = plain_site(loop);
    client *stalled = visit_settled(server), *idle = visit_settled(server),
           *early = visit_raw(server);
    send_string(early, "PRI * HTTP/2.0\r\n\r\n");
    send_frame(stalled, NGHTTP2_HEADERS, 0, 1, "\x82", 1);
    pass_time(loop, 9 * SECOND);
    send_frame(stalled, NGHTTP2_CONTINUATION, 0, 1, "\x86", 1);
    CHECK(!stalled->error && !early->error);
    pass_time(loop, 1500 * MS);
    await_close(stalled);
    await_close(early);
    CHECK_REPLY(fetch(idle, "GET /hello", NULL), 200, "hello");
}

/* ---- Flow control ---- */

TEST(window, reopens_only_as_the_handler_reads) {
    const char *data = test_pattern(MIB);
    char *got = test_alloc(MIB);
    scene held = hold_upload(plain_site(loop), HTTP2, NULL);
    send_body(held.call, data, MIB, true);
    for (size_t taken = 0; taken < MIB;) {
        round_trip(held.client);
        CHECK_LE(MIB - held.call->unsent_size, taken + WIDE_WINDOW);
        pro_result result = pro_block_on(loop, pro_http_read(held.exchange, got + taken, 50000));
        CHECK_OK(result);
        taken += (size_t)result.bytes;
    }
    CHECK_MEMORY(got, data, MIB);
    pro_http_end(held.exchange);
}

/* The handler reads one byte of a large body. Returns how much the client could then send. */
static size_t stall_upload(scene held, const char *data) {
    send_body(held.call, data, MIB, true);
    round_trip(held.client);
    CHECK_BYTES(pro_block_on(held.site->loop, pro_http_read(held.exchange, &(char){0}, 1)), 1);
    round_trip(held.client);
    round_trip(held.client); /* the first answer may overtake the WINDOW_UPDATE */
    return MIB - held.call->unsent_size;
}

TEST(window, of_streams_that_are_not_read_is_bounded_and_holds_up_no_other) {
    stop_clock(loop);
    const char *data = test_pattern(MIB);
    site *server = plain_site(loop);
    client *visitor = visit_settled(server);
    uint64_t before = bytes_held(loop);
    scene held[99];
    for (size_t i = 0; i < COUNT_OF(held); i++) {
        held[i] = hold_call(server, open_call(visitor, "POST /hold", NULL));
        if (i < 50)
            send_body(held[i].call, data, MIB, true);
        else
            CHECK_EQ(stall_upload(held[i], data), i < 58 ? WIDE_WINDOW : FIRST_WINDOW);
    }
    CHECK_LE(bytes_held(loop) - before, 4 * MIB);
    expect_body(post(visitor, "POST /echo", data, MIB), data, MIB);
    for (size_t i = 0; i < COUNT_OF(held); i++)
        pro_http_end(held[i].exchange);
}

TEST(window, is_widened_again_after_uploads_that_were_read_or_dropped) {
    const char *data = test_pattern(MIB);
    site *server = plain_site(loop);
    client *visitor = visit_settled(server);
    scene held[18];
    for (size_t i = 0; i < COUNT_OF(held); i++) {
        held[i] = hold_call(server, open_call(visitor, "POST /hold", NULL));
        CHECK_EQ(stall_upload(held[i], data), WIDE_WINDOW);
        if (i % 2)
            abandon(held[i].call);
        else
            CHECK_BYTES(pro_block_on(loop, pro_http_read_body(held[i].exchange, MIB)), MIB - 1);
    }
    for (size_t i = 0; i < COUNT_OF(held); i++)
        pro_http_end(held[i].exchange);
}

TEST(window, lets_a_short_body_end_after_its_reply) {
    stop_clock(loop);
    call *request = open_call(visit_settled(plain_site(loop)), "PUT /hello", NULL);
    send_body(request, test_alloc(WIDE_WINDOW), WIDE_WINDOW, true);
    CHECK_REPLY(request, 405, NULL);
    RUN_UNTIL(loop, !request->unsent_size);
}

/* Until a client has seen the settings, it may send more than they allow. */
TEST(window, that_was_used_before_the_settings_came_reopens) {
    const char *data = test_pattern(MIB);
    expect_body(post(visit(plain_site(loop), HTTP2), "POST /echo", data, MIB), data, MIB);
}

TEST(window, that_is_overrun_ends_the_stream) {
    scene held = hold_upload(plain_site(loop), HTTP2, NULL);
    const char *data = test_alloc(16384);
    for (int i = 0; i < 9; i++)
        send_frame(held.client, NGHTTP2_DATA, 0, held.call->id, data, 16384);
    CHECK_CUT_OFF(held.call);
    CHECK_EQ(held.call->reset_code | held.client->goaway_code, NGHTTP2_FLOW_CONTROL_ERROR);
    RUN_UNTIL(loop, pro_http_cancelled(held.exchange));
    pro_http_end(held.exchange);
}

TEST(window, that_never_opens_holds_no_data_and_times_out) {
    stop_clock(loop);
    const char *data = test_pattern(MIB);
    pro_handle *file = file_with(loop, "file", data, MIB);
    site *server = plain_site(loop);
    client *visitor = visit_settled(server);
    send_setting(visitor, NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, 0);
    uint64_t before = bytes_held(loop);
    for (int i = 0; i < 100; i++) {
        pro_http_exchange *held = hold_call(server, send_call(visitor, "GET /hold", NULL)).exchange;
        if (i % 2)
            pro_http_reply_file(held, 200, NULL, file, 0, MIB);
        else
            pro_http_reply_borrowed(held, 200, NULL, data, MIB, NULL, NULL);
    }
    CHECK_LE(bytes_held(loop) - before, 100 * (6 * KIB));
    open_window(visitor->last, 1000);
    expect_body(visitor->last, data, MIB);
    for (int i = 0; i < 5; i++) { /* signs of life do not keep them */
        pass_time(loop, 11 * SECOND);
        round_trip(visitor);
    }
    CHECK_EQ(server->finished, 1);
    pass_time(loop, 6 * SECOND);
    await_finished(server, 100);
    CHECK_EQ(await_call(visitor->first)->reset_code, NGHTTP2_CANCEL);
}

TEST(window, of_the_connection_that_stays_shut_times_out) {
    stop_clock(loop);
    site *server = plain_site(loop);
    client *visitor = visit(server, HTTP2);
    visitor->withholds_window = true;
    send_setting(visitor, NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, MIB);
    scene held = hold_call(server, send_call(visitor, "GET /hold", NULL));
    probe *writing = start(loop, pro_http_write(held.exchange, test_alloc(MIB), MIB));
    pass_time(loop, 61 * SECOND);
    CHECK_ERROR(finish(writing), PRO_ETIMEDOUT);
    CHECK_EQ(writing->result.bytes, 65535);
    pro_http_end(held.exchange);
}

TEST(window, may_open_byte_by_byte) {
    site *server = plain_site(loop);
    client *visitor = visit(server, HTTP2);
    send_setting(visitor, NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, 1);
    CHECK_REPLY(fetch(visitor, "GET /hello", NULL), 200, "hello");
    scene held = hold_call(server, send_call(visitor, "GET /hold", NULL));
    pro_http_reply_file(held.exchange, 200, NULL, file_with(loop, "file", "a file", 6), 0, 6);
    CHECK_REPLY(held.call, 200, "a file");
}

/* ---- Floods ---- */

static void expect_calmed(site *server, client *visitor, uint64_t before) {
    expect_hello(server, HTTP2);
    await_close(visitor);
    CHECK_EQ(visitor->goaway_code, NGHTTP2_ENHANCE_YOUR_CALM);
    CHECK_LE(bytes_held(server->loop) - before, 2 * MIB);
}

TEST(flood, of_resets_ends_the_connection) {
    stop_clock(loop);
    site *server = plain_site(loop);
    client *visitor = visit_settled(server);
    uint64_t before = bytes_held(loop);
    for (int i = 0; i < 2000; i++)
        abandon(open_call(visitor, "POST /echo", NULL));
    expect_calmed(server, visitor, before);
    CHECK_LE(server->finished, 502);
}

TEST(flood, of_requests_that_the_server_must_reset_ends_the_connection) {
    stop_clock(loop);
    site *server = plain_site(loop);
    client *visitor = visit_settled(server);
    uint64_t before = bytes_held(loop);
    for (int i = 0; i < 600 && !visitor->goaways; i++)
        fetch(visitor, "GET /hello", "Upper: 1\r\n");
    expect_calmed(server, visitor, before);
}

TEST(flood, of_resets_cannot_pile_up_handlers_that_go_on) {
    site *server = site_with(loop, (pro_http_options){.stream_limit = 5});
    client *visitor = visit_settled(server);
    for (int i = 0; i < 10; i++)
        abandon(hold_call(server, send_call(visitor, "GET /hold", NULL)).call);
    CHECK_EQ(fetch(visitor, "GET /hold", NULL)->reset_code, NGHTTP2_REFUSED_STREAM);
    for (int i = 0; i < 10; i++)
        pro_http_end(server->held[i]);
    CHECK_REPLY(fetch(visitor, "GET /hello", NULL), 200, "hello");
}

TEST(flood, is_not_seen_in_resets_among_finished_requests) {
    stop_clock(loop);
    client *visitor = visit_settled(plain_site(loop));
    for (int i = 0; i < 600; i++) {
        abandon(open_call(visitor, "POST /echo", NULL));
        CHECK_REPLY(fetch(visitor, "GET /hello", NULL), 200, "hello");
    }
}

static void check_continuations(pro_loop *loop, const void *payload, size_t size) {
    site *server = plain_site(loop);
    client *visitor = visit_settled(server);
    uint64_t before = bytes_held(loop);
    send_frame(visitor, NGHTTP2_HEADERS, 0, 1, "\x82\x86\x84\x41\1a", 6);
    for (int i = 0; i < 200; i++)
        send_frame(visitor, NGHTTP2_CONTINUATION, 0, 1, payload, size);
    expect_calmed(server, visitor, before);
}

TEST(flood, of_empty_continuations_ends_the_connection) {
    check_continuations(loop, NULL, 0);
}

/* Each byte stands for "accept-encoding: gzip, deflate". */
TEST(flood, of_headers_that_decode_to_much_ends_the_connection) {
    check_continuations(loop, padded("", '\x90', 4000, ""), 4000);
}

TEST(flood, of_pings_from_a_client_that_never_reads_holds_little) {
    site *server = plain_site(loop);
    client *visitor = visit_narrowly(server, HTTP2);
    round_trip(visitor);
    uint64_t before = bytes_held(loop);
    stop_reading(visitor);
    for (int i = 0; i < 60000; i++)
        send_frame(visitor, NGHTTP2_PING, 0, 0, "12345678", 8);
    expect_hello(server, HTTP2);
    CHECK_LE(bytes_held(loop) - before, 800 * KIB);
}
