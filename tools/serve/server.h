/* What connections share: with all others, and with those on the same thread. */
#ifndef SERVE_SERVER_H
#define SERVE_SERVER_H

#include "options.h"
#include "site.h"

#include <stdatomic.h>
#include <time.h>

typedef struct service {
    serve_options options;
    struct pro_tls_config *tls; /* NULL for plain HTTP */
    struct access_log *log;     /* NULL without --log */
    struct server *servers;     /* one for each thread */
    atomic_size_t connections;  /* those that count towards the limit */
} service;

typedef struct server {
    service *service;
    pro_loop *loop;
    struct connection *connections;
    size_t refusals_left; /* how many more clients can be in the middle of getting a 503 */
    bool stopping;
    time_t date_second; /* the Date header is formatted once a second */
    char date[DATE_SIZE];
    site site;
} server;

#endif
