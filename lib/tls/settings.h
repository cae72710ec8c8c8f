/* What one set of options makes. Settings never change, but for their cache of sessions: a reload
 * makes new ones, and each connection keeps those that it began with. */
#ifndef PROACTOR_TLS_SETTINGS_H
#define PROACTOR_TLS_SETTINGS_H

#include <proactor/time.h>
#include <proactor/tls.h>

#include <openssl/ssl.h>
#include <stdatomic.h>

enum {
    PROTOCOL_LIST_MAX = 512
};

/* How a name is matched against a certificate, by a client and by a server that chooses one. */
#define HOST_CHECK_FLAGS X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS

typedef struct tls_identity {
    X509 *certificate;
    STACK_OF(X509) * chain;
    EVP_PKEY *key;
} tls_identity;

typedef struct session_cache session_cache;

typedef struct tls_settings {
    atomic_size_t references;
    SSL_CTX *context;
    BIO_METHOD *bio_method;
    bool is_server;
    bool verifies;
    bool requires_certificate;
    session_cache *sessions; /* NULL unless a client resumes */
    unsigned protocols_size;
    unsigned char protocols[PROTOCOL_LIST_MAX]; /* as in ALPN: a length before each name */
    size_t identity_count;
    tls_identity identities[];
} tls_settings;

/* Seconds since 1970. OpenSSL's own clock is the system's, even on a simulated host. */
static inline time_t tls_now(void) {
    return (time_t)(pro_calendar_now() / PRO_SECOND);
}

/* It could fail only if this thread held the lock already. */
static inline void tls_lock(CRYPTO_RWLOCK *lock) {
    int locked = CRYPTO_THREAD_write_lock(lock);
    (void)locked;
}

/* settings.c. A reload gives the settings that it is `replacing`. */
int pro__tls_settings_create(tls_settings **created, const pro_tls_options *options, bool is_server,
                             const tls_settings *replacing, pro_reason *why);
void pro__tls_settings_release(tls_settings *settings);

/* config.c. Each returns a reference: to the config, and to its current settings. */
pro_tls_config *pro__tls_config_retain(pro_tls_config *config);
tls_settings *pro__tls_config_settings(pro_tls_config *config);

/* credentials.c. On an error these fill `why`; a part-loaded identity must still be freed. */
int pro__tls_load_identity(tls_identity *identity, const pro_tls_identity *given, SSL_CTX *context,
                           const tls_settings *replacing, pro_reason *why);
void pro__tls_free_identity(const tls_identity *identity);
int pro__tls_load_trust(const tls_settings *settings, const pro_tls_options *options,
                        pro_reason *why);

/* identity_choice.c. A server's certificate callback, whose `arg` is its settings. */
int pro__tls_choose_identity(SSL *ssl, void *arg);

/* resumption.c. For a server. */
int pro__tls_set_up_resumption(const tls_settings *settings);

/* Fills `why` and returns `error`. */
__attribute__((format(PRINTF_FORMAT, 3, 4))) int pro__tls_explain(pro_reason *why, int error,
                                                                  const char *format, ...);

/* OpenSSL's static text for the first of this thread's errors. */
const char *pro__tls_openssl_reason(void);

#endif
