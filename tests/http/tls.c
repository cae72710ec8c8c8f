/* HTTPS, with each protocol chosen by ALPN. */
#include "rig/site.h"
#include "support/certificates.h"

typedef struct secure_site {
    site *site;
    pro_tls_identity identity;
} secure_site;

static secure_site secure_site_with(pro_loop *loop, pro_http_options options) {
    pro_tls_identity identity =
        make_identity((certificate_plan){.name = "site", .hosts = "DNS:test"});
    options.tls =
        server_config((pro_tls_options){.identity = identity, .protocols = pro_http_protocols()});
    return (secure_site){site_with(loop, options), identity};
}

static client *visit_securely(secure_site server, http_version version) {
    pro_tls_config *config = client_config(
        (pro_tls_options){.trust_file = server.identity.certificate_file,
                          .protocols = version == HTTP2 ? "http/1.1,h2" : "http/1.1"});
    return client_on(wrap(config, connect_to_site(server.site), "test"), version);
}

HTTP_TEST(https, carries_bodies_and_files) {
    const char *data = test_pattern(MIB);
    secure_site server = secure_site_with(loop, (pro_http_options){0});
    client *visitor = visit_securely(server, version);
    expect_body(post(visitor, "POST /echo", data, MIB), data, MIB);
    scene held = hold_call(server.site, send_call(visitor, "GET /hold", NULL));
    CHECK_TEXT(pro_tls_describe(pro_http_socket(held.exchange)).protocol,
               version == HTTP2 ? "h2" : "http/1.1");
    pro_http_reply_file(held.exchange, 200, NULL, file_with(loop, "file", data, MIB), 0, MIB);
    expect_body(held.call, data, MIB);
}

HTTP_TEST(https, cancels_a_handler_whose_client_leaves) {
    secure_site server = secure_site_with(loop, (pro_http_options){0});
    scene held =
        hold_call(server.site, send_call(visit_securely(server, version), "GET /hold", NULL));
    pro_handle_close(held.client->socket);
    RUN_UNTIL(loop, pro_http_cancelled(held.exchange));
    pro_http_end(held.exchange);
    await_finished(server.site, 1);
}

HTTP_TEST(https, gives_503_over_the_limit_and_stops_cleanly) {
    stop_clock(loop);
    secure_site server = secure_site_with(loop, (pro_http_options){.connection_limit = 1});
    client *first = visit_securely(server, version);
    CHECK_REPLY(fetch(first, "GET /hello", NULL), 200, "hello");
    CHECK_REPLY(fetch(visit_securely(server, version), "GET /hello", NULL), 503, NULL);
    pro_handle_close(server.site->listener);
    PASS_TIME_UNTIL(loop, first->error && server.site->serving->finals);
    CHECK_ERROR(first->error, PRO_EOF);
}

TEST(https, drops_a_stalled_handshake_and_plain_text) {
    stop_clock(loop);
    secure_site server = secure_site_with(loop, (pro_http_options){0});
    client *stalled = visit_raw(server.site), *plain = visit_raw(server.site);
    send_string(stalled, "\x16\x03\x01");
    send_string(plain, "GET /hello HTTP/1.1\r\nHost: a\r\n\r\n");
    await_close(plain);
    pass_time(loop, 9 * SECOND);
    CHECK_OK(stalled->error);
    pass_time(loop, 2 * SECOND);
    await_close(stalled);
    CHECK_EQ(server.site->finished, 0);
}
