#include "../https.h"

#include <err.h>

struct pro_tls_config *https_load(const serve_options *options) {
    (void)options;
    errx(1, "cannot speak HTTPS: built without OpenSSL 3 (Debian: libssl-dev)");
}

int https_reload(struct pro_tls_config *config, const serve_options *options, pro_reason *why) {
    (void)config, (void)options, (void)why;
    return PRO_ENOTSUP;
}

void https_release(struct pro_tls_config *config) {
    (void)config;
}
