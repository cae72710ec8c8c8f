/* A peer that calls OpenSSL itself, connected to a TLS handle. */
#ifndef TESTS_TLS_CONFIG_OPENSSL_PEER_H
#define TESTS_TLS_CONFIG_OPENSSL_PEER_H

#include "support/certificates.h"

#include <openssl/ssl.h>

typedef struct peer {
    SSL *ssl;
    pro_handle *socket;
    pro_handle *ours;
} peer;

/* What these two make is freed when the test ends. Our side is the client if it has a `host`. */
SSL_CTX *context_for(const SSL_METHOD *method, const pro_tls_identity *identity);
peer face(pro_loop *loop, SSL_CTX *context, pro_tls_config *config, const char *host);

/* Sends the peer's output, except for the last `held` bytes. */
void send_all_but(peer self, size_t held);

/* Sends the peer's output, and waits for some input. */
void take_turn(peer self);

/* Returns SSL_get_error's last word. The peer's last flight is left unsent. */
int shake(peer self);

void expect_shutdown(peer self);

/* A handshake, a message from the peer and a shutdown from our side, which must all succeed. */
void converse(peer self);

#endif
