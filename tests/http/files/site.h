/* A server of the test's folder, and a client for it on the same loop. */
#ifndef TESTS_HTTP_FILES_SITE_H
#define TESTS_HTTP_FILES_SITE_H

#include "support/common.h"

#include <proactor/http_files.h>

/* All of this lasts until the test ends. */

pro_http_files *open_files(pro_loop *loop, const char *name, const pro_http_files_options *options);

/* A server with no routes. */
pro_http_server *new_server(void);

/* Serves the test's folder at the root. Without `options` it uses only the built-in types. */
pro_http_server *serve_folder(pro_loop *loop, const pro_http_files_options *options);

/* Serves `pair.near`, and returns a reader of `pair.far`. */
typedef struct client {
    pro_handle *socket;
    pro_reader *reader;
} client;
client attach(pro_http_server *server, test_pair pair);

typedef struct reply {
    int status; /* 0 if the connection ended first */
    char head[1024];
    char *body; /* followed by a NUL */
    size_t size;
} reply;

/* `headers` are whole lines. */
void ask(client self, const char *method, const char *target, const char *headers);
reply read_head(client self);
reply read_body(client self, reply head);
reply get(client self, const char *target, const char *headers);

/* The value of a header that the reply must have. */
char *header_of(const reply *self, const char *name);

/* Writes a file of the test's folder, modified at `second`. */
void put_file(pro_loop *loop, const char *name, const void *data, size_t size, int64_t second);
void put_text(pro_loop *loop, const char *name, const char *text);
void put_folder(pro_loop *loop, const char *name);

#define SOME_SECOND 784111777
#define SOME_DATE "Sun, 06 Nov 1994 08:49:37 GMT"

#endif
