/* TLS on simulated hosts. */
#include "support/certificates.h"
#include "support/simulation.h"

#include <openssl/ssl.h>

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

HOST(server) {
    const session *self = arg;
    pro_tls_options options = {
        .identity = {.certificate_pem = self->certificate, .key_pem = self->key}};
    pro_tls_config *config;
    CHECK_OK(pro_tls_server_config(&config, &options, NULL));
    CHECK_OK(pro_sim_at_exit(release_config, config));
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

BARE_TEST(tls, follows_the_seed_and_the_clock_of_the_host) {
    pro_tls_identity files = make_identity(
        (certificate_plan){.name = "server", .hosts = "DNS:server", .seconds_left = 60 * YEAR});
    session plan = {.certificate = pem_of(files.certificate_file),
                    .key = pem_of(files.key_file),
                    .client_clock = 40 * PRO_SECOND * YEAR};
    session first = connect_with(plan, 1);
    CHECK_OK(first.error);
    session again = connect_with(plan, 1);
    session other = connect_with(plan, 2);
    CHECK_MEMORY(again.client_random, first.client_random, 32);
    CHECK(memcmp(other.client_random, first.client_random, 32) != 0);
    plan.client_clock = -30 * PRO_SECOND * YEAR;
    CHECK_ERROR(connect_with(plan, 1).error, PRO_ECERTIFICATE);
}
