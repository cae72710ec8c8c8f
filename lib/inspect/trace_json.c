/* Writing traces in Chrome's trace event format. */
#include "inspect/function_names.h"
#include "inspect/text.h"
#include "inspect/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum {
    CACHED_NAMES = 1024
};

typedef struct document {
    text_writer out;
    name_cache names;
    int64_t process;
    size_t track;
    uint64_t spans; /* the id of the latest */
    bool has_events;
} document;

/* The format counts in microseconds. No floating point, whose form depends on the locale. */
static void put_time(document *self, const char *key, pro_time time) {
    pro__text_print(&self->out, ",\"%s\":%" PRId64 ".%03d", key, time / PRO_MICROSECOND,
                    (int)(time % PRO_MICROSECOND));
}

/* Leaves the object open. */
static void begin_event(document *self, char phase, const char *category, const char *name,
                        pro_time time) {
    pro__text_print(&self->out,
                    "%s\n{\"ph\":\"%c\",\"cat\":\"%s\",\"pid\":%" PRId64 ",\"tid\":%zu,\"name\":",
                    self->has_events ? "," : "", phase, category, self->process, self->track);
    self->has_events = true;
    pro__text_quote(&self->out, name);
    put_time(self, "ts", time);
}

static void end_with_argument(document *self, const char *key, const char *value) {
    pro__text_print(&self->out, ",\"args\":{\"%s\":", key);
    pro__text_quote(&self->out, value);
    pro__text_print(&self->out, "}}");
}

static void begin_slice(document *self, const char *category, const char *name,
                        const trace_event *event) {
    begin_event(self, 'X', category, name, event->began);
    put_time(self, "dur", event->ended - event->began);
}

static void put_wait(document *self, const pro_trace *trace, const trace_event *event) {
    begin_slice(self, "kernel", event->name, event);
    pro__text_print(&self->out, "}");
    begin_event(self, 'C', "depth", trace->name, event->ended);
    pro__text_print(&self->out,
                    ",\"id\":\"%zu\",\"args\":{\"in flight\":%" PRIu64 ",\"ready\":%" PRIu64 "}}",
                    self->track, event->depths.in_flight, event->depths.ready);
}

/* Ops and spans overlap freely, so each is a pair of asynchronous events. Leaves the first open. */
static void begin_span(document *self, const char *category, const trace_event *event) {
    begin_event(self, 'b', category, event->name, event->began);
    pro__text_print(&self->out, ",\"id2\":{\"local\":\"0x%" PRIx64 "\"}", ++self->spans);
}

static void end_span(document *self, const char *category, const trace_event *event) {
    pro__text_print(&self->out, "}");
    begin_event(self, 'e', category, event->name, event->ended);
    pro__text_print(&self->out, ",\"id2\":{\"local\":\"0x%" PRIx64 "\"}}", self->spans);
}

static void put_op(document *self, const trace_event *event) {
    begin_span(self, "op", event);
    pro__text_print(&self->out, ",\"args\":{\"bytes\":%" PRIu64, event->op.bytes);
    if (event->op.fd >= 0)
        pro__text_print(&self->out, ",\"fd\":%" PRIdPTR, event->op.fd);
    if (event->type == TRACE_OP_UNFINISHED) {
        pro__text_print(&self->out, ",\"unfinished\":true");
    } else if (event->op.error) {
        pro__text_print(&self->out, ",\"code\":%d,\"error\":", event->op.error);
        pro__text_quote(&self->out, pro_strerror(event->op.error));
    }
    pro__text_print(&self->out, "}");
    end_span(self, "op", event);
}

static void put_event(document *self, const pro_trace *trace, const trace_event *event) {
    switch ((trace_type)event->type) {
    case TRACE_WAIT:
        put_wait(self, trace, event);
        break;
    case TRACE_HANDLER:
        begin_slice(self, "handler", pro__cached_name(&self->names, event->function), event);
        end_with_argument(self, "kind", event->name);
        break;
    case TRACE_FIBER:
        begin_slice(self, "fiber", event->name, event);
        end_with_argument(self, "function", pro__cached_name(&self->names, event->function));
        break;
    case TRACE_OP:
    case TRACE_OP_UNFINISHED:
        put_op(self, event);
        break;
    case TRACE_MARK:
        begin_event(self, 'i', "mark", event->name, event->began);
        pro__text_print(&self->out, ",\"s\":\"t\"}");
        break;
    case TRACE_SPAN:
        begin_span(self, "span", event);
        end_span(self, "span", event);
        break;
    }
}

/* Gives the number of events that had to make way. */
static uint64_t put_trace(document *self, const pro_trace *trace) {
    self->track++;
    begin_event(self, 'M', "__metadata", "thread_name", 0);
    end_with_argument(self, "name", trace->name);
    uint64_t dropped = trace->recorded > trace->capacity ? trace->recorded - trace->capacity : 0;
    for (uint64_t i = dropped; i < trace->recorded && !self->out.error; i++)
        put_event(self, trace, &trace->events[i % trace->capacity]);
    return dropped;
}

static bool are_valid(pro_trace *const *traces, size_t count) {
    for (size_t i = 0; traces && i < count; i++)
        if (!traces[i])
            return false;
    return traces && count;
}

int pro_trace_write(pro_trace *const *traces, size_t count, pro_text_fn *sink, void *arg) {
    if (!are_valid(traces, count) || !sink)
        return PRO_EINVAL;
    size_t cache_size = CACHED_NAMES * sizeof(cached_name);
    cached_name *names = allocator_take(&traces[0]->allocator, cache_size);
    if (!names)
        return PRO_ENOMEM;
    document self = {.out = {.sink = sink, .arg = arg},
                     .names = {memset(names, 0, cache_size), CACHED_NAMES},
                     .process = CURRENT_CALL(CALL_PROCESS_ID)};
    pro__text_print(&self.out, "{\"traceEvents\":[");
    uint64_t dropped = 0;
    for (size_t i = 0; i < count; i++)
        dropped += put_trace(&self, traces[i]);
    pro__text_print(&self.out,
                    "\n],\"displayTimeUnit\":\"ns\",\"otherData\":{\"dropped\":%" PRIu64 "}}\n",
                    dropped);
    allocator_give(&traces[0]->allocator, names, cache_size);
    return pro__text_flush(&self.out);
}

static int write_to_stream(const char *text, size_t size, void *stream) {
    os_exchange write = {text, stream};
    return error_of_outcome(CURRENT_CALL(CALL_WRITE_STREAM, .data = &write, .size = size));
}

int pro_trace_save(pro_trace *const *traces, size_t count, const char *path) {
    if (!are_valid(traces, count) || !path)
        return PRO_EINVAL;
    os_exchange file = {.in = path};
    int error = error_of_outcome(CURRENT_CALL(CALL_CREATE_STREAM, .data = &file));
    if (error)
        return error;
    error = pro_trace_write(traces, count, write_to_stream, file.out);
    int closed = error_of_outcome(CURRENT_CALL(CALL_CLOSE_STREAM, .data = file.out));
    return error ? error : closed;
}
