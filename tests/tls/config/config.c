/* Who is trusted, what is agreed on, and what a bad configuration is told. */
#include "meeting.h"
#include "support/layers.h"

#include <stdio.h>

static void expect_refusal(meeting met, const char *cause) {
    CHECK_ERROR(met.client_error, PRO_ECERTIFICATE);
    CHECK_CONTAINS(pro_tls_describe(met.client).failure, cause);
    CHECK_ERROR(met.server_error, PRO_ETLS);
    CHECK_ERROR(pro_block_on(pro_handle_loop(met.client), pro_write(met.client, "x", 1)),
                PRO_ECERTIFICATE);
}

TEST(trust, checks_the_name_or_address_through_an_intermediate) {
    pro_tls_identity root = authority("root");
    pro_tls_identity middle = issued(&root, "middle", NULL);
    pro_tls_config *server = server_config((pro_tls_options){
        .identity = issued(&middle, "leaf", "DNS:a.test,DNS:*.wild.test,IP:127.0.0.1,IP:::1")});
    pro_tls_config *client = trusting(root);
    const char *good[] = {"a.test", "A.Test.", "x.wild.test", "127.0.0.1", "::1", "[::1]"};
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        meeting met = meet(loop, server, client, good[i]);
        CHECK_OK(met.client_error);
        CHECK_TEXT(pro_tls_describe(met.client).peer, "CN=leaf");
        CHECK_TEXT(pro_tls_describe(met.client).version, "TLSv1.3");
        CHECK_EQ(pro_tls_describe(met.server).server_name != NULL, i < 3);
    }
    const char *bad[] = {"b.test",    "x.a.test", "wild.test",       "x.y.wild.test",
                         "127.0.0.2", "leaf",     "127.0.0.1.b.test"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        expect_refusal(meet(loop, server, client, bad[i]), "mismatch");
}

TEST(trust, refuses_an_unknown_issuer_by_default_and_an_expired_certificate) {
    pro_tls_identity root = authority("root");
    pro_tls_config *server =
        server_config((pro_tls_options){.identity = issued(&root, "leaf", "DNS:a.test")});
    expect_refusal(meet(loop, server, client_config((pro_tls_options){0}), "a.test"),
                   "self-signed");
    expect_refusal(meet(loop, server, trusting(authority("other")), "a.test"), "self-signed");

    certificate_plan old = {.name = "old", .hosts = "DNS:a.test", .issuer = &root, .expired = true};
    server = server_config((pro_tls_options){.identity = make_identity(old)});
    expect_refusal(meet(loop, server, trusting(root), "a.test"), "expired");
    meeting met =
        meet(loop, server, client_config((pro_tls_options){.insecure_skip_verify = true}), NULL);
    CHECK_OK(met.client_error);
    CHECK(!pro_tls_describe(met.client).peer);
}

TEST(trust, needs_no_root_above_a_trusted_intermediate) {
    pro_tls_identity root = authority("root");
    pro_tls_identity middle = issued(&root, "middle", NULL), other = issued(&root, "other", NULL);
    pro_tls_config *server =
        server_config((pro_tls_options){.identity = issued(&middle, "leaf", "DNS:a.test")});
    /* A certificate's file holds its issuer too, and nothing above that. */
    CHECK_OK(
        meet(loop, server, trusting(issued(&middle, "b", "DNS:b.test")), "a.test").client_error);
    expect_refusal(meet(loop, server, trusting(issued(&other, "c", "DNS:c.test")), "a.test"),
                   "issuer");
}

