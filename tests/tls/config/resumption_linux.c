/* What each side checks before it resumes a session. */
#include "meeting.h"
#include "openssl_peer.h"
#include "support/layers.h"

#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    MINUTE = 60 /* a ticket lasts 120 of them, so it outlives every certificate here */
};

static time_t clock_shift;

/* Takes the place of the C library's. It moves pro_calendar_now, and not OpenSSL's time(). */
__attribute__((visibility("default"))) int clock_gettime(clockid_t clock_id, struct timespec *tp) {
    int failed = (int)syscall(SYS_clock_gettime, clock_id, tp);
    if (clock_id == CLOCK_REALTIME)
        tp->tv_sec += clock_shift;
    return failed;
}

typedef struct parties {
    pro_loop *loop;
    pro_tls_config *server;
    SSL_CTX *client;
    pro_tls_identity issuer;
} parties;

enum {
    ROOT,
    INTERMEDIATE,
    LEAF,
    CHAIN_LENGTH
};

/* The certificate at `short_lived` has 10 minutes left, and the others an hour. */
static parties with_chain(pro_loop *loop, int version, int short_lived) {
    static const char *const names[] = {"root", "intermediate", "member"};
    clock_shift = 0;
    pro_tls_identity chain[CHAIN_LENGTH];
    for (int i = 0; i < CHAIN_LENGTH; i++)
        chain[i] =
            make_identity((certificate_plan){.name = names[i],
                                             .hosts = i == LEAF ? "DNS:c.test" : NULL,
                                             .issuer = i ? &chain[i - 1] : NULL,
                                             .seconds_left = i == short_lived ? 10 * MINUTE : 0});
    pro_tls_options options = {
        .identity = make_identity((certificate_plan){.name = "own", .hosts = "DNS:a.test"}),
        .trust_file = chain[ROOT].certificate_file};
    parties both = {loop, server_config(options), context_for(TLS_client_method(), &chain[LEAF]),
                    chain[INTERMEDIATE]};
    SSL_CTX_set_max_proto_version(both.client, version);
    return both;
}

/* It offers the latest session of `earlier`, unless that is NULL. */
static peer visitor(parties both, const peer *earlier, const char *name) {
    peer self = face(both.loop, both.client, both.server, NULL);
    CHECK(!earlier || SSL_set_session(self.ssl, SSL_get_session(earlier->ssl)));
    CHECK(!name || SSL_set_tlsext_host_name(self.ssl, name));
    return self;
}

static peer visit(parties both, const peer *earlier, const char *name, bool resumes) {
    peer self = visitor(both, earlier, name);
    converse(self);
    CHECK_EQ(SSL_session_reused(self.ssl), resumes);
    return self;
}

static void expect_refusal(parties both, const peer *earlier, const char *cause) {
    peer self = visitor(both, earlier, NULL);
    if (shake(self) == SSL_ERROR_NONE) /* in TLS 1.3 the client finishes first */
        CHECK_EQ(SSL_write(self.ssl, "x", 1), 1);
    send_all_but(self, 0);
    CHECK_ERROR(read_a_byte(self.ours), PRO_ECERTIFICATE);
    CHECK(strstr(pro_tls_describe(self.ours).failure, cause));
}

TEST(resumption, ends_when_any_certificate_of_the_chain_expires) {
    for (int version = TLS1_2_VERSION; version <= TLS1_3_VERSION; version++) {
        for (int short_lived = ROOT; short_lived <= LEAF; short_lived++) {
            parties both = with_chain(loop, version, short_lived);
            peer first = visit(both, NULL, NULL, false);
            clock_shift = 11 * MINUTE;
            expect_refusal(both, &first, "expired");
        }
    }
}

TEST(resumption, is_not_prolonged_by_renewed_tickets) {
    for (int version = TLS1_2_VERSION; version <= TLS1_3_VERSION; version++) {
        parties both = with_chain(loop, version, INTERMEDIATE);
        peer latest = visit(both, NULL, NULL, false);
        for (clock_shift = 3 * MINUTE; clock_shift < 10 * MINUTE; clock_shift += 3 * MINUTE) {
            latest = visit(both, &latest, NULL, true);
            CHECK_TEXT(pro_tls_describe(latest.ours).peer, "CN=member");
        }
        expect_refusal(both, &latest, "expired");
    }
}

TEST(resumption, gives_way_to_a_full_handshake_with_a_renewed_certificate) {
    for (int version = TLS1_2_VERSION; version <= TLS1_3_VERSION; version++) {
        parties both = with_chain(loop, version, LEAF);
        peer first = visit(both, NULL, NULL, false);
        clock_shift = 11 * MINUTE;
        pro_tls_identity renewed = make_identity(
            (certificate_plan){.name = "renewed", .hosts = "DNS:c.test", .issuer = &both.issuer});
        both.client = context_for(TLS_client_method(), &renewed);
        SSL_CTX_set_max_proto_version(both.client, version);
        peer second = visit(both, &first, NULL, false);
        CHECK_TEXT(pro_tls_describe(visit(both, &second, NULL, true).ours).peer, "CN=renewed");
    }
}

