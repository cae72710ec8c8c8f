/* Coroutines. Each side stores the other's value before it switches, so that the switch is its last
 * act and returns straight to the program. */
#include "async/fiber/fiber.h"

#include <proactor/coroutine.h>

typedef enum coroutine_state {
    COROUTINE_NEW,
    COROUTINE_SUSPENDED,
    COROUTINE_RUNNING,
    COROUTINE_UNWINDING, /* running, to be destroyed */
    COROUTINE_RETURNED
} coroutine_state;

struct pro_coroutine {
    coroutine_state state;
    void **receiver;  /* where the side that is suspended wants its value; may be NULL */
    pro_fiber *fiber; /* the one that resumed it */
    continuation continuation;
    pro_coroutine_fn *function;
    void *arg;
    stack *stack;
};

static void exchange(pro_coroutine *coroutine, void **value) {
    if (coroutine->receiver)
        *coroutine->receiver = value ? *value : NULL;
    coroutine->receiver = value;
}

static int coroutine_main(continuation *started) {
    pro_coroutine *self = CONTAINER_OF(started, pro_coroutine, continuation);
    void *value = self->function(self, self->arg);
    if (self->receiver)
        *self->receiver = value;
    self->state = COROUTINE_RETURNED;
    return PRO_EOF;
}

int pro_coroutine_create(pro_loop *loop, pro_coroutine_fn *function, void *arg, size_t stack_size,
                         pro_coroutine **coroutine) {
    if (coroutine)
        *coroutine = NULL;
    if (!coroutine || !function)
        return PRO_EINVAL;
    loop_fibers *shared = loop ? pro__loop_fibers(loop) : NULL;
    if (loop && !shared)
        return PRO_ENOMEM;
    stack *memory = NULL;
    int error = pro__stack_take(shared ? &shared->stacks : NULL, loop, stack_size, &memory);
    if (error)
        return error;
    pro_coroutine *created = stack_record(memory, sizeof *created);
    *created = (pro_coroutine){.function = function, .arg = arg, .stack = memory};
    if (!pro__continuation_init(&created->continuation, memory->bottom,
                                stack_room_below(memory, created), coroutine_main)) {
        pro__stack_give_back(memory);
        return PRO_ENOMEM;
    }
    *coroutine = created;
    return 0;
}

int pro_coroutine_resume(pro_coroutine *coroutine, void **value) {
    if (!coroutine)
        return PRO_EINVAL;
    if (coroutine->state > COROUTINE_SUSPENDED)
        return coroutine->state == COROUTINE_RETURNED ? PRO_ECLOSED : PRO_EDEADLOCK;
    coroutine->state = COROUTINE_RUNNING;
    coroutine->fiber = pro__current_fiber;
    exchange(coroutine, value);
    return continuation_enter(&coroutine->continuation, 0);
}

int pro_coroutine_yield(pro_coroutine *self, void **value) {
    /* It also counts as running while it awaits, when the caller can only be someone else. */
    if (!self || self->fiber != pro__current_fiber)
        return PRO_EINVAL;
    if (self->state != COROUTINE_RUNNING)
        return self->state == COROUTINE_UNWINDING ? PRO_ECANCELED : PRO_EINVAL;
    self->state = COROUTINE_SUSPENDED;
    exchange(self, value);
    return continuation_leave(&self->continuation, 0);
}

int pro_coroutine_destroy(pro_coroutine *coroutine) {
    if (!coroutine)
        return 0;
    if (coroutine->state == COROUTINE_RUNNING || coroutine->state == COROUTINE_UNWINDING)
        return PRO_EBUSY;
    if (coroutine->state == COROUTINE_SUSPENDED) {
        coroutine->state = COROUTINE_UNWINDING;
        coroutine->fiber = pro__current_fiber;
        coroutine->receiver = NULL;
        continuation_enter(&coroutine->continuation, PRO_ECANCELED);
    }
    pro__continuation_destroy(&coroutine->continuation);
    pro__stack_give_back(coroutine->stack);
    return 0;
}
