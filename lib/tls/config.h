/* The inside of a pro_tls_config. It never changes once it is made. */
#ifndef PROACTOR_TLS_CONFIG_H
#define PROACTOR_TLS_CONFIG_H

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

struct pro_tls_config {
    atomic_size_t references;
    SSL_CTX *context;
    BIO_METHOD *bio_method;
    bool is_server;
    bool verifies;
    unsigned protocols_size;
    unsigned char protocols[PROTOCOL_LIST_MAX]; /* as in ALPN: a length before each name */
    size_t identity_count;
    tls_identity identities[];
};

/* credentials.c. On an error these fill `why`; a part-loaded identity must still be freed. */
int pro__tls_load_identity(tls_identity *identity, const pro_tls_identity *files, pro_reason *why);
void pro__tls_free_identity(const tls_identity *identity);
int pro__tls_load_trust(const pro_tls_config *config, const char *path, pro_reason *why);

/* resumption.c. For a server. */
int pro__tls_set_up_resumption(const pro_tls_config *config);

/* Fills `why` and returns `error`. */
__attribute__((format(PRINTF_FORMAT, 3, 4))) int pro__tls_explain(pro_reason *why, int error,
                                                                  const char *format, ...);

/* OpenSSL's static text for the first of this thread's errors. */
const char *pro__tls_openssl_reason(void);

#endif
