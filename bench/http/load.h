/* What the clients of an HTTP workload ask for, and how. */
#ifndef BENCH_HTTP_LOAD_H
#define BENCH_HTTP_LOAD_H

#include "lockstep/lockstep.h"

#define PLAINTEXT "Hello, World!"

typedef struct http_load {
    size_t file_size; /* of /file.bin; with 0 they ask for /plaintext, which a handler answers */
    bool secure;
    int streams; /* requests at once on each HTTP/2 connection; 0 for HTTP/1.1 */
} http_load;

static inline const char *load_path(const http_load *load) {
    return load->file_size ? "/file.bin" : "/plaintext";
}

static inline size_t load_body_size(const http_load *load) {
    return load->file_size ? load->file_size : sizeof PLAINTEXT - 1;
}

enum {
    FILE_PERIOD = 251,
    LOAD_READ_SIZE = 65536
};

static inline unsigned char file_byte_at(size_t offset) {
    return (unsigned char)(offset % FILE_PERIOD);
}

/* Whether `data`, of at most LOAD_READ_SIZE bytes, is the part of the body from `offset` on. */
bool load_is_body(const http_load *load, const void *data, size_t size, size_t offset);

/* The batch for the client process that is started next. NULL if the build lacks a library for it.
 */
const batch_kind *load_batch(const http_load *load);

/* One batch of each protocol, as batch_kind describes. */
int http1_run_batch(const http_load *load, const batch_client *client);
int http2_run_batch(const http_load *load, const batch_client *client);

#endif
