/* Certificates made on the spot, and connections that use them. */
#ifndef TESTS_SUPPORT_CERTIFICATES_H
#define TESTS_SUPPORT_CERTIFICATES_H

#include "test.h"

#include <proactor/tls.h>

typedef struct certificate_plan {
    const char *name;               /* the subject's, and that of its files */
    const char *hosts;              /* such as "DNS:a.test,IP:127.0.0.1"; none for an authority */
    const pro_tls_identity *issuer; /* default: itself */
    const char *password;
    int seconds_left; /* default: an hour */
    bool expired;
    bool not_yet_valid;
    bool ed25519; /* default: P-256 */
    bool rsa;
} certificate_plan;

/* Writes the key, and the certificate followed by its issuer's. */
pro_tls_identity make_identity(certificate_plan plan);

/* The contents of a file, from test_alloc. */
const char *pem_of(const char *path);

/* These are released when the test ends. */
pro_tls_config *server_config(pro_tls_options options);
pro_tls_config *client_config(pro_tls_options options);
pro_handle *wrap(pro_tls_config *config, pro_handle *transport, const char *host);

#endif
