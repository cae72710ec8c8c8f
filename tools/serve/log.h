/* The access log. Every thread adds lines and one loop writes them, so lines never mix and a slow
 * reader holds up no client. */
#ifndef SERVE_LOG_H
#define SERVE_LOG_H

#include "exchange.h"

enum {
    LOG_BACKLOG_LIMIT =
        8 * 1024 * 1024 /* bytes that may wait; more lines are dropped and counted */
};

typedef struct access_log access_log;

/* Appends to `file`, or with NULL to standard output. Exits if it cannot, saying why. */
access_log *log_open(pro_loop *loop, const char *file);

/* Writes what waits and frees the log, once no thread adds to it. NULL is ignored. */
void log_close(access_log *self);

/* The client's address without its port, which the caller frees. NULL if it has none. */
char *log_name_peer(const pro_handle *socket);

/* Adds a line in the combined format. Any thread. */
void log_exchange(access_log *self, const char *peer, const exchange *finished);

#endif
