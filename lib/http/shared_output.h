/* Small replies that are the same for many requests.
 *
 * One write from one place costs less than a gathering one, so a small body is usually copied
 * behind its head. Over HTTP/1, replies whose heads are equal too can all be written from one such
 * copy, which then stays in the CPU's cache. Their heads need not even be put together. */
#ifndef PROACTOR_HTTP_SHARED_OUTPUT_H
#define PROACTOR_HTTP_SHARED_OUTPUT_H

#include <proactor/http.h>

enum {
    SHARED_BODY_LIMIT = 4096
};

/* The output of an exchange, with the body behind the head. It belongs to one loop. */
typedef struct shared_output shared_output;

/* Like pro_http_add_headers, and then pro_http_reply with 200 and no type, for at most
 * SHARED_BODY_LIMIT bytes. `*latest` is NULL or holds a reference, and must always come with the
 * same headers and body. It is replaced if the rest of the head differs. */
void pro__http_reply_shared(pro_http_exchange *exchange, const pro_http_headers *headers,
                            const void *data, size_t size, shared_output **latest);

/* The steps of that. The other two need an exchange that the first has accepted. */
bool pro__http_can_share_output(pro_http_exchange *exchange);

/* Commits the reply with `output`, unless that is NULL or its head would differ. */
bool pro__http_reuse_output(pro_http_exchange *exchange, shared_output *output);

/* Moves a committed reply to a new output. The program's own headers end at `added_end`. NULL if
 * memory ran out. */
shared_output *pro__http_share_output(pro_http_exchange *exchange, size_t added_end,
                                      const void *body);

/* NULL is ignored. */
void pro__http_shared_output_release(void *output);

#endif
