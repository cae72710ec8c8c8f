/* Values, such as a trace id, that propagate from one request to the next.
 *
 * A loop has a current context. An op records the context in which it was submitted, and that
 * context is current again while its handler runs. NULL is the empty context.
 */
#ifndef PROACTOR_CONTEXT_H
#define PROACTOR_CONTEXT_H

#include <proactor/types.h>

PRO_BEGIN_DECLS

/* An immutable, reference-counted set of values. */
typedef struct pro_context pro_context;

/* Replaces the current context with a copy in which `key`, any unique address, has `value`. The new
 * context stays current until the running handler returns. `destroy`, unless NULL, is called on the
 * value once no context holds it, or at once if this gives PRO_ENOMEM. */
PRO_API int pro_context_set(pro_loop *loop, const void *key, void *value, void (*destroy)(void *));

/* The value of `key` in the current context, or NULL. */
PRO_API void *pro_context_get(const pro_loop *loop, const void *key);

/* The current context, borrowed. */
PRO_API pro_context *pro_context_current(const pro_loop *loop);

/* Makes `context` current, and takes over the caller's reference to it. Returns a reference to the
 * previous context. */
PRO_API pro_context *pro_context_swap(pro_loop *loop, pro_context *context);

/* The value of `key` in `context`, or NULL. Any thread. */
PRO_API void *pro_context_find(const pro_context *context, const void *key);

/* Adds or drops a reference. Both accept NULL. Any thread. */
PRO_API pro_context *pro_context_retain(pro_context *context);
PRO_API void pro_context_release(pro_context *context);

PRO_END_DECLS

#endif
