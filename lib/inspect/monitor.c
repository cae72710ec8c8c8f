/* The slow path of a turn: timing what runs, for the counters, the stall hook and the trace. */
#include "inspect/monitor.h"
#include "inspect/text.h"
#include "inspect/trace.h"

#include <string.h>

int pro__monitor_open(pro_loop *loop) {
    if (!loop)
        return PRO_EINVAL;
    if (loop->state == PRO_LOOP_CLOSED)
        return PRO_ECLOSED;
    if (loop->monitor)
        return 0;
    monitor *self = allocator_take(&loop->memory.allocator, sizeof *self);
    if (!self)
        return PRO_ENOMEM;
    memset(self, 0, sizeof *self);
    self->kinds = (kind_table){self->kind_entries, 0, PRO_KINDS_MAX};
    loop->monitor = self;
    return 0;
}

void pro__monitor_destroy(pro_loop *loop) {
    allocator_give(&loop->memory.allocator, loop->monitor, sizeof *loop->monitor);
    loop->monitor = NULL;
    loop->monitoring = NULL;
}

int pro_loop_measure(pro_loop *loop, bool on) {
    int error = pro__monitor_open(loop);
    if (error)
        return error;
    loop->monitor->measuring = on;
    pro__monitor_update(loop);
    return 0;
}

int pro_loop_on_stall(pro_loop *loop, pro_time threshold, pro_stall_fn *hook, void *arg) {
    int error = hook && threshold <= 0 ? PRO_EINVAL : pro__monitor_open(loop);
    if (error)
        return error;
    loop->monitor->on_stall = hook;
    loop->monitor->on_stall_arg = arg;
    loop->monitor->stall_threshold = threshold;
    pro__monitor_update(loop);
    return 0;
}

static void raise_to(pro_time *most, pro_time value) {
    if (value > *most)
        *most = value;
}

/* Tasks have no room for a time, so one at a time is followed through the queue. */
static void take_sample(pro_loop *loop, pro_time now) {
    monitor *self = loop->monitor;
    if (self->measuring && !self->sample && loop->ready.count) {
        self->sample = loop->ready.last;
        self->sampled_at = now;
    }
}

static void end_sample(monitor *self, pro_time now) {
    self->sample = NULL;
    self->totals.ready_waits++;
    self->totals.ready_wait_total += now - self->sampled_at;
    raise_to(&self->totals.ready_wait_longest, now - self->sampled_at);
}

static int timed_wait(pro_loop *loop, pro_time timeout) {
    monitor *self = loop->monitor;
    pro_time began = backend_now();
    int error = loop->backend->methods.wait(loop->backend, timeout);
    pro_time now = backend_now();
    if (self->measuring)
        self->totals.in_kernel += now - began;
    if (self->trace)
        pro__trace_wait(self->trace, loop, began, now);
    return error;
}

static pro_time launch(const op *self) {
    monitor *state = self->loop->monitor;
    if (state->measuring)
        pro__kind_entry(&state->kinds, pro__op_kind(self))->submitted++;
    return backend_now();
}

static void note_completion(monitor *self, const op *finished, pro_kind_stats *kind, pro_time now) {
    if (self->trace)
        pro__trace_op(self->trace, finished, now);
    if (!kind)
        return;
    kind->completed++;
    kind->failed += finished->result.error && finished->result.error != PRO_EOF;
    kind->time_in_flight += now - finished->started_at;
    raise_to(&kind->longest_in_flight, now - finished->started_at);
}

/* Runs */

static void begin_task(monitor *self, pro_time now, const char *kind, pro_code *function,
                       void *arg) {
    self->in_run = true;
    self->slowest_duration = 0;
    self->run = (monitor_run){.began = now, .function = function, .arg = arg};
    pro__text_copy(self->run.kind, sizeof self->run.kind, kind);
}

static void end_run(monitor *self, pro_time now) {
    if (self->trace)
        pro__trace_run(self->trace, &self->run, now);
    if (now - self->run.began > self->slowest_duration) {
        self->slowest = self->run;
        self->slowest_duration = now - self->run.began;
    }
}

