/* Small replies that are the same for many requests.
 *
 * One write from one place costs less than a gathering one, so a small body is usually copied
 * behind its head. Over HTTP/1, replies whose heads are equal too can all be written from one such
 * copy, which then stays in the CPU's cache. */
#ifndef PROACTOR_HTTP_SHARED_OUTPUT_H
#define PROACTOR_HTTP_SHARED_OUTPUT_H

#include <proactor/http.h>

enum {
    SHARED_BODY_LIMIT = 4096
};

/* The output of an exchange, with the body behind the head. It belongs to one loop. */
typedef struct shared_output shared_output;

/* Like pro_http_reply with 200 and no type, for at most SHARED_BODY_LIMIT bytes. `*latest` is NULL
 * or holds a reference, and must always come with the same body. It is replaced if the head
 * differs.
 */
void pro__http_reply_shared(pro_http_exchange *exchange, const void *data, size_t size,
                            shared_output **latest);

/* Makes the output of a committed HTTP/1 reply that of `*latest`. False if memory ran out. */
bool pro__http_share_output(pro_http_exchange *exchange, const void *data, shared_output **latest);

/* NULL is ignored. */
void pro__http_shared_output_release(void *output);

#endif
