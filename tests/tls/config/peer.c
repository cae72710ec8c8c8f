/* Against a peer that calls OpenSSL itself, and so can do what a TLS handle never does. */
#include "openssl_peer.h"
#include "support/layers.h"

#include <openssl/x509v3.h>

static pro_tls_identity identity_for(const char *name, const char *hosts) {
    return make_identity((certificate_plan){.name = name, .hosts = hosts});
}

TEST(peer, is_told_the_authorities_and_resumes_with_its_name_and_certificate) {
    pro_tls_identity member = identity_for("member", "DNS:c.test");
    pro_tls_config *server = server_config((pro_tls_options){
        .identity = identity_for("own", "DNS:a.test"), .trust_file = member.certificate_file});
    for (int version = TLS1_2_VERSION; version <= TLS1_3_VERSION; version++) {
        SSL_CTX *context = context_for(TLS_client_method(), &member);
        SSL_CTX_set_max_proto_version(context, version);
        peer first = face(loop, context, server, NULL), second = face(loop, context, server, NULL);
        SSL_set_tlsext_host_name(first.ssl, "a.test");
        SSL_set_tlsext_host_name(second.ssl, "a.test");
        converse(first);
        CHECK_EQ(sk_X509_NAME_num(SSL_get0_peer_CA_list(first.ssl)), 1);

        CHECK(SSL_set_session(second.ssl, SSL_get_session(first.ssl)));
        converse(second);
        CHECK(SSL_session_reused(second.ssl));
        CHECK_TEXT(pro_tls_describe(second.ours).peer, "CN=member");
        CHECK_TEXT(pro_tls_describe(second.ours).server_name, "a.test");
    }
}

TEST(peer, is_refused_with_tls_1_2_when_1_3_is_required) {
    SSL_CTX *context = context_for(TLS_client_method(), NULL);
    SSL_CTX_set_max_proto_version(context, TLS1_2_VERSION);
    pro_tls_options options = {.identity = identity_for("own", "DNS:a.test"),
                               .require_tls13 = true};
    peer client = face(loop, context, server_config(options), NULL);
    CHECK_EQ(shake(client), SSL_ERROR_SSL);
    CHECK_ERROR(read_a_byte(client.ours), PRO_ETLS);
}

TEST(peer, gets_the_fallback_for_a_leading_dot_and_is_not_named_midway) {
    pro_tls_identity own = identity_for("own", "DNS:a.test");
    pro_tls_identity below = identity_for("below", "DNS:x.b.test");
    pro_tls_config *server = server_config(
        (pro_tls_options){.identity = own, .more_identities = &below, .more_identity_count = 1});
    peer client = face(loop, context_for(TLS_client_method(), NULL), server, NULL);
    SSL_set_tlsext_host_name(client.ssl, ".b.test");
    CHECK_EQ(shake(client), SSL_ERROR_NONE);
    CHECK(!pro_tls_describe(client.ours).server_name);
    CHECK_EQ(X509_check_host(SSL_get0_peer_certificate(client.ssl), "a.test", 0, 0, NULL), 1);
}

static int pad_ticket(SSL *ssl, void *arg) {
    (void)arg;
    return SSL_SESSION_set1_ticket_appdata(SSL_get_session(ssl), test_pattern(2000), 2000);
}

/* Our side has begun on a ticket that spans records, and the last of those is still to come. */
static peer midway_through_a_ticket(pro_loop *loop) {
    pro_tls_identity own = identity_for("own", "DNS:a.test");
    SSL_CTX *context = context_for(TLS_server_method(), &own);
    CHECK(SSL_CTX_set_max_send_fragment(context, 512));
    CHECK(SSL_CTX_set_session_ticket_cb(context, pad_ticket, NULL, NULL));
    peer server =
        face(loop, context, client_config((pro_tls_options){.trust_file = own.certificate_file}),
             "a.test");
    CHECK_EQ(shake(server), SSL_ERROR_NONE);
    send_all_but(server, 1);
    static char byte;
    start(loop, pro_read(server.ours, &byte, 1));
    settle(loop);
    return server;
}

TEST(peer, gets_a_shutdown_that_was_submitted_midway_through_its_ticket) {
    peer server = midway_through_a_ticket(loop);
    probe *ending = start(loop, pro_shutdown(server.ours));
    settle(loop);
    expect_shutdown(server);
    CHECK_OK(finish(ending));
}

TEST(peer, gets_a_write_that_was_submitted_midway_through_its_ticket) {
    peer server = midway_through_a_ticket(loop);
    probe *writing = start(loop, pro_write(server.ours, "data", 4));
    settle(loop);
    char text[4];
    while (SSL_read(server.ssl, text, sizeof text) <= 0)
        take_turn(server);
    CHECK_MEMORY(text, "data", 4);
    CHECK_OK(finish(writing));
}
