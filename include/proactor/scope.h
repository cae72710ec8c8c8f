/* Scopes: fork any requests, fibers among them, and join them under one policy.
 *
 * A scope that a fiber creates is that fiber's child. It is cancelled with the fiber, and destroyed
 * when the fiber's function returns, if not before. The fiber ends only after the scope's children.
 */
#ifndef PROACTOR_SCOPE_H
#define PROACTOR_SCOPE_H

#include <proactor/fiber.h>

PRO_BEGIN_DECLS

typedef struct pro_scope pro_scope;

typedef enum pro_scope_policy {
    PRO_SCOPE_WAIT_FOR_ALL,
    PRO_SCOPE_CANCEL_ON_FAILURE, /* the first child to fail cancels the others */
    PRO_SCOPE_CANCEL_ON_SUCCESS  /* the first child to succeed cancels the others */
} pro_scope_policy;

/* Zero means the default in every field. */
typedef struct pro_scope_options {
    pro_scope_policy policy;
    /* The most children that run at once; the rest queue in order. Default: no limit. */
    uint32_t limit;
    uint32_t queue_limit; /* the most children that may queue; default: 65,536 */
    uint32_t reserved_flags;
    /* Children end with PRO_ETIMEDOUT this long after the scope is created. Default: never. */
    pro_time timeout;
    pro_time deadline; /* the same as an absolute time; the earlier of the two applies */
    uint64_t reserved[6];
} pro_scope_options;

/* Makes a scope, in a fiber or not. `options` may be NULL. On an error `*scope` is NULL. */
PRO_API int pro_scope_create(pro_loop *loop, const pro_scope_options *options, pro_scope **scope);

/* Makes `request` a child of the scope. Its result goes to `slot`, which is borrowed until the
 * child ends or the scope is destroyed. If `slot` is NULL the value is released, unless the child
 * wins under PRO_SCOPE_CANCEL_ON_SUCCESS. Children may fork more children. In a cancelled scope a
 * child is cancelled before it starts.
 *
 * Gives PRO_EINVAL for a repeating request, PRO_EFULL at the queue's limit, PRO_ECLOSED or
 * PRO_ENOMEM. The request is then discarded and counts as a child that failed with that error, so
 * it is enough to check the join. */
PRO_API int pro_fork(pro_scope *scope, pro_request request, pro_result *slot);

/* Completes once no child is left, with the first failure or else success.
 *
 * Under PRO_SCOPE_CANCEL_ON_SUCCESS it completes with the winner's result, whose value goes to the
 * winner's slot if it has one and otherwise to the first join. Without a winner it gives the reason
 * if the scope was cancelled or timed out, else the first failure, and PRO_EINVAL if nothing was
 * forked.
 *
 * Cancels and deadlines do not affect a join: cancel the scope instead. A child that awaits the
 * join of its own scope gets PRO_EDEADLOCK. */
PRO_API pro_request pro_scope_join(pro_scope *scope);

/* Cancels every child, present and future. Queued children still wait for `limit` before they end.
 * It is idempotent. */
PRO_API void pro_scope_cancel(pro_scope *scope);

/* Destroys the scope. Remaining children are cancelled, and their slots are never written. It works
 * after the loop is destroyed. NULL is ignored. */
PRO_API void pro_scope_destroy(pro_scope *scope);

/* How many children are running, and how many are queued because of `limit`. */
PRO_API size_t pro_scope_running(const pro_scope *scope);
PRO_API size_t pro_scope_queued(const pro_scope *scope);

PRO_END_DECLS

#endif
