/* What all connections of proactor-serve share, and its limits. */
#ifndef SERVE_SERVER_H
#define SERVE_SERVER_H

#include <proactor/proactor.h>

#include <time.h>

enum {
    TARGET_LIMIT = 8 * 1024, /* bytes of a request's path and query; then 414 */
    HEAD_LIMIT = 32 * 1024,  /* bytes of its request line and headers; then 431 */
    DEFAULT_TIMEOUT_SECONDS = 60
};

typedef struct server {
    pro_loop *loop;
    pro_handle *root;
    pro_time timeout; /* for a silent connection, a whole request head, and a stalled reply */
    pro_op accepting;
    time_t date_second; /* the Date header is formatted once a second */
    char date[32];
} server;

#endif
