/* Replacing a config's certificates while it is in use. */
#include "meeting.h"
#include "support/group.h"

#include <stdatomic.h>

static const char *subject_shown(pro_loop *loop, pro_tls_config *server, pro_tls_config *client) {
    meeting met = meet(loop, server, client, "a.test");
    CHECK_OK(met.client_error);
    return pro_tls_describe(met.client).peer;
}

TEST(reload, serves_new_clients_the_new_certificate_and_keeps_the_old_ones) {
    pro_tls_identity root = authority("root");
    pro_tls_options options = {.identity = issued(&root, "old", "DNS:a.test"), .protocols = "one"};
    pro_tls_config *server = server_config(options);
    pro_tls_config *client = client_config(
        (pro_tls_options){.trust_file = root.certificate_file, .protocols = "one,two"});
    meeting open = meet(loop, server, client, "a.test");
    test_pair below = tcp_pair(loop);
    test_pair unstarted = {wrap(server, below.near, NULL), wrap(client, below.far, "a.test")};

    options = (pro_tls_options){.identity = issued(&root, "new", "DNS:a.test"), .protocols = "two"};
    pro_reason why = {"stale"};
    CHECK_OK(pro_tls_config_reload(server, &options, &why));
    CHECK_TEXT(why.text, "");
    pro_tls_info later = pro_tls_describe(meet(loop, server, client, "a.test").client);
    CHECK_TEXT(later.peer, "CN=new");
    CHECK_TEXT(later.protocol, "two");

    send_text(open.client, "still here");
    expect_text(open.server, "still here");
    start(loop, pro_write(unstarted.far, "late", 4));
    expect_text(unstarted.near, "late");
    CHECK_TEXT(pro_tls_describe(unstarted.far).peer, "CN=old");
    CHECK_TEXT(pro_tls_describe(unstarted.far).protocol, "one");
}

TEST(reload, reports_a_bad_certificate_and_keeps_the_old_one) {
    pro_tls_identity root = authority("root"), old = issued(&root, "old", "DNS:a.test");
    pro_tls_identity fresh = issued(&root, "new", "DNS:a.test");
    pro_tls_config *server = server_config((pro_tls_options){.identity = old});
    pro_tls_config *client = trusting(root);
    char *half_written = (char *)pem_of(fresh.certificate_file);
    half_written[strlen(half_written) - 100] = '\0';
    const struct {
        pro_tls_identity identity;
        int error;
        const char *cause;
    } cases[] = {{{.certificate_file = test_path("absent"), .key_file = fresh.key_file},
                  PRO_ENOENT,
                  "absent"},
                 {{.certificate_file = fresh.certificate_file, .key_file = old.key_file},
                  PRO_ECERTIFICATE,
                  "does not match"},
                 {{.certificate_pem = half_written, .key_file = fresh.key_file},
                  PRO_ECERTIFICATE,
                  "is damaged"},
                 {make_identity((certificate_plan){.name = "past", .expired = true}),
                  PRO_ECERTIFICATE, "past.crt' has expired"},
                 {make_identity((certificate_plan){.name = "early", .not_yet_valid = true}),
                  PRO_ECERTIFICATE, "early.crt' is not yet valid"},
                 {{0}, PRO_EINVAL, "needs a certificate"}};
    pro_reason why;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        pro_tls_options options = {.identity = cases[i].identity};
        CHECK_ERROR(pro_tls_config_reload(server, &options, &why), cases[i].error);
        CHECK_CONTAINS(why.text, cases[i].cause);
        CHECK_TEXT(subject_shown(loop, server, client), "CN=old");
    }
    CHECK_ERROR(pro_tls_config_reload(client, NULL, &why), PRO_EINVAL);
    CHECK_CONTAINS(why.text, "options");
    CHECK_ERROR(pro_tls_config_reload(NULL, &(pro_tls_options){0}, NULL), PRO_EINVAL);
}

