#include "session_clock.h"
#include "session.h"

#include <proactor/inspect.h>

#include <string.h>
#include <time.h>

static bool is_simulated(const SSL *ssl) {
    const tls_transport *transport = BIO_get_data(SSL_get_rbio(ssl));
    const char *backend = pro_loop_describe(transport->loop).backend;
    return backend && strcmp(backend, "sim") == 0;
}

static void set_date(SSL_SESSION *dated, time_t date) {
#if OPENSSL_VERSION_PREREQ(3, 3)
    SSL_SESSION_set_time_ex(dated, date);
#else
    SSL_SESSION_set_time(dated, (long)date);
#endif
}

void pro__tls_date_by_host(const SSL *ssl, SSL_SESSION *issued) {
    if (is_simulated(ssl))
        set_date(issued, tls_now());
}

void pro__tls_hide_age(const SSL *ssl, SSL_SESSION *offered) {
    if (offered && is_simulated(ssl))
        set_date(offered, time(NULL));
}
