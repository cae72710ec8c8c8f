/* Which sessions a client keeps and offers. */
#include "meeting.h"

#include <openssl/ssl.h>
#include <stdio.h>

typedef struct parties {
    pro_tls_options serving, visiting;
    pro_tls_identity root, middle;
} parties;

static int limit_version(SSL_CTX *context, void *version) {
    return SSL_CTX_set_max_proto_version(context, *(int *)version) ? 0 : PRO_ETLS;
}

static parties make_parties(int *version) {
    parties both = {.root = authority("root")};
    both.middle = issued(&both.root, "middle", NULL);
    both.serving.identity = issued(&both.middle, "leaf", "DNS:a.test,DNS:b.test,DNS:c.test");
    both.visiting = (pro_tls_options){.trust_file = both.root.certificate_file,
                                      .session_cache_size = 64,
                                      .configure = limit_version,
                                      .configure_arg = version};
    return both;
}

/* The client reads, and so gets its tickets. */
static meeting visit(pro_handle *listener, pro_tls_config *server, pro_tls_config *client,
                     const char *host, bool resumes) {
    pro_loop *loop = pro_handle_loop(listener);
    test_pair below = {.far = connect_to(loop, listener)};
    below.near = open_handle(loop, pro_accept(listener));
    meeting met = meet_over(below, server, client, host);
    send_text(met.server, "x");
    expect_text(met.client, "x");
    CHECK_EQ(pro_tls_describe(met.client).resumed, resumes);
    CHECK_EQ(pro_tls_describe(met.server).resumed, resumes);
    return met;
}

TEST(client_resumption, is_by_host_and_port_and_off_by_default) {
    for (int version = TLS1_2_VERSION; version <= TLS1_3_VERSION; version++) {
        parties both = make_parties(&version);
        pro_tls_config *server = server_config(both.serving), *other = server_config(both.serving);
        pro_tls_config *client = client_config(both.visiting);
        pro_handle *port = tcp_listener(loop), *other_port = tcp_listener(loop);
        for (int round = 0; round < 4; round++) {
            CHECK_OK(pro_socket_reset(visit(port, server, client, "a.test", round).client));
            visit(port, server, client, "b.test", round);
            visit(other_port, other, client, "a.test", round);
        }
        visit(port, other, client, "a.test", false); /* as after the server's restart */
        visit(port, other, client, "a.test", true);

        both.visiting.session_cache_size = 0;
        client = client_config(both.visiting);
        visit(port, server, client, "a.test", false);
        visit(port, server, client, "a.test", false);
    }
}

TEST(client_resumption, drops_the_oldest_session_when_the_cache_is_full) {
    int version = TLS1_2_VERSION;
    parties both = make_parties(&version);
    both.visiting.session_cache_size = 2;
    pro_tls_config *server = server_config(both.serving), *client = client_config(both.visiting);
    pro_handle *port = tcp_listener(loop);
    visit(port, server, client, "a.test", false);
    visit(port, server, client, "b.test", false);
    visit(port, server, client, "c.test", false);
    visit(port, server, client, "b.test", true);
    visit(port, server, client, "a.test", false);
}

static int issue_many_tickets(SSL_CTX *context, void *arg) {
    (void)arg;
    return SSL_CTX_set_num_tickets(context, 100) ? 0 : PRO_ETLS;
}

TEST(client_resumption, uses_a_ticket_once_and_keeps_few_from_one_server) {
    int version = TLS1_3_VERSION;
    parties both = make_parties(&version);
    pro_tls_config *server = server_config(both.serving), *client = client_config(both.visiting);
    both.serving.configure = issue_many_tickets;
    pro_handle *port = tcp_listener(loop);
    visit(port, server, client, "a.test", false);
    visit(port, server_config(both.serving), client, "b.test", false);
    for (int i = 0; i < 3; i++) { /* a.test gave two, and a client that does not read gets none */
        test_pair below = {.far = connect_to(loop, port)};
        below.near = open_handle(loop, pro_accept(port));
        CHECK_EQ(pro_tls_describe(meet_over(below, server, client, "a.test").client).resumed,
                 i < 2);
    }
}

static void expect_chain(pro_handle *handle, pro_tls_identity leaf, pro_tls_identity root) {
    char *expected = test_alloc(8192);
    snprintf(expected, 8192, "%s%s", pem_of(leaf.certificate_file), pem_of(root.certificate_file));
    const char *chain;
    CHECK_OK(pro_tls_peer_chain(handle, &chain));
    CHECK_TEXT(chain, expected);
}

TEST(client_resumption, gives_both_sides_the_chain_of_the_full_handshake) {
    for (int version = TLS1_2_VERSION; version <= TLS1_3_VERSION; version++) {
        parties both = make_parties(&version);
        both.serving.trust_file = both.root.certificate_file;
        both.serving.client_certificate_optional = true;
        pro_tls_config *server = server_config(both.serving);
        pro_tls_config *anonymous = client_config(both.visiting);
        both.visiting.identity = issued(&both.middle, "member", "DNS:m.test");
        pro_tls_config *member = client_config(both.visiting);
        pro_handle *port = tcp_listener(loop);
        for (int round = 0; round < 3; round++) {
            meeting met = visit(port, server, member, "a.test", round);
            expect_chain(met.client, both.serving.identity, both.root);
            expect_chain(met.server, both.visiting.identity, both.root);
            CHECK(!pro_tls_describe(visit(port, server, anonymous, "a.test", round).server).peer);
        }
    }
}
