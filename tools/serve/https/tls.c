#include "../https.h"

#include <proactor/http.h>
#include <proactor/tls.h>

#include <err.h>

static pro_tls_options tls_options_for(const serve_options *options) {
    return (pro_tls_options){
        .identity = {.certificate_file = options->certificate_file, .key_file = options->key_file},
        .protocols = pro_http_protocols()};
}

pro_tls_config *https_load(const serve_options *options) {
    pro_tls_options wanted = tls_options_for(options);
    pro_tls_config *config;
    pro_reason why;
    if (pro_tls_server_config(&config, &wanted, &why))
        errx(1, "%s", why.text);
    return config;
}

int https_reload(pro_tls_config *config, const serve_options *options, pro_reason *why) {
    pro_tls_options wanted = tls_options_for(options);
    return pro_tls_config_reload(config, &wanted, why);
}

void https_release(pro_tls_config *config) {
    pro_tls_config_release(config);
}
