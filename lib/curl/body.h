/* A response body, collected in memory that may outlive the loop. */
#ifndef PROACTOR_CURL_BODY_H
#define PROACTOR_CURL_BODY_H

#include <proactor/loop.h>
#include <proactor/request.h>

typedef struct body {
    struct body *self; /* which tells it from a FILE */
    const pro_allocator *allocator;
    size_t limit;
    size_t size;
    char *data;
    int error; /* why a write was refused */
} body;

/* libcurl's write function, whose `arg` is a body. Without a header function, libcurl also calls it
 * with the headers, and with the FILE of CURLOPT_HEADERDATA as `arg`. */
size_t pro__curl_body_write(char *data, size_t one, size_t size, void *arg);

/* Moves the bytes into a result. */
pro_result pro__curl_body_take(body *self);

/* Frees a body's `data`. NULL is ignored. */
void pro__curl_body_free(void *data);

#endif
