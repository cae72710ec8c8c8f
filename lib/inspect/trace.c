/* Recording a trace. trace_json.c writes it. */
#include "inspect/trace.h"
#include "inspect/text.h"

enum {
    DEFAULT_EVENTS = 65536
};

_Static_assert(sizeof(trace_event) <= 80, "the header promises as much");

static size_t size_for(size_t capacity) {
    return sizeof(pro_trace) + capacity * sizeof(trace_event);
}

static pro_trace *trace_of(const pro_loop *loop) {
    return loop && loop->monitoring ? loop->monitor->trace : NULL;
}

int pro_trace_start(pro_loop *loop, const pro_trace_options *options) {
    size_t capacity = options && options->events ? options->events : DEFAULT_EVENTS;
    int error = capacity > PRO_TRACE_EVENTS_MAX ? PRO_EINVAL : pro__monitor_open(loop);
    if (error)
        return error;
    if (trace_of(loop))
        return PRO_EBUSY;
    pro_trace *trace = allocator_take(&loop->memory.allocator, size_for(capacity));
    if (!trace)
        return PRO_ENOMEM;
    *trace = (pro_trace){.allocator = loop->memory.allocator, .capacity = capacity};
    pro__text_copy(trace->name, sizeof trace->name,
                   options && options->name ? options->name : "loop");
    loop->monitor->trace = trace;
    pro__monitor_update(loop);
    return 0;
}

static trace_event *record(pro_trace *trace, trace_type type, const char *name, pro_time began,
                           pro_time ended) {
    trace_event *event = &trace->events[trace->recorded++ % trace->capacity];
    *event = (trace_event){.began = began, .ended = ended, .type = type};
    pro__text_copy(event->name, sizeof event->name, name ? name : "");
    return event;
}

void pro__trace_wait(pro_trace *trace, const pro_loop *loop, pro_time began, pro_time now) {
    trace_event *event = record(trace, TRACE_WAIT, "wait", began, now);
    event->depths.in_flight = loop->ops_in_flight;
    event->depths.ready = loop->ready.count;
}

void pro__trace_run(pro_trace *trace, const monitor_run *run, pro_time now) {
    trace_event *event = run->is_fiber ? record(trace, TRACE_FIBER, run->fiber, run->began, now)
                                       : record(trace, TRACE_HANDLER, run->kind, run->began, now);
    event->function = run->function;
}

static void record_op(pro_trace *trace, trace_type type, const op *self, pro_time now) {
    trace_event *event = record(trace, type, pro__op_kind(self), self->started_at, now);
    event->op.bytes = self->result.bytes;
    event->op.fd = self->request.handle ? pro_handle_fd(self->request.handle) : -1;
    event->op.error = self->result.error;
}

void pro__trace_op(pro_trace *trace, const op *finished, pro_time now) {
    record_op(trace, TRACE_OP, finished, now);
}

void pro_trace_mark(pro_loop *loop, const char *name) {
    if (trace_of(loop))
        record(trace_of(loop), TRACE_MARK, name, backend_now(), 0);
}

void pro_trace_span(pro_loop *loop, const char *name, pro_time began) {
    if (!trace_of(loop))
        return;
    pro_time now = backend_now();
    record(trace_of(loop), TRACE_SPAN, name, began >= 0 && began < now ? began : now, now);
}

/* A crowd of idle connections must not push out the history. */
typedef struct leftovers {
    pro_trace *trace;
    size_t room;
    pro_time now;
} leftovers;

static void record_unfinished(pro_op *pending, void *arg) {
    leftovers *left = arg;
    if (!left->room)
        return;
    left->room--;
    record_op(left->trace, TRACE_OP_UNFINISHED, op_of(pending), left->now);
}

pro_trace *pro_trace_stop(pro_loop *loop) {
    pro_trace *trace = trace_of(loop);
    if (!trace)
        return NULL;
    size_t unused = trace->recorded < trace->capacity ? trace->capacity - trace->recorded : 0;
    size_t quarter = trace->capacity / 4;
    pro_loop_each_op(loop, record_unfinished,
                     &(leftovers){trace, unused > quarter ? unused : quarter, backend_now()});
    loop->monitor->trace = NULL;
    pro__monitor_update(loop);
    return trace;
}

void pro_trace_destroy(pro_trace *trace) {
    if (trace)
        allocator_give(&trace->allocator, trace, size_for(trace->capacity));
}
