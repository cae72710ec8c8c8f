/* Functions that produce values one at a time: coroutines, which their caller resumes directly, and
 * asynchronous generators, which the loop runs. */
#ifndef PROACTOR_COROUTINE_H
#define PROACTOR_COROUTINE_H

#include <proactor/fiber.h>

PRO_BEGIN_DECLS

/* A function with a stack of its own and no scheduler. It stays on the thread that first resumes
 * it. While a fiber resumes it, it is part of that fiber and may await. */
typedef struct pro_coroutine pro_coroutine;

/* A coroutine's function. It must return, and not exit by longjmp or an exception. */
typedef void *pro_coroutine_fn(pro_coroutine *self, void *arg);

/* Makes a coroutine that has not started. Its stack comes from the stack cache of `loop`, and it
 * must then stay on that loop's thread. If `loop` is NULL, the stack is mapped separately.
 * `stack_size` is as in pro_fiber_options. On PRO_EINVAL or PRO_ENOMEM `*coroutine` is NULL. */
PRO_API int pro_coroutine_create(pro_loop *loop, pro_coroutine_fn *function, void *arg,
                                 size_t stack_size, pro_coroutine **coroutine);

/* Runs the coroutine until it yields, which gives 0, or returns, which gives PRO_EOF. `*value` is
 * passed to the pro_coroutine_yield in which it is suspended, if any, and is replaced with the
 * value that it yields or returns. `value` may be NULL. Gives PRO_ECLOSED if it has already
 * returned and PRO_EDEADLOCK if it is running. */
PRO_API int pro_coroutine_resume(pro_coroutine *coroutine, void **value);

/* Passes `*value` to the caller of pro_coroutine_resume, and replaces it with the value of the next
 * resume. `value` may be NULL. Gives PRO_ECANCELED once the coroutine is being destroyed: it must
 * then clean up and return. Gives PRO_EINVAL from outside the coroutine. */
PRO_API int pro_coroutine_yield(pro_coroutine *self, void **value);

/* Frees the coroutine. If it is suspended in a yield, it first runs to its end. If it never
 * started, it does not run. Gives PRO_EBUSY, and does nothing, while it is running. NULL is
 * ignored. */
PRO_API int pro_coroutine_destroy(pro_coroutine *coroutine);

/* An asynchronous generator: like pro_fiber_run, but repeating, with one result for each pro_emit.
 * It ends with the error that `function` returns, or else PRO_EOF; a returned value is released.
 * Make a pro_stream of it to read it from a fiber or future. */
PRO_API pro_request pro_generate(pro_fiber_fn *function, void *arg,
                                 const pro_fiber_options *options);

/* Suspends a generator's fiber, or a descendant of it, until the consumer has taken `item`, so a
 * slow consumer slows the generator. Gives the cancel's reason if the fiber is cancelled,
 * PRO_ENOFIBER outside a fiber, and PRO_EINVAL outside a generator or if `item.error` is set. On
 * any error the item is released. */
PRO_API int pro_emit(pro_result item);

PRO_END_DECLS

#endif
