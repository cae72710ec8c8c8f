/* Reaching the SSL_CTX and the SSL, and the choice of key type for clients restricted that way. */
#include "meeting.h"

#include <openssl/ssl.h>

static int set_suites(SSL_CTX *context, void *suites) {
    return SSL_CTX_set_ciphersuites(context, suites) ? 0 : PRO_EINVAL;
}

TEST(access, configures_the_context_at_each_load) {
    pro_tls_identity own = issued(NULL, "own", "DNS:a.test");
    pro_tls_options options = {
        .identity = own, .configure = set_suites, .configure_arg = "TLS_AES_128_GCM_SHA256"};
    pro_tls_config *server = server_config(options), *client = trusting(own);
    CHECK_TEXT(pro_tls_describe(meet(loop, server, client, "a.test").client).cipher,
               options.configure_arg);
    options.configure_arg = "TLS_CHACHA20_POLY1305_SHA256";
    CHECK_OK(pro_tls_config_reload(server, &options, NULL));

    options.configure_arg = "nonsense";
    pro_reason why;
    CHECK_ERROR(pro_tls_config_reload(server, &options, &why), PRO_EINVAL);
    CHECK_CONTAINS(why.text, "configure function failed: no cipher match");
    CHECK_TEXT(pro_tls_describe(meet(loop, server, client, "a.test").client).cipher,
               "TLS_CHACHA20_POLY1305_SHA256");
}

TEST(access, lends_the_ssl_until_the_handle_is_closed) {
    pro_tls_identity own = issued(NULL, "own", "DNS:a.test");
    meeting met =
        meet(loop, server_config((pro_tls_options){.identity = own}), trusting(own), "a.test");
    unsigned char keys[2][32] = {{1}, {2}};
    for (int i = 0; i < 2; i++)
        CHECK_EQ(SSL_export_keying_material(pro_tls_ssl(i ? met.server : met.client), keys[i],
                                            sizeof keys[i], "test", 4, NULL, 0, 0),
                 1);
    CHECK_MEMORY(keys[0], keys[1], sizeof keys[0]);
    CHECK_OK(pro_block_on(loop, pro_close(met.client)));
    CHECK(!pro_tls_ssl(met.client));
    CHECK(!pro_tls_ssl(tcp_pair(loop).near));
    CHECK(!pro_tls_ssl(NULL));
}

static int forgive(int is_valid, X509_STORE_CTX *check) {
    (void)is_valid, (void)check;
    return 1;
}

static int accept_any(SSL_CTX *context, void *arg) {
    (void)arg;
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, forgive);
    return 0;
}

static void expect_unverified(pro_handle *handle) {
    const char *chain;
    CHECK(!pro_tls_describe(handle).peer);
    CHECK_ERROR(pro_tls_peer_chain(handle, &chain), PRO_ENOENT);
}

TEST(access, a_certificate_that_the_program_lets_pass_is_not_called_verified) {
    pro_tls_identity root = authority("root"), forged = issued(NULL, "admin", "DNS:a.test");
    pro_tls_options options = {
        .identity = forged, .trust_file = root.certificate_file, .configure = accept_any};
    meeting met = meet(loop, server_config(options), client_config(options), "a.test");
    CHECK_OK(met.server_error);
    CHECK_OK(met.client_error);
    expect_unverified(met.server);
    expect_unverified(met.client);
}

static int trust_clients_of(SSL_CTX *context, void *path) {
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    return SSL_CTX_load_verify_file(context, path) ? 0 : PRO_ECERTIFICATE;
}

TEST(access, a_server_may_set_up_verification_itself) {
    pro_tls_identity root = authority("root");
    pro_tls_config *server =
        server_config((pro_tls_options){.identity = issued(&root, "site", "DNS:a.test"),
                                        .configure = trust_clients_of,
                                        .configure_arg = (void *)root.certificate_file});
    pro_tls_options visitor = {.identity = issued(&root, "user", "DNS:user.test"),
                               .trust_file = root.certificate_file};
    meeting met = meet(loop, server, client_config(visitor), "a.test");
    const char *chain;
    CHECK_OK(pro_tls_peer_chain(met.server, &chain));
    CHECK_TEXT(pro_tls_describe(met.server).peer, "CN=user");

    visitor.identity = issued(NULL, "stranger", "DNS:user.test");
    CHECK_ERROR(meet(loop, server, client_config(visitor), "a.test").server_error,
                PRO_ECERTIFICATE);
}

TEST(agreement, picks_the_first_key_type_that_the_client_supports) {
    pro_tls_identity root = authority("root");
    const char *hosts = "DNS:a.test,IP:127.0.0.1";
    pro_tls_identity more[] = {
        make_identity((certificate_plan){
            .name = "b-ed", .hosts = "DNS:b.test", .issuer = &root, .ed25519 = true}),
        issued(&root, "b-ec", "DNS:b.test"),
        make_identity(
            (certificate_plan){.name = "a-ed", .hosts = hosts, .issuer = &root, .ed25519 = true}),
        make_identity(
            (certificate_plan){.name = "a-rsa", .hosts = hosts, .issuer = &root, .rsa = true})};
    pro_tls_config *server =
        server_config((pro_tls_options){.identity = issued(&root, "a-ec", hosts),
                                        .more_identities = more,
                                        .more_identity_count = COUNT_OF(more)});
    pro_tls_config *client = trusting(root);
    const struct {
        const char *host, *algorithms, *ciphers_of_tls12, *subject;
    } cases[] = {{"a.test", "ed25519:RSA-PSS+SHA256:ECDSA+SHA256", NULL, "CN=a-ec"},
                 {"a.test", "RSA-PSS+SHA256", NULL, "CN=a-rsa"},
                 {"a.test", "ECDSA+SHA384:ed25519", NULL, "CN=a-ed"}, /* not for P-256 */
                 {"127.0.0.1", "ed25519", NULL, "CN=a-ed"},
                 {"b.test", "ECDSA+SHA256:ed25519", NULL, "CN=b-ed"},
                 {"b.test", "ECDSA+SHA256", NULL, "CN=b-ec"},
                 {"b.test", "RSA-PSS+SHA256", NULL, NULL},
                 {"a.test", "RSA+SHA256:ECDSA+SHA256", "aRSA:aECDSA", "CN=a-ec"},
                 {"a.test", "RSA+SHA256:ECDSA+SHA256", "aRSA", "CN=a-rsa"},
                 {"b.test", "ECDSA+SHA256", "aECDSA", "CN=b-ec"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        test_pair below = tcp_pair(loop);
        pro_handle *secure = wrap(client, below.far, cases[i].host);
        SSL *ssl = pro_tls_ssl(secure);
        CHECK(SSL_set1_sigalgs_list(ssl, cases[i].algorithms));
        if (cases[i].ciphers_of_tls12)
            CHECK(SSL_set_max_proto_version(ssl, TLS1_2_VERSION) &&
                  SSL_set_cipher_list(ssl, cases[i].ciphers_of_tls12));
        start(loop, pro_tls_handshake(wrap(server, below.near, NULL)));
        CHECK_ERROR(pro_block_on(loop, pro_tls_handshake(secure)), cases[i].subject ? 0 : PRO_ETLS);
        if (cases[i].subject)
            CHECK_TEXT(pro_tls_describe(secure).peer, cases[i].subject);
    }
}
