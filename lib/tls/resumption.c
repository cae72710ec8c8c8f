/* When a server may resume a session. OpenSSL then looks at no certificate and chooses no identity,
 * so a ticket is taken only where a full handshake would have the same outcome. Any other ticket is
 * ignored, and the full handshake decides. */
#include "peer_chain.h"
#include "session_clock.h"
#include "settings.h"

static int record(SSL *ssl, void *arg) {
    (void)arg;
    SSL_SESSION *issued = SSL_get_session(ssl);
    pro__tls_date_by_host(ssl, issued);
    return pro__tls_record_chain(ssl, issued) && pro__tls_record_issue(issued);
}

/* A session without a certificate exists only where one is optional. */
static SSL_TICKET_RETURN check_ticket(SSL *ssl, SSL_SESSION *offered, const unsigned char *key_name,
                                      size_t key_name_size, SSL_TICKET_STATUS status, void *arg) {
    (void)key_name;
    (void)key_name_size;
    (void)arg;
    if (status != SSL_TICKET_SUCCESS && status != SSL_TICKET_SUCCESS_RENEW)
        return SSL_TICKET_RETURN_IGNORE_RENEW;
    if (!pro__tls_ticket_is_fresh(offered, SSL_SESSION_get_timeout(offered)))
        return SSL_TICKET_RETURN_IGNORE_RENEW;
    if (SSL_SESSION_get0_peer(offered) ? !pro__tls_chain_is_valid_now(offered)
                                       : SSL_get_verify_mode(ssl) & SSL_VERIFY_FAIL_IF_NO_PEER_CERT)
        return SSL_TICKET_RETURN_IGNORE_RENEW;
    pro__tls_hide_age(ssl, offered);
    return status == SSL_TICKET_SUCCESS ? SSL_TICKET_RETURN_USE : SSL_TICKET_RETURN_USE_RENEW;
}

/* A session resumes only under the name that it was made for (RFC 6066, section 3). OpenSSL does
 * not compare names, but it does compare session id contexts. */
static int bind_to_name(SSL *ssl, int *alert, void *arg) {
    (void)arg;
    const unsigned char *name = NULL;
    size_t size = 0;
    SSL_client_hello_get0_ext(ssl, TLSEXT_TYPE_server_name, &name, &size);
    unsigned char digest[SHA256_DIGEST_LENGTH];
    if (SHA256(name, size, digest) && SSL_set_session_id_context(ssl, digest, sizeof digest))
        return SSL_CLIENT_HELLO_SUCCESS;
    *alert = SSL_AD_INTERNAL_ERROR;
    return SSL_CLIENT_HELLO_ERROR;
}

int pro__tls_set_up_resumption(const tls_settings *settings) {
    SSL_CTX *context = settings->context;
    /* Clients resume by ticket, which costs no memory and no lock, and never by session id. */
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_client_hello_cb(context, bind_to_name, NULL);
    return SSL_CTX_set_session_ticket_cb(context, record, check_ticket, NULL) ? 0 : PRO_ETLS;
}
