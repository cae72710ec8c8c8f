/* A class's `prepare` and `start` run in a context that has the op's I/O queue, so that the ops and
 * fibers which they make inherit it. The op's handler does not. */
#ifndef PROACTOR_CORE_QUEUE_SCOPE_H
#define PROACTOR_CORE_QUEUE_SCOPE_H

#include "core/context.h"
#include "core/op.h"

typedef struct queue_scope {
    pro_context *inner; /* NULL if the current context will do, or there is no memory */
    pro_context *outer;
} queue_scope;

/* False if there is no memory. */
static inline bool queue_scope_enter(const op *self, queue_scope *scope) {
    *scope = (queue_scope){0};
    uint32_t queue = self->request.reserved;
    if (!queue || queue == pro__context_queue(self->loop->context))
        return true;
    scope->inner = pro__context_with_queue(self->loop, self->context, queue);
    if (scope->inner)
        scope->outer = pro_context_swap(self->loop, pro_context_retain(scope->inner));
    return scope->inner;
}

static inline void queue_scope_leave(pro_loop *loop, queue_scope scope) {
    if (!scope.inner)
        return;
    pro_context_release(pro_context_swap(loop, scope.outer));
    pro__context_recycle(loop, scope.inner);
}

#endif
