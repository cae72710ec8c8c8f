/* The access log. Every thread queues lines and one loop writes them, so lines never interleave and
 * a slow reader of the log delays no client. */
#ifndef SERVE_LOG_H
#define SERVE_LOG_H

#include <proactor/http.h>

enum {
    /* The most bytes that may be queued. Further lines are dropped and counted. */
    LOG_QUEUE_LIMIT = 8 * 1024 * 1024
};

typedef struct access_log access_log;

/* Appends to `file`, or with NULL to standard output. Exits if it cannot, saying why. */
access_log *log_open(pro_loop *loop, const char *file);

/* Opens the log's file again, for the lines that are not yet written. If that fails, it says why
 * and keeps the old file. On the log's loop. NULL and standard output are ignored. */
void log_reopen(access_log *self);

/* Writes the queued lines and frees the log. No thread may add lines any more. NULL is ignored. */
void log_close(access_log *self);

/* The server's `on_end`: adds a line to `log`, an access_log. Any thread. */
void log_exchange(pro_http_exchange *finished, void *log);

#endif
