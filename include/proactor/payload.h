/* Immutable, reference-counted bytes that any number of loops can send without a copy.
 *
 * Any thread may call these functions. A payload's memory comes from the allocator of `loop`, or
 * from the default one if that is NULL. It is not tied to the loop, and may outlive it. Each
 * function that makes one gives 0, PRO_EINVAL or PRO_ENOMEM; on an error `*payload` is NULL.
 */
#ifndef PROACTOR_PAYLOAD_H
#define PROACTOR_PAYLOAD_H

#include <proactor/request.h>

PRO_BEGIN_DECLS

/* Read-only. Only the library allocates this struct, so pass it by pointer and never copy it. */
typedef struct pro_payload {
    const char *data;
    size_t size;
} pro_payload;

/* Makes a payload of a copy of `data`, with one reference. */
PRO_API int pro_payload_copy(pro_loop *loop, const void *data, size_t size, pro_payload **payload);

/* Like pro_payload_copy, for several pieces in order, such as a header and a body. */
PRO_API int pro_payload_join(pro_loop *loop, const pro_iovec *pieces, size_t count,
                             pro_payload **payload);

/* Makes a payload of `data` itself, which must not change until `destroy` gets `arg`. That happens
 * on the thread that drops the last reference, perhaps inside a call of the library, so `destroy`
 * should only free memory. It may be NULL, and is not called after an error. */
PRO_API int pro_payload_wrap(pro_loop *loop, const void *data, size_t size,
                             void (*destroy)(void *arg), void *arg, pro_payload **payload);

/* Adds or drops a reference. Retain returns `payload`. Both ignore NULL. */
PRO_API pro_payload *pro_payload_retain(pro_payload *payload);
PRO_API void pro_payload_release(pro_payload *payload);

/* Like pro_write, for a payload. It always drops one reference, so to keep yours pass
 * pro_payload_retain(payload). */
PRO_API pro_request pro_send_payload(pro_handle *handle, pro_payload *payload);

PRO_END_DECLS

#endif
