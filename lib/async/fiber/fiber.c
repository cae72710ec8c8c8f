/* A fiber's life: its first run, its children and its end. */
#include "async/fiber/fiber.h"
#include "inspect/text.h"
#include "os/fiber/stack.h"

#include <proactor/future.h>

#include <string.h>

FAST_THREAD_LOCAL pro_fiber *pro__current_fiber;

static void destroy_loop_fibers(pro_loop *loop, void *state) {
    (void)loop;
    pro__stack_cache_destroy(&((loop_fibers *)state)->stacks);
}

loop_fibers *pro__loop_fibers(pro_loop *loop) {
    static const pro_extension extension = {.size = sizeof(loop_fibers),
                                            .destroy = destroy_loop_fibers};
    return pro_loop_extension(loop, &extension);
}

void pro__fiber_copy_name(char name[FIBER_NAME_SIZE], const pro_fiber_options *options) {
    pro__text_copy(name, FIBER_NAME_SIZE, options && options->name ? options->name : "fiber");
}

static fiber_child *child_of(list_link *link) {
    return CONTAINER_OF(link, fiber_child, link);
}

/* It searches from the end, so that the older children cost nothing. */
static list_link *first_shielded(const list *children) {
    list_link *found = NULL;
    list_link *link = children->first ? children->first->previous : NULL;
    for (; found != children->first && child_of(link)->shielded; link = link->previous)
        found = link;
    return found;
}

void pro__fiber_drop_shields(pro_fiber *self) {
    self->shields = 0;
    for (list_link *link = first_shielded(&self->children); link; link = link->next) {
        fiber_child *child = child_of(link);
        child->shielded = false;
        pro__deadline_set_parent(&child->deadline, self->deadline);
        if (self->cancelled)
            child->cancel(child, self->cancelled);
    }
}

static void wait_for_children(pro_fiber *self, int error) {
    pro__fiber_drop_shields(self);
    LIST_FOR_EACH (link, &self->children) {
        fiber_child *child = CONTAINER_OF(link, fiber_child, link);
        child->parent_returned(child, error);
    }
    if (list_is_empty(&self->children))
        return;
    self->state = FIBER_DRAINING;
    self->wake_context = pro_context_retain(pro_context_current(self->loop));
    fiber_park(self);
}

static int fiber_main(continuation *started) {
    pro_fiber *self = CONTAINER_OF(started, pro_fiber, continuation);
    pro_result result = self->function(self->arg);
    do { /* a destructor may make children too */
        wait_for_children(self, result.error);
        pro__fiber_destroy_locals(self);
    } while (!list_is_empty(&self->children));
    if (!result.error)
        result.error = self->success_code;
    self->state = FIBER_ENDED;
    pro_op_finish(self->op, result);
    self->op = NULL;
    pro__current_fiber = self->outer;
    return 0;
}

static void wake(pro_task *task) {
    pro_fiber *fiber = CONTAINER_OF(task, pro_fiber, wake);
    pro_loop *loop = fiber->loop;
    pro_context *outer = pro_context_swap(loop, fiber->wake_context);
    fiber->state = FIBER_ACTIVE;
    fiber_resume(fiber);
    pro_context_release(pro_context_swap(loop, outer));
}

_Static_assert(sizeof(stack) + sizeof(pro_fiber) <= STACK_RECORD_BYTES, "the record fits");

int pro__fiber_create(pro_loop *loop, pro_fiber_fn *function, void *arg, size_t stack_size,
                      pro_fiber **created) {
    loop_fibers *shared = pro__loop_fibers(loop);
    stack *memory = NULL;
    int error = shared ? pro__stack_take(&shared->stacks, loop, stack_size, &memory) : PRO_ENOMEM;
    if (error)
        return error;
    pro_fiber *fiber = stack_record(memory, sizeof *fiber);
    memset(fiber, 0, sizeof *fiber);
    fiber->loop = loop;
    fiber->function = function;
    fiber->user_function = (pro_code *)function;
    fiber->arg = arg;
    fiber->shared = shared;
    fiber->stack = memory;
    fiber->references = 1;
    fiber->wake.run = wake;
    if (!pro__continuation_init(&fiber->continuation, memory->bottom,
                                stack_room_below(memory, fiber), fiber_main)) {
        pro__stack_give_back(memory);
        return PRO_ENOMEM;
    }
    *created = fiber;
    return 0;
}

void pro__fiber_start(pro_fiber *fiber, pro_op *op, pro_context *context) {
    fiber->op = op;
    if (fiber->parent)
        fiber->generator = fiber->parent->generator;
    fiber->wake_context = context;
    pro_defer(fiber->loop, &fiber->wake);
}

int pro__fiber_add_child(pro_loop *loop, fiber_child *child) {
    pro_fiber *parent = pro__current_fiber;
    if (!parent || parent->loop != loop)
        return 0;
    child->parent = parent;
    child->shielded = parent->shields > 0;
    child->deadline.parent = child->shielded ? NULL : parent->deadline;
    list_append(&parent->children, &child->link);
    return fiber_cancellation(parent);
}

void pro__fiber_remove_child(fiber_child *child) {
    pro_fiber *parent = child->parent;
    pro__deadline_leave(&child->deadline);
    if (!parent)
        return;
    child->parent = NULL;
    list_remove(&parent->children, &child->link);
    if (parent->state == FIBER_DRAINING && list_is_empty(&parent->children))
        pro_defer(parent->loop, &parent->wake);
}

pro_fiber *pro_fiber_retain(pro_fiber *fiber) {
    if (fiber)
        fiber->references++;
    return fiber;
}

/* Releases the result of a spawned fiber, and reports it if it is an unclaimed error. */
static void drop_result(pro_fiber *fiber) {
    const fiber_spawned *spawned = &fiber->spawned;
    pro_result_release(&fiber->result);
    int error = fiber->result.error;
    bool closing = pro_loop_state_of(fiber->loop) != PRO_LOOP_OPEN;
    if (!error || spawned->claimed || error == fiber->cancelled || error == PRO_ECANCELED ||
        (closing && error == PRO_ECLOSED))
        return;
    if (spawned->on_error)
        spawned->on_error(fiber->name, error, spawned->on_error_arg);
    else
        pro_loop_report_unseen_error(fiber->loop, fiber->result, fiber->name);
}

void pro_fiber_release(pro_fiber *fiber) {
    if (!fiber || --fiber->references)
        return;
    if (fiber->spawned.joinable)
        drop_result(fiber);
    pro__continuation_destroy(&fiber->continuation);
    pro__stack_give_back(fiber->stack);
}

const char *pro_fiber_name(const pro_fiber *fiber) {
    return fiber->name;
}

pro_fiber *pro_fiber_self(void) {
    return pro__current_fiber;
}

pro_loop *pro_fiber_loop(void) {
    return pro__current_fiber ? pro__current_fiber->loop : NULL;
}
