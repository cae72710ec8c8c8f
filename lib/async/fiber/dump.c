/* Listing a loop's fibers, and writing out all that it waits for. An op stands for every fiber, so
 * fibers need no list of their own. */
#include "async/fiber/fiber.h"
#include "inspect/function_names.h"
#include "inspect/text.h"

#include <proactor/handle.h>
#include <proactor/time.h>

#include <proactor/queue.h>

#include <inttypes.h>

enum {
    CACHED_NAMES = 32 /* on the stack, which may be a fiber's */
};

static const pro_fiber *fiber_behind(pro_op *op) {
    const pro_class *kind = pro_op_request(op)->kind;
    if (kind == &pro__fiber_spawned_class)
        return CONTAINER_OF(op, pro_fiber, own_op);
    if (kind == &pro__fiber_run_class || kind == &pro__generator_class)
        return ((const fiber_run *)pro_op_state(op))->fiber;
    return NULL;
}

static const char *state_of(const pro_fiber *fiber) {
    if (fiber->state == FIBER_STARTING)
        return "starting";
    if (fiber->state == FIBER_ACTIVE)
        return pro_in_flight(&fiber->wait) ? "waiting" : "running";
    return fiber->state == FIBER_DRAINING ? "draining" : "ended";
}

typedef struct fiber_walk {
    pro_fiber_visitor *visit;
    void *arg;
} fiber_walk;

static void visit_if_fiber(pro_op *op, void *arg) {
    const fiber_walk *walk = arg;
    const pro_fiber *fiber = fiber_behind(op);
    if (!fiber)
        return;
    pro_fiber_info info = {.name = fiber->name,
                           .state = state_of(fiber),
                           .parent = fiber->parent ? fiber->parent->name : NULL,
                           .function = fiber->user_function,
                           .age = pro_op_describe(op).age,
                           .awaited = pro_in_flight(&fiber->wait) ? &fiber->wait : NULL,
                           .cancelled = fiber->cancelled};
    walk->visit(&info, walk->arg);
}

void pro_loop_each_fiber(const pro_loop *loop, pro_fiber_visitor *visit, void *arg) {
    if (visit)
        pro_loop_each_op(loop, visit_if_fiber, &(fiber_walk){visit, arg});
}

typedef struct dump {
    text_writer out;
    name_cache names;
} dump;

static void put_duration(dump *self, const char *label, pro_time duration) {
    pro__text_print(&self->out, "%s", label);
    pro__text_duration(&self->out, duration);
}

static void put_name(dump *self, const char *label, const char *name) {
    pro__text_print(&self->out, "%s", label);
    pro__text_quote(&self->out, name);
}

static void put_function(dump *self, const char *label, pro_code *function) {
    pro__text_print(&self->out, "%s", label);
    pro__text_escape(&self->out, pro__cached_name(&self->names, function));
}

static void end_line(dump *self, int cancelled) {
    if (cancelled)
        pro__text_print(&self->out, ", cancelled (%s)", pro_error_name(cancelled));
    pro__text_print(&self->out, "\n");
}

static void put_request(dump *self, const char *label, const pro_op_info *info) {
    pro__text_print(&self->out, "%s", label);
    pro__text_escape(&self->out, info->kind);
    if (info->handle && pro_handle_fd(info->handle) >= 0)
        pro__text_print(&self->out, " on fd %" PRIdPTR, pro_handle_fd(info->handle));
}

static void put_op(pro_op *op, void *arg) {
    dump *self = arg;
    pro_op_info info = pro_op_describe(op);
    put_request(self, "op ", &info);
    pro__text_print(&self->out, ": %s", info.state);
    put_duration(self, ", age ", info.age);
    if (info.bytes)
        pro__text_print(&self->out, ", %" PRIu64 " bytes done", info.bytes);
    if (info.deadline != PRO_FOREVER)
        put_duration(self, ", deadline in ", info.deadline > 0 ? info.deadline - pro_now() : 0);
    if (fiber_behind(op))
        put_name(self, ", runs ", fiber_behind(op)->name);
    if (info.handler == pro__fiber_on_awaited)
        put_name(self, ", for fiber ", pro_fiber_name(info.arg));
    else
        put_function(self, ", for ", (pro_code *)info.handler);
    end_line(self, info.cancelled);
}

static void put_fiber(const pro_fiber_info *fiber, void *arg) {
    dump *self = arg;
    put_name(self, "fiber ", fiber->name);
    put_function(self, " in ", fiber->function);
    pro__text_print(&self->out, ": %s", fiber->state);
    if (fiber->awaited) {
        pro_op_info awaited = pro_op_describe(fiber->awaited);
        put_duration(self, " ", awaited.age);
        put_request(self, " for ", &awaited);
    }
    put_duration(self, ", age ", fiber->age);
    if (fiber->parent)
        put_name(self, ", child of ", fiber->parent);
    end_line(self, fiber->cancelled);
}

static void put_queues(dump *self, const pro_loop *loop) {
    for (pro_queue queue = 0; queue < PRO_QUEUES_MAX; queue++) {
        pro_queue_stats stats = pro_queue_get_stats(loop, queue);
        if (!*stats.name)
            return;
        put_name(self, "queue ", stats.name);
        pro__text_print(&self->out,
                        ": %" PRIu64 " waiting, %" PRIu64 " in flight, %" PRIu64 " of %" PRIu64
                        " had to wait",
                        stats.waiting, stats.in_flight, stats.waited, stats.started);
        put_duration(self, ", longest ", stats.wait_longest);
        end_line(self, false);
    }
}

int pro_loop_dump(const pro_loop *loop, pro_text_fn *sink, void *arg) {
    if (!loop || !sink)
        return PRO_EINVAL;
    if (pro_loop_state_of(loop) == PRO_LOOP_CLOSED)
        return PRO_ECLOSED;
    cached_name names[CACHED_NAMES] = {0};
    dump self = {.out = {.sink = sink, .arg = arg}, .names = {names, CACHED_NAMES}};
    pro_loop_stats stats = pro_loop_get_stats(loop);
    pro__text_print(&self.out,
                    "loop on %s: %" PRIu64 " ops in flight, %" PRIu64 " ready, %" PRIu64
                    " handles open\n",
                    pro_loop_describe(loop).backend, stats.ops_in_flight, stats.ready_depth,
                    stats.handles_open);
    put_queues(&self, loop);
    pro_loop_each_op(loop, put_op, &self);
    pro_loop_each_fiber(loop, put_fiber, &self);
    return pro__text_flush(&self.out);
}
