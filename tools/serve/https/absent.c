#include "../https.h"

#include <err.h>

struct pro_tls_config *https_load(const char *certificate_file, const char *key_file) {
    (void)certificate_file, (void)key_file;
    errx(1, "cannot speak HTTPS: built without OpenSSL 3 (Debian: libssl-dev)");
}

void https_release(struct pro_tls_config *config) {
    (void)config;
}

int https_wrap(struct pro_tls_config *config, pro_handle **socket) {
    (void)config, (void)socket;
    return PRO_ENOTSUP;
}
