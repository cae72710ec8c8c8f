/* When a server may resume a session. OpenSSL then looks at no certificate and chooses no identity,
 * so a ticket is taken only where a full handshake would have the same outcome. Any other ticket is
 * ignored, and the full handshake decides. */
#include "config.h"

#include <string.h>

enum {
    SECONDS_PER_DAY = 24 * 60 * 60
};

/* When every certificate of a client's chain is valid, in seconds since 1970. It travels in the
 * ticket, which holds only the first certificate. Only the config that wrote it can decrypt it. */
typedef struct validity {
    int64_t from;
    int64_t until;
} validity;

/* NULL is now, by the clock that OpenSSL verifies with. */
static bool to_seconds(const ASN1_TIME *when, int64_t *total) {
    static const struct tm epoch = {.tm_year = 70, .tm_mday = 1};
    struct tm parts;
    int days, seconds;
    if (!ASN1_TIME_to_tm(when, &parts) || !OPENSSL_gmtime_diff(&days, &seconds, &epoch, &parts))
        return false;
    *total = (int64_t)days * SECONDS_PER_DAY + seconds;
    return true;
}

/* A resumed session has no chain. Its new tickets inherit the validity of the old one. */
static int record_validity(SSL *ssl, void *arg) {
    (void)arg;
    const STACK_OF(X509) *chain = SSL_get0_verified_chain(ssl);
    if (sk_X509_num(chain) <= 0)
        return 1;
    validity all = {INT64_MIN, INT64_MAX};
    for (int i = 0; i < sk_X509_num(chain); i++) {
        const X509 *certificate = sk_X509_value(chain, i);
        validity one;
        if (!to_seconds(X509_get0_notBefore(certificate), &one.from) ||
            !to_seconds(X509_get0_notAfter(certificate), &one.until))
            return 0;
        all.from = one.from > all.from ? one.from : all.from;
        all.until = one.until < all.until ? one.until : all.until;
    }
    return SSL_SESSION_set1_ticket_appdata(SSL_get_session(ssl), &all, sizeof all);
}

static bool is_valid_now(SSL_SESSION *offered) {
    void *data;
    size_t size;
    validity recorded;
    if (!SSL_SESSION_get0_ticket_appdata(offered, &data, &size) || size != sizeof recorded)
        return false;
    memcpy(&recorded, data, size);
    int64_t now;
    return to_seconds(NULL, &now) && recorded.from <= now && now < recorded.until;
}

static SSL_TICKET_RETURN check_ticket(SSL *ssl, SSL_SESSION *offered, const unsigned char *key_name,
                                      size_t key_name_size, SSL_TICKET_STATUS status, void *arg) {
    (void)ssl;
    (void)key_name;
    (void)key_name_size;
    (void)arg;
    if ((status != SSL_TICKET_SUCCESS && status != SSL_TICKET_SUCCESS_RENEW) ||
        !is_valid_now(offered))
        return SSL_TICKET_RETURN_IGNORE_RENEW;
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

int pro__tls_set_up_resumption(const pro_tls_config *config) {
    SSL_CTX *context = config->context;
    /* Clients resume by ticket, which costs no memory and no lock, and never by session id. */
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_client_hello_cb(context, bind_to_name, NULL);
    if (config->verifies &&
        !SSL_CTX_set_session_ticket_cb(context, record_validity, check_ticket, NULL))
        return PRO_ETLS;
    return 0;
}
