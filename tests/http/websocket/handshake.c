#include "peer.h"

#include <stdio.h>

TEST(handshake, answers_the_key_of_the_rfc) {
    site *at = open_site(loop, (pro_websocket_options){0});
    const char *head = read_head(ask(at, UPGRADE "Sec-WebSocket-Extensions: x-zip\r\n\r\n"));
    CHECK_CONTAINS(head, "HTTP/1.1 101 ");
    CHECK_CONTAINS(head, "\r\nSec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n");
    CHECK_CONTAINS(head, "\r\nUpgrade: websocket\r\n");
    CHECK(!strstr(head, "Extensions") && !strstr(head, "Protocol:"));
    RUN_UNTIL(loop, at->socket);
    pro_websocket_info info = pro_websocket_describe(at->socket);
    CHECK(info.loop == loop && !info.protocol && !info.close_code);
}

TEST(handshake, refuses_each_bad_request_with_its_status) {
    static const struct {
        const char *request, *status;
        int error;
    } cases[] = {
        {REQUEST_LINES "\r\n", "426", PRO_ENOTSUP},
        {REQUEST_LINES VERSION_LINE KEY_LINE "\r\n", "426", PRO_ENOTSUP},
        {REQUEST_LINES SWITCH_LINES KEY_LINE "Sec-WebSocket-Version: 8\r\n\r\n", "426",
         PRO_ENOTSUP},
        {"POST / HTTP/1.1\r\nHost: a\r\n" SWITCH_LINES VERSION_LINE KEY_LINE "\r\n", "426",
         PRO_ENOTSUP},
        {"GET / HTTP/1.0\r\n" SWITCH_LINES VERSION_LINE KEY_LINE "\r\n", "426", PRO_ENOTSUP},
        {UPGRADE "Content-Length: 1\r\n\r\nx", "426", PRO_ENOTSUP},
        {REQUEST_LINES SWITCH_LINES VERSION_LINE "\r\n", "400", PRO_EINVAL},
        {REQUEST_LINES SWITCH_LINES VERSION_LINE "Sec-WebSocket-Key: c2hvcnQ=\r\n\r\n", "400",
         PRO_EINVAL},
        {UPGRADE KEY_LINE "\r\n", "400", PRO_EINVAL},
        {UPGRADE "Origin: http://a.test\r\nOrigin: http://b.test\r\n\r\n", "403", PRO_EACCES}};
    site *at = open_site(loop, (pro_websocket_options){0});
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *head = read_head(ask(at, cases[i].request));
        CHECK_MEMORY(head + strlen("HTTP/1.1 "), cases[i].status, 3);
        CHECK_ERROR(at->outcome, cases[i].error);
        if (cases[i].error == PRO_ENOTSUP)
            CHECK_CONTAINS(head, VERSION_LINE "Upgrade: websocket\r\n");
    }
    at->options.timeout = -1;
    CHECK_CONTAINS(read_head(ask(at, UPGRADE "\r\n")), "HTTP/1.1 500 ");
    CHECK(!at->socket);
}

static bool admits(site *at, const char *origin) {
    char request[512];
    snprintf(request, sizeof request, UPGRADE "Origin: %s\r\n\r\n", origin);
    const char *head = read_head(ask(at, request));
    CHECK_CONTAINS(head, at->outcome ? "HTTP/1.1 403 " : "HTTP/1.1 101 ");
    return !at->outcome;
}

TEST(handshake, admits_only_its_own_origin_unless_told_otherwise) {
    site *at = open_site(loop, (pro_websocket_options){0});
    CHECK(admits(at, "http://a.test") && admits(at, "https://A.test"));
    static const char *const others[] = {"http://b.test",
                                         "http://a.test:81",
                                         "http://a.test.b.test",
                                         "http://ba.test",
                                         "a.test",
                                         "null",
                                         "*",
                                         ""};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        CHECK(!admits(at, others[i]));
    at->options.origins = "https://b.test, https://c.test:8443";
    CHECK(admits(at, "https://b.test") && admits(at, "https://c.test:8443"));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        CHECK(!admits(at, others[i]));
    CHECK(!admits(at, "http://a.test") && !admits(at, "https://c.test"));
    at->options.origins = "*";
    CHECK(admits(at, "null"));
}

TEST(handshake, agrees_on_the_servers_best_protocol) {
    site *at = open_site(loop, (pro_websocket_options){.protocols = "v3, v2,v1"});
    CHECK_CONTAINS(read_head(ask(at, UPGRADE "Sec-WebSocket-Protocol: v1, V3, v33\r\n"
                                             "Sec-WebSocket-Protocol: x,v2\r\n\r\n")),
                   "\r\nSec-WebSocket-Protocol: v2\r\n");
    RUN_UNTIL(loop, at->socket);
    CHECK_TEXT(pro_websocket_describe(at->socket).protocol, "v2");
    const char *head = read_head(ask(at, UPGRADE "Sec-WebSocket-Protocol: v\r\n\r\n"));
    CHECK(!at->outcome && !strstr(head, "Protocol:"));
}

TEST(handshake, keeps_frames_that_came_with_the_request) {
    site *at = open_site(loop, (pro_websocket_options){0});
    pro_iovec wire = {test_alloc(512), sizeof UPGRADE + 1};
    memcpy(wire.data, UPGRADE "\r\n", wire.size);
    add_frame(&wire, TEXT, "one", 3);
    add_frame(&wire, TEXT_BEGINS, "tw", 2);
    pro_handle *client = ask(at, "");
    CHECK_OK(pro_block_on(loop, pro_write(client, wire.data, wire.size)));
    read_head(client);
    SEND(client, LAST, "o");
    RUN_UNTIL(loop, at->socket);
    expect_message(receive(at), PRO_WEBSOCKET_TEXT, "one", 3);
    expect_message(receive(at), PRO_WEBSOCKET_TEXT, "two", 3);
}

TEST(handshake, gives_the_handler_an_ended_connection_if_the_client_has_left) {
    site *at = open_site(loop, (pro_websocket_options){0});
    at->outcome = PRO_EAGAIN;
    pro_handle *client = ask(at, UPGRADE "\r\n");
    RUN_UNTIL(loop, !at->outcome);
    pro_socket_reset(client);
    RUN_UNTIL(loop, at->socket);
    CHECK_ERROR(receive(at), PRO_ECONNRESET);
    CHECK_EQ(pro_websocket_describe(at->socket).close_code, 1006);
}
