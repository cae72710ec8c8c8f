/* A fiber's life: its first run, its children and its end. */
#include "async/fiber/fiber.h"
#include "inspect/text.h"
#include "os/fiber/stack.h"

#include <string.h>

FAST_THREAD_LOCAL pro_fiber *pro__current_fiber;

static void destroy_home(pro_loop *loop, void *state) {
    (void)loop;
    pro__stack_pool_destroy(&((fiber_home *)state)->stacks);
}

fiber_home *pro__fiber_home(pro_loop *loop) {
    static const pro_extension extension = {.size = sizeof(fiber_home), .destroy = destroy_home};
    return pro_loop_extension(loop, &extension);
}

void pro__fiber_copy_name(char name[FIBER_NAME_SIZE], const pro_fiber_options *options) {
    pro__text_copy(name, FIBER_NAME_SIZE, options && options->name ? options->name : "fiber");
}

static void wait_for_children(pro_fiber *self, int error) {
    pro__fiber_drop_shields(self);
    LIST_FOR_EACH (link, &self->ties) {
        fiber_tie *tie = CONTAINER_OF(link, fiber_tie, link);
        tie->parent_returned(tie, error);
    }
    if (list_is_empty(&self->ties))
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
    } while (!list_is_empty(&self->ties));
    if (!result.error)
        result.error = self->success;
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
    fiber_home *home = pro__fiber_home(loop);
    stack *memory = NULL;
    int error = home ? pro__stack_take(&home->stacks, loop, stack_size, &memory) : PRO_ENOMEM;
    if (error)
        return error;
    pro_fiber *fiber = stack_record(memory, sizeof *fiber);
    memset(fiber, 0, sizeof *fiber);
    fiber->loop = loop;
    fiber->function = function;
    fiber->shown_as = (pro_code *)function;
    fiber->arg = arg;
    fiber->home = home;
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
    if (pro_op_request(op)->kind == &pro__generator_class)
        fiber->generator = op;
    else if (fiber->parent)
        fiber->generator = fiber->parent->generator;
    fiber->wake_context = context;
    pro_defer(fiber->loop, &fiber->wake);
}

int pro__fiber_tie(pro_loop *loop, fiber_tie *tie) {
    pro_fiber *parent = pro__current_fiber;
    if (!parent || parent->loop != loop)
        return 0;
    tie->parent = parent;
    tie->sheltered = parent->shields > 0;
    tie->deadline.parent = tie->sheltered ? NULL : parent->deadline;
    list_append(&parent->ties, &tie->link);
    return fiber_cancellation(parent);
}

void pro__fiber_untie(fiber_tie *tie) {
    pro_fiber *parent = tie->parent;
    pro__deadline_leave(&tie->deadline);
    if (!parent)
        return;
    tie->parent = NULL;
    list_remove(&parent->ties, &tie->link);
    if (parent->state == FIBER_DRAINING && list_is_empty(&parent->ties))
        pro_defer(parent->loop, &parent->wake);
}

pro_fiber *pro_fiber_retain(pro_fiber *fiber) {
    if (fiber)
        fiber->references++;
    return fiber;
}

void pro_fiber_release(pro_fiber *fiber) {
    if (!fiber || --fiber->references)
        return;
    if (fiber->spawned.joinable)
        pro__fiber_drop_result(fiber);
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
