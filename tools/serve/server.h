/* The state that all threads share, and the state of each thread. */
#ifndef SERVE_SERVER_H
#define SERVE_SERVER_H

#include "options.h"
#include "site.h"

#include <stdatomic.h>
#include <time.h>

typedef struct shared_state {
    serve_options options;
    struct pro_tls_config *tls; /* NULL for plain HTTP */
    struct access_log *log;     /* NULL without --log */
    struct server *servers;     /* one for each thread */
    atomic_size_t connections;  /* those that count towards the limit */
} shared_state;

typedef struct server {
    shared_state *shared;
    pro_loop *loop;
    struct connection *connections;
    size_t rejections_left; /* how many more over-limit clients may be getting a 503 at once */
    bool stopping;
    time_t date_second; /* the Date header is formatted once a second */
    char date[DATE_SIZE];
    site site;
} server;

#endif
