/* The peer's verified chain. OpenSSL keeps only its first certificate with a session, so the others
 * are recorded in the session's application data. A server's travels in the ticket, which only the
 * settings that wrote it can decrypt. */
#ifndef PROACTOR_TLS_PEER_CHAIN_H
#define PROACTOR_TLS_PEER_CHAIN_H

#include <openssl/ssl.h>
#include <stdbool.h>

/* Records the chain that `ssl` has verified. A resumed connection has verified none, and its new
 * sessions inherit the record of the old one. False if there is no memory. */
bool pro__tls_record_chain(const SSL *ssl, SSL_SESSION *into);

/* Whether a chain was recorded, and all of its certificates are valid now. */
bool pro__tls_chain_is_valid_now(SSL_SESSION *recorded);

/* The chain of a full or a resumed handshake, for OPENSSL_free. NULL if there is no memory. */
char *pro__tls_chain_as_pem(const SSL *ssl);

/* OpenSSL ages a session by the system's clock. These do the same by the library's: the first notes
 * the time, after any chain was recorded, and the second says whether at most `lifetime` seconds
 * have passed. */
bool pro__tls_record_issue(SSL_SESSION *issued);
bool pro__tls_ticket_is_fresh(SSL_SESSION *recorded, int64_t lifetime);

#endif
