/* OpenSSL dates a session by the system's clock, and sends that date in a ticket and the age in a
 * hello. Those bytes decide how long an ECDSA signature is, so on a simulated host they would
 * change the run. There, each session is dated so that the system's clock does not show. Its real
 * age is in its record (peer_chain.h). Elsewhere these do nothing. */
#ifndef PROACTOR_TLS_SESSION_CLOCK_H
#define PROACTOR_TLS_SESSION_CLOCK_H

#include <openssl/ssl.h>

/* For a session that is about to go into a ticket. */
void pro__tls_date_by_host(const SSL *ssl, SSL_SESSION *issued);

/* For a session, or NULL, whose age OpenSSL is about to work out. It then finds 0. */
void pro__tls_hide_age(const SSL *ssl, SSL_SESSION *offered);

#endif
