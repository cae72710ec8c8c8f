#include "../https.h"

#include <proactor/tls.h>

#include <err.h>

pro_tls_config *https_load(const char *certificate_file, const char *key_file) {
    pro_tls_options options = {
        .identity = {.certificate_file = certificate_file, .key_file = key_file},
        .protocols = "http/1.1,http/1.0"};
    pro_tls_config *config;
    pro_reason why;
    if (pro_tls_server_config(&config, &options, &why))
        errx(1, "%s", why.text);
    return config;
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
