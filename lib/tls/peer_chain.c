#include "peer_chain.h"
#include "settings.h"

#include <openssl/pem.h>
#include <stdint.h>
#include <string.h>

enum {
    SECONDS_PER_DAY = 24 * 60 * 60,
    /* A ticket must fit a ClientHello. A longer chain is not recorded, and so never resumes. */
    RECORD_MAX = 32 << 10
};

/* When every certificate of a chain is valid, and when the ticket was issued, in seconds since
 * 1970. A record is this, followed by the DER of each certificate but the first. */
typedef struct validity {
    int64_t from;
    int64_t until;
    int64_t issued;
} validity;

static bool to_seconds(const ASN1_TIME *when, int64_t *total) {
    static const struct tm epoch = {.tm_year = 70, .tm_mday = 1};
    struct tm parts;
    int days, seconds;
    if (!ASN1_TIME_to_tm(when, &parts) || !OPENSSL_gmtime_diff(&days, &seconds, &epoch, &parts))
        return false;
    *total = (int64_t)days * SECONDS_PER_DAY + seconds;
    return true;
}

static bool find_validity(const STACK_OF(X509) * chain, validity *all) {
    *all = (validity){.from = INT64_MIN, .until = INT64_MAX};
    for (int i = 0; i < sk_X509_num(chain); i++) {
        const X509 *certificate = sk_X509_value(chain, i);
        validity one;
        if (!to_seconds(X509_get0_notBefore(certificate), &one.from) ||
            !to_seconds(X509_get0_notAfter(certificate), &one.until))
            return false;
        all->from = one.from > all->from ? one.from : all->from;
        all->until = one.until < all->until ? one.until : all->until;
    }
    return true;
}

bool pro__tls_record_chain(const SSL *ssl, SSL_SESSION *into) {
    const STACK_OF(X509) *chain = SSL_get0_verified_chain(ssl);
    if (sk_X509_num(chain) <= 0)
        return true;
    validity all;
    BIO *record = find_validity(chain, &all) ? BIO_new(BIO_s_mem()) : NULL;
    bool done = record && BIO_write(record, &all, sizeof all) > 0;
    for (int i = 1; done && i < sk_X509_num(chain); i++)
        done = i2d_X509_bio(record, sk_X509_value(chain, i));
    char *data;
    long size = done ? BIO_get_mem_data(record, &data) : 0;
    if (done && size <= RECORD_MAX)
        done = SSL_SESSION_set1_ticket_appdata(into, data, (size_t)size);
    BIO_free(record);
    return done;
}

/* Returns the size of the record, or 0 if there is none. */
static size_t find_record(SSL_SESSION *recorded, const unsigned char **record) {
    void *data = NULL;
    size_t size = 0;
    SSL_SESSION_get0_ticket_appdata(recorded, &data, &size);
    *record = data;
    return size >= sizeof(validity) ? size : 0;
}

bool pro__tls_chain_is_valid_now(SSL_SESSION *recorded) {
    const unsigned char *record;
    if (!find_record(recorded, &record))
        return false;
    validity all;
    memcpy(&all, record, sizeof all);
    int64_t now = tls_now();
    return all.from <= now && now < all.until;
}

bool pro__tls_record_issue(SSL_SESSION *issued) {
    const unsigned char *record;
    int64_t now = tls_now();
    if (!find_record(issued, &record))
        return SSL_SESSION_set1_ticket_appdata(issued, &(validity){.issued = now},
                                               sizeof(validity));
    memcpy((unsigned char *)record + offsetof(validity, issued), &now, sizeof now);
    return true;
}

bool pro__tls_ticket_is_fresh(SSL_SESSION *recorded, int64_t lifetime) {
    const unsigned char *record;
    if (!find_record(recorded, &record))
        return false;
    validity all;
    memcpy(&all, record, sizeof all);
    return tls_now() - all.issued <= lifetime;
}

static bool write_recorded_issuers(BIO *text, SSL_SESSION *recorded) {
    const unsigned char *record;
    size_t size = find_record(recorded, &record);
    if (!size)
        return true;
    bool done = true;
    for (const unsigned char *next = record + sizeof(validity); done && next < record + size;) {
        X509 *certificate = d2i_X509(NULL, &next, (long)(record + size - next));
        done = certificate && PEM_write_bio_X509(text, certificate);
        X509_free(certificate);
    }
    return done;
}

char *pro__tls_chain_as_pem(const SSL *ssl) {
    const STACK_OF(X509) *chain = SSL_get0_verified_chain(ssl);
    BIO *text = BIO_new(BIO_s_mem());
    bool done = text && PEM_write_bio_X509(text, SSL_get0_peer_certificate(ssl));
    for (int i = 1; done && i < sk_X509_num(chain); i++)
        done = PEM_write_bio_X509(text, sk_X509_value(chain, i));
    if (done && sk_X509_num(chain) <= 0)
        done = write_recorded_issuers(text, SSL_get_session(ssl));
    char *data;
    long size = done ? BIO_get_mem_data(text, &data) : 0;
    char *copy = done ? OPENSSL_strndup(data, (size_t)size) : NULL;
    BIO_free(text);
    return copy;
}
