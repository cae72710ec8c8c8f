/* A server's connections on one loop, which stop together. */
#ifndef PROACTOR_HTTP_SERVICE_H
#define PROACTOR_HTTP_SERVICE_H

#include "date.h"
#include "http1/parser.h"
#include "list.h"
#include "server.h"

#include <proactor/context.h>
#include <proactor/time.h>

/* A connection or a tunnel. Neither function may free a member, or call the program. */
typedef struct member {
    list_link link;
    void (*stop)(struct member *self);
    void (*cut_off)(struct member *self);
} member;

enum {
    COMMON_HEADERS_SIZE = NAME_SIZE_MAX + DATE_HTTP_SIZE + LITERAL_SIZE("Server: \r\nDate: \r\n")
};

typedef struct service {
    pro_http_server *server;
    const pro_http_options *options; /* the server's */
    pro_loop *loop;
    pro_context *context; /* in which handlers start */
    list members;
    size_t refusals; /* members that are over the connection limit */
    bool stopping;
    pro_time now;      /* when it last read the clock */
    pro_time date_due; /* when the calendar's second ends */
    size_t common_headers_size;
    char common_headers[COMMON_HEADERS_SIZE];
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

static inline pro_time service_now(service *self) {
    return self->now = pro_now();
}

void pro__http_service_renew_date(service *self);

/* The Server and Date lines of a reply that is made now. */
static inline pro_http_text service_common_headers(service *self) {
    if (service_now(self) >= self->date_due)
        pro__http_service_renew_date(self);
    return (pro_http_text){self->common_headers, self->common_headers_size};
}

#endif