/* Out of line, so that the test in its caller needs no stack frame. */
__attribute__((noinline)) static void attribute(monitor *self, pro_code *function, void *arg,
                                                const char *fiber) {
    if (!self->in_run)
        return;
    monitor_run *run = &self->run;
    if (run->attributed) {
        pro_time now = backend_now();
        end_run(self, now);
        run->began = now;
    }
    run->attributed = true;
    run->function = function;
    run->arg = arg;
    run->is_fiber = fiber;
    pro__text_copy(run->fiber, sizeof run->fiber, fiber ? fiber : "");
}

void pro_loop_attribute(pro_loop *loop, pro_code *function, void *arg, const char *fiber) {
    if (loop_is_monitored(loop))
        attribute(loop->monitor, function, arg, fiber);
}

static void report_stall(pro_loop *loop, const monitor_run *run, pro_time duration) {
    char function[PRO_FUNCTION_NAME_SIZE];
    pro_function_name(run->function, function);
    text_writer line = {0}; /* it has no sink, and room for the longest names */
    if (run->is_fiber) {
        pro__text_print(&line, "fiber ");
        pro__text_quote(&line, run->fiber);
        pro__text_print(&line, " in ");
    }
    pro__text_escape(&line, function);
    pro__text_print(&line, " (");
    pro__text_escape(&line, run->kind);
    pro__text_print(&line, ") held the loop for ");
    pro__text_duration(&line, duration);

    pro_stall stall = {.duration = duration,
                       .kind = run->kind,
                       .fiber = run->is_fiber ? run->fiber : NULL,
                       .function = run->function,
                       .function_name = function,
                       .arg = run->arg,
                       .text = line.text};
    loop->monitor->totals.stalls++;
    loop->monitor->on_stall(loop, &stall, loop->monitor->on_stall_arg);
    loop_clear_context(loop);
}

/* Gives the time that the task took. */
static pro_time end_task(pro_loop *loop, pro_time began) {
    monitor *self = loop->monitor;
    loop_clear_context(loop);
    pro_time now = backend_now();
    end_run(self, now);
    self->in_run = false;
    if (self->measuring)
        self->totals.in_handlers += now - began;
    if (self->on_stall && now - began >= self->stall_threshold)
        report_stall(loop, &self->slowest, now - began);
    return now - began;
}

static void run_task(pro_loop *loop) {
    monitor *self = loop->monitor;
    pro_time now = backend_now();
    take_sample(loop, now);
    pro_task *task = task_queue_pop(&loop->ready);
    if (task == self->sample)
        end_sample(self, now);

    pro_kind_stats *kind = NULL;
    if (task->run == pro__op_deliver) {
        const op *delivered = CONTAINER_OF(task, op, delivery);
        if (self->measuring)
            kind = pro__kind_entry(&self->kinds, pro__op_kind(delivered));
        if (delivered->phase == OP_FINISHED)
            note_completion(self, delivered, kind, now);
        begin_task(self, now, pro__op_kind(delivered), (pro_code *)delivered->handler,
                   delivered->arg);
    } else {
        begin_task(self, now, "task", (pro_code *)task->run, task);
    }
    task->run(task);
    pro_time taken = end_task(loop, now);
    if (kind)
        kind->time_in_handlers += taken;
}

static void run_post(pro_loop *loop, pro_post_fn *function, void *arg) {
    pro_time now = backend_now();
    take_sample(loop, now);
    begin_task(loop->monitor, now, "post", (pro_code *)function, arg);
    function(loop, arg);
    end_task(loop, now);
}

void pro__monitor_update(pro_loop *loop) {
    static const monitor_hooks hooks = {timed_wait, launch, run_task, run_post};
    monitor *self = loop->monitor;
    loop->monitoring = self->measuring || self->trace || self->on_stall ? &hooks : NULL;
    self->sample = NULL;
}
