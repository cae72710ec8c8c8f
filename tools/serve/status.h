/* The replies that have no file. */
#ifndef SERVE_STATUS_H
#define SERVE_STATUS_H

#include <proactor/http.h>

/* The server's `on_error`: replies with the status, and what it means here. */
void status_reply(pro_http_exchange *exchange, int status, void *arg);

#endif