TEST(resumption, ends_when_the_clock_goes_back_before_the_certificates) {
    parties both = with_chain(loop, TLS1_2_VERSION, LEAF);
    peer first = visit(both, NULL, NULL, false);
    clock_shift = -180 * MINUTE;
    expect_refusal(both, &first, "not yet valid");
}

TEST(resumption, is_not_tried_by_a_client_once_the_servers_chain_has_expired) {
    pro_tls_identity root =
        make_identity((certificate_plan){.name = "root", .seconds_left = 10 * MINUTE});
    pro_tls_config *server =
        server_config((pro_tls_options){.identity = issued(&root, "leaf", "DNS:a.test")});
    pro_tls_config *client = client_config(
        (pro_tls_options){.trust_file = root.certificate_file, .session_cache_size = 8});
    for (clock_shift = 0; clock_shift < 10 * MINUTE; clock_shift += 4 * MINUTE) {
        meeting met = meet_over(unix_pair(loop), server, client, "a.test");
        CHECK_EQ(pro_tls_describe(met.client).resumed, clock_shift > 0);
        send_text(met.server, "x");
        expect_text(met.client, "x");
    }
    CHECK_ERROR(meet_over(unix_pair(loop), server, client, "a.test").client_error,
                PRO_ECERTIFICATE);
}

TEST(resumption, ends_with_the_tickets_lifetime) {
    for (int version = TLS1_2_VERSION; version <= TLS1_3_VERSION; version++) {
        clock_shift = 0;
        pro_tls_options options = {.identity = make_identity((certificate_plan){.name = "own"})};
        parties both = {.loop = loop,
                        .server = server_config(options),
                        .client = context_for(TLS_client_method(), NULL)};
        SSL_CTX_set_max_proto_version(both.client, version);
        peer first = visit(both, NULL, NULL, false), second = visit(both, NULL, NULL, false);
        clock_shift = 119 * MINUTE;
        visit(both, &first, NULL, true);
        clock_shift = 121 * MINUTE;
        visit(both, &second, NULL, false);
    }
}

static int ignore_dates(SSL_CTX *context, void *arg) {
    (void)arg;
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_NO_CHECK_TIME);
    return 0;
}

TEST(clock, decides_on_a_certificate_unless_the_program_ignores_dates) {
    clock_shift = 0;
    pro_tls_options own = {
        .identity = make_identity((certificate_plan){.name = "own", .hosts = "DNS:a.test"})};
    pro_tls_config *server = server_config(own);
    pro_tls_options options = {.trust_file = own.identity.certificate_file};
    clock_shift = 61 * MINUTE;
    CHECK_ERROR(meet_over(unix_pair(loop), server, client_config(options), "a.test").client_error,
                PRO_ECERTIFICATE);
    options.configure = ignore_dates;
    CHECK_OK(meet_over(unix_pair(loop), server, client_config(options), "a.test").client_error);
}

TEST(resumption, is_never_by_session_id) {
    for (int version = TLS1_2_VERSION; version <= TLS1_3_VERSION; version++) {
        parties both = with_chain(loop, version, LEAF);
        SSL_CTX_set_options(both.client, SSL_OP_NO_TICKET); /* which a TLS 1.3 client ignores */
        peer first = visit(both, NULL, NULL, false);
        peer second = visit(both, &first, NULL, version == TLS1_3_VERSION);
        clock_shift = 11 * MINUTE;
        expect_refusal(both, &second, "expired");
    }
}

TEST(resumption, needs_the_same_name_and_config) {
    for (int version = TLS1_2_VERSION; version <= TLS1_3_VERSION; version++) {
        pro_tls_options options = {
            .identity = make_identity((certificate_plan){.name = "own", .hosts = "DNS:a.test"})};
        parties both = {.loop = loop,
                        .server = server_config(options),
                        .client = context_for(TLS_client_method(), NULL)};
        SSL_CTX_set_max_proto_version(both.client, version);
        peer latest = visit(both, NULL, "a.test", false);
        latest = visit(both, &latest, "a.test", true);
        latest = visit(both, &latest, "b.test", false);
        CHECK_TEXT(pro_tls_describe(latest.ours).server_name, "b.test");
        latest = visit(both, &latest, NULL, false);
        CHECK(!pro_tls_describe(latest.ours).server_name);
        latest = visit(both, &latest, NULL, true);
        both.server = server_config(options);
        visit(both, &latest, NULL, false);
    }
}
