/* HTTPS. The build picks one of the files in secure/. */
#ifndef SERVE_SECURE_H
#define SERVE_SECURE_H

#include <proactor/proactor.h>

struct pro_tls_config;

/* Exits if the files will not do, saying why. */
struct pro_tls_config *secure_load(const char *certificate_file, const char *key_file);

/* NULL is ignored. */
void secure_release(struct pro_tls_config *config);

/* Replaces `*socket` with a TLS handle over it, unless it returns an error. */
int secure_wrap(struct pro_tls_config *config, pro_handle **socket);

#endif
