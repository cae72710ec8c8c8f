#include "../https.h"

#include <proactor/tls.h>

#include <err.h>

static pro_tls_options tls_options_for(const serve_options *options) {
    return (pro_tls_options){
        .identity = {.certificate_file = options->certificate_file, .key_file = options->key_file},
        .protocols = "http/1.1,http/1.0"};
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

int https_wrap(pro_tls_config *config, pro_handle **socket) {
    pro_handle *wrapped;
    int error = pro_tls_wrap(config, *socket, NULL, &wrapped);
    if (!error) {
        pro_handle_release(*socket);
        *socket = wrapped;
    }
    return error;
}
