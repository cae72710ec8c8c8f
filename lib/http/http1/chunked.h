/* Decoding a chunked body, from bytes that arrive in any pieces. */
#ifndef PROACTOR_HTTP_CHUNKED_H
#define PROACTOR_HTTP_CHUNKED_H

#include <proactor/http.h>

#include <llhttp.h>

typedef enum chunk_part {
    CHUNK_SIZE,
    CHUNK_EXTENSION,
    CHUNK_DATA,
    CHUNK_DATA_END,
    CHUNK_TRAILER_START,
    CHUNK_TRAILER,
    CHUNK_ENDED,
    CHUNK_MALFORMED,
    CHUNK_TOO_LONG
} chunk_part;

typedef struct chunk_decoder {
    llhttp_t parser;
    chunk_part part;
    bool after_cr;
    size_t digits;
    uint64_t data_left; /* of the current chunk */
    size_t extras_left; /* how many more bytes of extensions and trailers are allowed */
} chunk_decoder;

/* Extensions and trailers are dropped. Together they may have `extras_limit` bytes, plus one for
 * each byte of data. */
void pro__http_chunks_init(chunk_decoder *decoder, size_t extras_limit);

/* Consumes input until that runs out, `output` is full, or `part` is CHUNK_ENDED or later. It
 * advances `input`, and returns the number of bytes in `output`. */
size_t pro__http_chunks_decode(chunk_decoder *decoder, pro_http_text *input, char *output,
                               size_t size);

#endif
