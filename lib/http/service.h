/* A server's connections on one loop, which stop together. */
#ifndef PROACTOR_HTTP_SERVICE_H
#define PROACTOR_HTTP_SERVICE_H

#include "http1/parser.h"
#include "list.h"
#include "server.h"

#include <proactor/context.h>

/* A connection or a tunnel. Neither function may free a member, or call the program. */
typedef struct member {
    list_link link;
    void (*stop)(struct member *self);
    void (*cut_off)(struct member *self);
} member;

typedef struct service {
    pro_http_server *server;
    const pro_http_options *options; /* the server's */
    pro_loop *loop;
    pro_context *context; /* in which handlers start */
    list members;
    size_t refusals; /* members that are over the connection limit */
    bool stopping;
    int64_t date_second;
    char date[DATE_SIZE + 1];
    parser_setup parsing;

    /* Called whenever it is left with nothing to wait for. */
    void (*on_idle)(struct service *self);
    void *owner;
    list_link link; /* the owner's */
    pro_op grace;
    pro_op owner_op; /* what it waits for on the owner's behalf */
} service;

/* Gives the server's own error, if it has one. */
int pro__http_service_create(service **created, pro_http_server *server, pro_loop *loop);
void pro__http_service_destroy(service *self);

void pro__http_service_stop(service *self, pro_time grace);

/* Calls `on_idle` if there is no member, and neither op is in flight. */
void pro__http_service_check_idle(service *self);

/* Counts a new connection. False if it is over the limit, and too many others are as well. */
bool pro__http_service_admit(service *self, bool *over_limit);

/* Removes a member that was admitted. */
void pro__http_service_leave(service *self, member *leaving, bool over_limit);

/* The value of the Date header: DATE_SIZE bytes. */
const char *pro__http_service_date(service *self);

#endif