TEST(reload, is_not_held_up_by_an_expired_certificate_that_is_already_in_use) {
    pro_tls_identity root = authority("root");
    pro_tls_identity past =
        make_identity((certificate_plan){.name = "past", .hosts = "DNS:b.test", .expired = true});
    pro_tls_options options = {.identity = issued(&root, "old", "DNS:a.test"),
                               .more_identities = &past,
                               .more_identity_count = 1};
    pro_tls_config *server = server_config(options);
    options.identity = issued(&root, "new", "DNS:a.test");
    CHECK_OK(pro_tls_config_reload(server, &options, NULL));
    CHECK_TEXT(subject_shown(loop, server, trusting(root)), "CN=new");
}

TEST(reload, lets_no_session_outlive_the_trust_that_allowed_it) {
    pro_tls_identity root = authority("root"), other = authority("other");
    pro_tls_options serving = {.identity = issued(&root, "leaf", "DNS:a.test"),
                               .trust_file = root.certificate_file};
    pro_tls_options visiting = {.identity = issued(&root, "member", "DNS:c.test"),
                                .trust_file = root.certificate_file,
                                .session_cache_size = 4};
    for (int on_server = 0; on_server < 2; on_server++) {
        pro_tls_config *server = server_config(serving), *client = client_config(visiting);
        meeting met = meet_over(unix_pair(loop), server, client, "a.test");
        send_text(met.server, "x");
        expect_text(met.client, "x");
        pro_tls_options changed = on_server ? serving : visiting;
        changed.trust_file = other.certificate_file;
        CHECK_OK(pro_tls_config_reload(on_server ? server : client, &changed, NULL));
        met = meet_over(unix_pair(loop), server, client, "a.test");
        CHECK_ERROR(on_server ? met.server_error : met.client_error, PRO_ECERTIFICATE);
    }
}

typedef struct traffic {
    pro_tls_config *server, *client;
    pro_tls_options options[2];
    atomic_bool done;
    atomic_uint seen[2];
} traffic;

static void connect_once(pro_loop *loop, traffic *shared) {
    pro_handle *below[2], *ends[2];
    CHECK_OK(pro_socket_pair(loop, &below[0], &below[1]));
    CHECK_OK(pro_tls_wrap(shared->server, below[0], NULL, &ends[0]));
    CHECK_OK(pro_tls_wrap(shared->client, below[1], "a.test", &ends[1]));
    char byte;
    pro_request both[] = {pro_write(ends[0], "x", 1), pro_read(ends[1], &byte, 1)};
    CHECK_OK(pro_await(pro_all(both, NULL, 2)));
    shared->seen[strcmp(pro_tls_describe(ends[1]).peer, "CN=one") == 0]++;
    for (int i = 0; i < 2; i++) {
        pro_handle_release(below[i]);
        pro_handle_release(ends[i]);
    }
}

static pro_result connect_until_done(void *arg) {
    traffic *shared = arg;
    while (!shared->done)
        connect_once(pro_fiber_loop(), shared);
    return (pro_result){0};
}

/* Each certificate is in force until some client has seen it. */
static pro_result reload_often(pro_job *job, void *arg) {
    (void)job;
    traffic *shared = arg;
    for (int round = 0; round < 20; round++) {
        unsigned before = shared->seen[round % 2];
        do
            CHECK_OK(pro_tls_config_reload(shared->server, &shared->options[round % 2], NULL));
        while (shared->seen[round % 2] == before);
    }
    shared->done = true;
    return (pro_result){0};
}

TEST(reload, fails_no_connection_of_a_group_that_shares_the_config) {
    pro_tls_identity root = authority("root");
    traffic *shared = test_alloc(sizeof *shared);
    shared->options[0].identity = issued(&root, "zero", "DNS:a.test");
    shared->options[1].identity = issued(&root, "one", "DNS:a.test");
    shared->server = server_config(shared->options[1]);
    shared->client = client_config(
        (pro_tls_options){.trust_file = root.certificate_file, .session_cache_size = 4});
    pro_group *group = group_of_size(2);
    pro_request all[] = {pro_group_fiber(group, 0, connect_until_done, shared, NULL),
                         pro_group_fiber(group, 1, connect_until_done, shared, NULL),
                         pro_work(reload_often, shared)};
    CHECK_OK(pro_block_on(loop, pro_all(all, NULL, COUNT_OF(all))));
}