TEST(trust, demands_a_client_certificate_when_given_authorities) {
    pro_tls_identity root = authority("root"), other = authority("other");
    pro_tls_config *server = server_config((pro_tls_options){
        .identity = issued(&root, "leaf", "DNS:a.test"), .trust_file = root.certificate_file});
    pro_tls_options options = {.trust_file = root.certificate_file};
    meeting met = meet(loop, server, client_config(options), "a.test");
    CHECK_ERROR(met.server_error, PRO_ECERTIFICATE);
    CHECK_ERROR(read_a_byte(met.client), PRO_ETLS);

    options.identity = issued(&other, "stranger", "DNS:c.test");
    CHECK_ERROR(meet(loop, server, client_config(options), "a.test").server_error,
                PRO_ECERTIFICATE);
    options.identity = issued(&root, "member", "DNS:c.test");
    met = meet(loop, server, client_config(options), "a.test");
    CHECK_OK(met.server_error);
    CHECK_TEXT(pro_tls_describe(met.server).peer, "CN=member");
}

TEST(trust, lets_a_client_omit_an_optional_certificate_but_not_show_a_bad_one) {
    pro_tls_identity root = authority("root"), other = authority("other");
    pro_tls_config *server =
        server_config((pro_tls_options){.identity = issued(&root, "leaf", "DNS:a.test"),
                                        .trust_file = root.certificate_file,
                                        .client_certificate_optional = true});
    pro_tls_options options = {.trust_file = root.certificate_file};
    meeting met = meet(loop, server, client_config(options), "a.test");
    CHECK_OK(met.server_error);
    CHECK(!pro_tls_describe(met.server).peer);
    const char *chain = "";
    CHECK_ERROR(pro_tls_peer_chain(met.server, &chain), PRO_ENOENT);
    CHECK(!chain);

    options.identity = issued(&other, "stranger", "DNS:c.test");
    met = meet(loop, server, client_config(options), "a.test");
    CHECK_ERROR(met.server_error, PRO_ECERTIFICATE);
    CHECK_ERROR(pro_tls_peer_chain(met.server, &chain), PRO_ENOTCONN);
    options.identity = issued(&root, "member", "DNS:c.test");
    met = meet(loop, server, client_config(options), "a.test");
    CHECK_OK(pro_tls_peer_chain(met.server, &chain));
    CHECK_TEXT(chain, pem_of(options.identity.certificate_file));
}

TEST(trust, gives_no_chain_that_was_not_verified) {
    pro_tls_config *server =
        server_config((pro_tls_options){.identity = issued(NULL, "own", "DNS:a.test")});
    meeting met =
        meet(loop, server, client_config((pro_tls_options){.insecure_skip_verify = true}), NULL);
    const char *chain;
    CHECK_ERROR(pro_tls_peer_chain(met.client, &chain), PRO_ENOENT);
    CHECK_ERROR(pro_tls_peer_chain(met.client, NULL), PRO_EINVAL);
    CHECK_ERROR(pro_tls_peer_chain(tcp_pair(loop).near, &chain), PRO_EINVAL);
    CHECK_ERROR(pro_tls_peer_chain(NULL, &chain), PRO_EINVAL);
}

