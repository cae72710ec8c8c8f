/* HTTPS. The build picks one of the files in https/. */
#ifndef SERVE_HTTPS_H
#define SERVE_HTTPS_H

#include "options.h"

struct pro_tls_config;

/* Exits with a message if the files cannot be used. */
struct pro_tls_config *https_load(const serve_options *options);

/* Reads the files again, for new connections. After an error nothing has changed. It blocks. */
int https_reload(struct pro_tls_config *config, const serve_options *options, pro_reason *why);

/* NULL is ignored. */
void https_release(struct pro_tls_config *config);

#endif
