/* A server's options and routes. Once it is served, only its counters change. */
#ifndef PROACTOR_HTTP_SERVER_H
#define PROACTOR_HTTP_SERVER_H

#include "router.h"

#include <stdatomic.h>

enum {
    NAME_SIZE_MAX = 256
};

typedef struct wrapper {
    struct wrapper *next;
    pro_http_handler *handler;
    void *arg;
    size_t prefix_size; /* without a slash at its end */
    char prefix[];
} wrapper;

struct pro_http_server {
    pro_http_options options; /* with the defaults filled in, and its own copy of `name` */
    size_t name_size;
    pro_allocator allocator;
    route_node routes;
    wrapper *wrappers;
    int error; /* the first in adding those */
    pro_reason why;

    atomic_bool is_served;
    atomic_size_t references;
    atomic_size_t connections; /* those that count towards the limit */
};

/* Each of these has one definition for a build with its library, and one for a build without. */

bool pro__http_has_tls(void);

/* Replaces `*socket` with a TLS handle over it. */
int pro__http_wrap_tls(struct pro_tls_config *config, pro_handle **socket);

#endif
