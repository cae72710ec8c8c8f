/* A handshake between two TLS handles, and the certificates for it. */
#ifndef TESTS_TLS_CONFIG_MEETING_H
#define TESTS_TLS_CONFIG_MEETING_H

#include "support/certificates.h"

typedef struct meeting {
    pro_handle *server, *client;
    int server_error, client_error;
} meeting;

static inline meeting meet_over(test_pair below, pro_tls_config *server, pro_tls_config *client,
                                const char *host) {
    pro_loop *loop = pro_handle_loop(below.near);
    meeting met = {.server = wrap(server, below.near, NULL),
                   .client = wrap(client, below.far, host)};
    probe *accepting = start(loop, pro_tls_handshake(met.server));
    met.client_error = pro_block_on(loop, pro_tls_handshake(met.client)).error;
    met.server_error = finish(accepting).error;
    return met;
}

static inline meeting meet(pro_loop *loop, pro_tls_config *server, pro_tls_config *client,
                           const char *host) {
    return meet_over(tcp_pair(loop), server, client, host);
}

static inline pro_tls_identity authority(const char *name) {
    return make_identity((certificate_plan){.name = name});
}

static inline pro_tls_identity issued(const pro_tls_identity *by, const char *name,
                                      const char *hosts) {
    return make_identity((certificate_plan){.name = name, .hosts = hosts, .issuer = by});
}

static inline pro_tls_config *trusting(pro_tls_identity root) {
    return client_config((pro_tls_options){.trust_file = root.certificate_file});
}

#endif