TEST(agreement, picks_the_certificate_by_name_whatever_its_key_type) {
    pro_tls_identity root = authority("root");
    pro_tls_identity more[] = {
        issued(&root, "second", "DNS:*.b.test"),
        make_identity((certificate_plan){
            .name = "third", .hosts = "DNS:c.test", .issuer = &root, .ed25519 = true})};
    pro_tls_config *server = server_config((pro_tls_options){
        .identity = issued(&root, "first", "DNS:a.test,DNS:w*.b.test,IP:127.0.0.1"),
        .more_identities = more,
        .more_identity_count = 2});
    pro_tls_config *client = trusting(root);
    const char *cases[][2] = {{"c.test", "CN=third"},
                              {"www.b.test", "CN=second"},
                              {"a.test", "CN=first"},
                              {"127.0.0.1", "CN=first"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        meeting met = meet(loop, server, client, cases[i][0]);
        CHECK_OK(met.client_error);
        CHECK_TEXT(pro_tls_describe(met.client).peer, cases[i][1]);
    }
}

TEST(agreement, picks_the_servers_best_protocol_or_refuses) {
    pro_tls_identity own = issued(NULL, "own", "DNS:a.test");
    pro_tls_config *server =
        server_config((pro_tls_options){.identity = own, .protocols = "h2, http/1.1"});
    pro_tls_options options = {.trust_file = own.certificate_file};
    meeting met = meet(loop, server, client_config(options), "a.test");
    CHECK(!met.client_error && !pro_tls_describe(met.server).protocol);

    options.protocols = "imap,http/1.1,h2";
    met = meet(loop, server, client_config(options), "a.test");
    CHECK_TEXT(pro_tls_describe(met.server).protocol, "h2");
    CHECK_TEXT(pro_tls_describe(met.client).protocol, "h2");

    options.protocols = "imap";
    met = meet(loop, server, client_config(options), "a.test");
    CHECK_ERROR(met.client_error, PRO_ETLS);
    CHECK_CONTAINS(pro_tls_describe(met.client).failure, "no application protocol");
}

static void expect_bad(pro_tls_options options, int error, const char *cause) {
    pro_tls_config *config;
    pro_reason why;
    CHECK_ERROR(pro_tls_server_config(&config, &options, &why), error);
    CHECK(!config);
    CHECK_CONTAINS(why.text, cause);
}

static pro_tls_options files(const char *certificate, const char *key, const char *password) {
    return (pro_tls_options){
        .identity = {.certificate_file = certificate, .key_file = key, .key_password = password}};
}

static const char *file_with(const char *name, const char *text) {
    const char *path = test_path(name);
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
    return path;
}

BARE_TEST(config, names_the_file_and_the_cause) {
    pro_tls_identity own = issued(NULL, "own", "DNS:a.test");
    const char *certificate = own.certificate_file, *key = own.key_file;
    pro_tls_identity other =
        make_identity((certificate_plan){.name = "other", .password = "sesame", .ed25519 = true});
    const char *damaged =
        file_with("damaged", "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n");

    expect_bad(files(certificate, NULL, NULL), PRO_EINVAL, "needs a certificate and a key");
    expect_bad(files(test_path("absent"), key, NULL), PRO_ENOENT, "absent': no such file");
    expect_bad(files(certificate, test_path("absent"), NULL), PRO_ENOENT, "the key file");
    expect_bad(files(key, key, NULL), PRO_ECERTIFICATE, "own.key' holds no PEM certificate");
    expect_bad(files(damaged, key, NULL), PRO_ECERTIFICATE, "damaged' is damaged");
    expect_bad(files(certificate, certificate, NULL), PRO_ECERTIFICATE, "holds no PEM private key");
    expect_bad(files(certificate, other.key_file, NULL), PRO_ECERTIFICATE, "is encrypted");
    expect_bad(files(certificate, other.key_file, "wrong"), PRO_ECERTIFICATE, "this password");
    expect_bad(files(certificate, other.key_file, "sesame"), PRO_ECERTIFICATE, "does not match");
    server_config((pro_tls_options){.identity = other});

    expect_bad((pro_tls_options){.identity = own, .trust_file = file_with("empty", "")},
               PRO_ECERTIFICATE, "empty' holds no PEM certificate");
    expect_bad((pro_tls_options){.identity = own, .protocols = memset(test_alloc(257), 'x', 256)},
               PRO_ETOOLONG, "255");
    expect_bad((pro_tls_options){.identity = own, .more_identity_count = 1}, PRO_EINVAL,
               "more_identities");
}

static pro_tls_identity in_memory(pro_tls_identity files) {
    return (pro_tls_identity){.certificate_pem = pem_of(files.certificate_file),
                              .key_pem = pem_of(files.key_file),
                              .key_password = files.key_password};
}

TEST(config, takes_certificates_and_keys_from_memory_and_copies_them) {
    pro_tls_identity root = authority("root"), middle = issued(&root, "middle", NULL);
    pro_tls_identity leaf = in_memory(make_identity((certificate_plan){
        .name = "leaf", .hosts = "DNS:a.test", .issuer = &middle, .password = "sesame"}));
    pro_tls_options options = {.identity = leaf, .trust_pem = pem_of(root.certificate_file)};
    pro_tls_config *server = server_config(options);
    memset((char *)leaf.certificate_pem, 0, strlen(leaf.certificate_pem));
    memset((char *)leaf.key_pem, 0, strlen(leaf.key_pem));
    options.identity = in_memory(issued(&root, "member", "DNS:c.test"));
    meeting met = meet(loop, server, client_config(options), "a.test");
    CHECK_TEXT(pro_tls_describe(met.client).peer, "CN=leaf");
    CHECK_TEXT(pro_tls_describe(met.server).peer, "CN=member");
}

BARE_TEST(config, names_the_field_and_the_cause) {
    pro_tls_identity files = issued(NULL, "own", "DNS:a.test"), own = in_memory(files);
    pro_tls_options options = {.identity = own};
    options.identity.certificate_pem = "";
    expect_bad(options, PRO_ECERTIFICATE, "certificate_pem holds no PEM certificate");
    options.identity = own;
    options.identity.key_pem = in_memory(authority("other")).key_pem;
    expect_bad(options, PRO_ECERTIFICATE, "key_pem does not match");
    options.identity.key_file = files.key_file;
    expect_bad(options, PRO_EINVAL, "key_file or key_pem, not both");
    expect_bad((pro_tls_options){.identity = own, .trust_pem = "x"}, PRO_ECERTIFICATE, "trust_pem");
    expect_bad((pro_tls_options){.identity = own, .trust_pem = "x", .trust_file = "x"}, PRO_EINVAL,
               "trust_file or trust_pem");
    expect_bad((pro_tls_options){.identity = own, .client_certificate_optional = true}, PRO_EINVAL,
               "client_certificate_optional");
    expect_bad((pro_tls_options){.identity = own, .session_cache_size = 1}, PRO_EINVAL,
               "session_cache_size");
    pro_tls_config *config;
    CHECK_ERROR(
        pro_tls_client_config(&config, &(pro_tls_options){.session_cache_size = 4097}, NULL),
        PRO_EINVAL);
}

TEST(config, leaves_the_transport_alone_when_a_host_cannot_be_checked) {
    test_pair pair = tcp_pair(loop);
    pro_tls_config *client = trusting(authority("root"));
    const char *hosts[] = {NULL,
                           "",
                           ".",
                           "[]",
                           ".test",
                           "a.test:443",
                           "127.0.0.1 x",
                           "*.a.test",
                           "b\303\274cher.test",
                           memset(test_alloc(300), 'a', 299)};
    pro_handle *handle;
    for (size_t i = 0; i < COUNT_OF(hosts); i++)
        CHECK_ERROR(pro_tls_wrap(client, pair.far, hosts[i], &handle), PRO_EINVAL);
    CHECK_ERROR(pro_block_on(loop, pro_tls_handshake(pair.far)), PRO_EINVAL);
    send_text(pair.far, "plain");
    expect_text(pair.near, "plain");
}

TEST(config, may_be_released_before_its_handles) {
    pro_tls_identity own = issued(NULL, "own", "DNS:a.test");
    pro_tls_config *server;
    CHECK_OK(pro_tls_server_config(&server, &(pro_tls_options){.identity = own, .protocols = "x"},
                                   NULL));
    test_pair below = tcp_pair(loop);
    pro_handle *secure = wrap(server, below.near, NULL);
    pro_tls_config_release(server);
    pro_tls_options options = {.trust_file = own.certificate_file, .protocols = "x"};
    start(loop, pro_write(wrap(client_config(options), below.far, "a.test"), "hi", 2));
    expect_text(secure, "hi");
}
