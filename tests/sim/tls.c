/* TLS on simulated hosts. */
#include "support/certificates.h"
#include "support/simulation.h"

#include <openssl/ssl.h>
#include <time.h>

#define YEAR (365 * 86400)

typedef struct session {
    const char *certificate;
    const char *key;
    pro_time client_clock;
    int error;
    unsigned char client_random[32];
} session;

static void release_config(void *config) {
    pro_tls_config_release(config);
}

static pro_tls_config *config_of_server(const session *self) {
    pro_tls_options options = {
        .identity = {.certificate_pem = self->certificate, .key_pem = self->key}};
    pro_tls_config *config;
    CHECK_OK(pro_tls_server_config(&config, &options, NULL));
    CHECK_OK(pro_sim_at_exit(release_config, config));
    return config;
}

HOST(server) {
    pro_tls_config *config = config_of_server(arg);
    pro_handle *secure, *listener = await_handle(pro_listen("0.0.0.0:443", NULL));
    CHECK_OK(pro_tls_wrap(config, await_handle(pro_accept(listener)), NULL, &secure));
    pro_await(pro_write(secure, "hello", 5));
    pro_await(pro_never());
}

HOST(client) {
    session *self = arg;
    pro_tls_config *config;
    CHECK_OK(
        pro_tls_client_config(&config, &(pro_tls_options){.trust_pem = self->certificate}, NULL));
    pro_handle *secure, *socket = await_handle(pro_connect_host("server:443", NULL));
    CHECK_OK(pro_tls_wrap(config, socket, "server", &secure));
    pro_tls_config_release(config);
    char text[5];
    self->error = pro_await(pro_read_exactly(secure, text, 5)).error;
    SSL_get_client_random(pro_tls_ssl(secure), self->client_random, sizeof self->client_random);
}

static session connect_with(session self, uint64_t seed) {
    pro_sim *sim = test_world((pro_sim_options){.seed = seed});
    ADD_HOST(sim, server, .arg = &self, .daemon = true);
    ADD_HOST(sim, client, .arg = &self, .clock_offset = self.client_clock);
    CHECK_OK(pro_sim_run(sim));
    return self;
}

static session identity_for_decades(void) {
    pro_tls_identity files = make_identity(
        (certificate_plan){.name = "server", .hosts = "DNS:server", .seconds_left = 60 * YEAR});
    return (session){.certificate = pem_of(files.certificate_file), .key = pem_of(files.key_file)};
}

BARE_TEST(tls, follows_the_seed_and_the_clock_of_the_host) {
    session plan = identity_for_decades();
    plan.client_clock = 40 * PRO_SECOND * YEAR;
    session first = connect_with(plan, 1);
    CHECK_OK(first.error);
    session again = connect_with(plan, 1);
    session other = connect_with(plan, 2);
    CHECK_MEMORY(again.client_random, first.client_random, 32);
    CHECK(memcmp(other.client_random, first.client_random, 32) != 0);
    plan.client_clock = -30 * PRO_SECOND * YEAR;
    CHECK_ERROR(connect_with(plan, 1).error, PRO_ECERTIFICATE);
}

#ifdef __linux__
static time_t system_clock_shift;

/* Takes the place of the C library's, which is OpenSSL's clock up to its release 3.1. */
__attribute__((visibility("default"))) time_t time(time_t *timer) {
    struct timespec now;
    CHECK(!clock_gettime(CLOCK_REALTIME, &now));
    if (timer)
        *timer = now.tv_sec + system_clock_shift;
    return now.tv_sec + system_clock_shift;
}

typedef struct visits {
    session server;
    time_t pause; /* of the system's clock, as at a breakpoint */
    unsigned char finished[64];
} visits;

static int greet(pro_handle *socket, void *config) {
    pro_handle *secure;
    CHECK_OK(pro_tls_wrap(config, socket, NULL, &secure));
    pro_await(pro_write(secure, "hello", 5));
    return pro_await(pro_never()).error;
}

HOST(greeter) {
    pro_tls_config *config = config_of_server(arg);
    pro_await(pro_serve(await_handle(pro_listen("0.0.0.0:443", NULL)), greet, config, NULL));
}

HOST(visitor) {
    visits *self = arg;
    pro_tls_options options = {.trust_pem = self->server.certificate, .session_cache_size = 1};
    pro_tls_config *config;
    CHECK_OK(pro_tls_client_config(&config, &options, NULL));
    for (int visit = 0; visit < 2; visit++) {
        system_clock_shift += self->pause;
        pro_handle *secure, *socket = await_handle(pro_connect_host("greeter:443", NULL));
        CHECK_OK(pro_tls_wrap(config, socket, "server", &secure));
        CHECK_OK(pro_await(pro_read_exactly(secure, (char[5]){0}, 5)));
        CHECK_EQ(pro_tls_describe(secure).resumed, visit);
        CHECK(SSL_get_finished(pro_tls_ssl(secure), self->finished, sizeof self->finished));
    }
    pro_tls_config_release(config);
}

/* `finished` covers the whole handshake. Its bytes decide the length of an ECDSA signature. */
BARE_TEST(tls, resumes_with_the_same_bytes_whatever_the_clock_of_the_system) {
    visits runs[] = {{.server = identity_for_decades()}, {.pause = 100}, {.pause = 86400}};
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        runs[i].server = runs[0].server;
        pro_sim *sim = test_world((pro_sim_options){0});
        ADD_HOST(sim, greeter, .arg = &runs[i].server, .daemon = true);
        ADD_HOST(sim, visitor, .arg = &runs[i]);
        CHECK_OK(pro_sim_run(sim));
        CHECK_MEMORY(runs[i].finished, runs[0].finished, sizeof runs[0].finished);
    }
}
#endif
