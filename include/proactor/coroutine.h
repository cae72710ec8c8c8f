/* Functions that produce values one at a time: coroutines, which their caller resumes directly, and
 * asynchronous generators, which the loop runs. */
#ifndef PROACTOR_COROUTINE_H
#define PROACTOR_COROUTINE_H

#include <proactor/fiber.h>

PRO_BEGIN_DECLS

/* A function with a stack of its own and no scheduler. It stays on the thread that first resumes
 * it. While a fiber resumes it, it is part of that fiber and may await. */
typedef struct pro_coroutine pro_coroutine;

/* It must return: neither longjmp nor an exception may leave it. */
typedef void *pro_coroutine_fn(pro_coroutine *self, void *arg);

/* Makes a coroutine that has not started. Its stack comes from the pool of `loop`, on whose thread
 * it must then stay, or with a NULL loop from a mapping of its own. `stack_size` is as in
 * pro_fiber_options. On PRO_EINVAL or PRO_ENOMEM `*coroutine` is NULL. */
PRO_API int pro_coroutine_create(pro_loop *loop, pro_coroutine_fn *function, void *arg,
                                 size_t stack_size, pro_coroutine **coroutine);

/* Runs the coroutine until it yields, which gives 0, or returns, which gives PRO_EOF. `*value` goes
 * to the yield in which it waits, if any, and is replaced with what it yields or returns. `value`
 * may be NULL. Gives PRO_ECLOSED if it has already returned and PRO_EDEADLOCK if it is running. */
PRO_API int pro_coroutine_resume(pro_coroutine *coroutine, void **value);

/* Hands `*value` to the resumer, and replaces it with what the next resume brings. `value` may be
 * NULL. Gives PRO_ECANCELED once the coroutine is being destroyed: it must then clean up and
 * return. Gives PRO_EINVAL from outside the coroutine. */
PRO_API int pro_coroutine_yield(pro_coroutine *self, void **value);

/* Frees the coroutine. One that waits in a yield first runs to its end; one that never started
 * never runs. Gives PRO_EBUSY, and does nothing, while it is running. NULL is ignored. */
PRO_API int pro_coroutine_destroy(pro_coroutine *coroutine);

/* An asynchronous generator: pro_fiber_run, but repeating, with one result for each pro_emit. It
 * ends with the error that `function` returns, or else PRO_EOF; a returned value is released. Make
 * a pro_stream of it to read it from a fiber or future. */
PRO_API pro_request pro_generate(pro_fiber_fn *function, void *arg,
                                 const pro_fiber_options *options);

/* Parks a generator's fiber, or a descendant of it, until its consumer has taken `item`, so a slow
 * consumer slows the generator. On an error the item is released: the reason for a cancel,
 * PRO_ENOFIBER, or PRO_EINVAL outside a generator or for an item whose `error` is set. */
PRO_API int pro_emit(pro_result item);

PRO_END_DECLS

#endif
