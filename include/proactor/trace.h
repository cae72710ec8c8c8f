/* A timeline of what a loop did, as Chrome trace JSON, which Perfetto opens. */
#ifndef PROACTOR_TRACE_H
#define PROACTOR_TRACE_H

#include <proactor/inspect.h>

PRO_BEGIN_DECLS

/* A finished recording. It does not depend on its loop, and any thread may use it. */
typedef struct pro_trace pro_trace;

/* The most events that a trace can keep. */
#define PRO_TRACE_EVENTS_MAX ((size_t)1 << 24)

/* Zero means the default in every field. */
typedef struct pro_trace_options {
    const char *name; /* of the loop's track; copied, and cut to 31 bytes; default: "loop" */
    size_t events; /* How many of the latest events to keep, at 80 bytes each. Default: 65,536. */
    uint64_t reserved[6];
} pro_trace_options;

/* Starts to record every wait for the kernel, every run of a handler, task, post or fiber, the life
 * of every op, and the depth of the loop's queues. It allocates all its memory in this call. Inside
 * a handler, runs are recorded from the next turn on. `options` may be NULL. Gives PRO_EBUSY if the
 * loop is being traced already, PRO_EINVAL, PRO_ECLOSED or PRO_ENOMEM. */
PRO_API int pro_trace_start(pro_loop *loop, const pro_trace_options *options);

/* Adds an instant, or a span from `began` (by pro_now) until now. `name` is copied, and cut to 31
 * bytes. Both do nothing unless the loop is being traced. */
PRO_API void pro_trace_mark(pro_loop *loop, const char *name);
PRO_API void pro_trace_span(pro_loop *loop, const char *name, pro_time began);

/* Ends the recording and gives it to the caller; NULL if there is none. Ops still in flight show as
 * unfinished. Destroying a loop discards a recording that was not stopped. */
PRO_API pro_trace *pro_trace_stop(pro_loop *loop);

/* Writes `count` traces as one JSON document, with a track for each. It is slow, so do not call it
 * on a loop that is serving. Gives PRO_EINVAL, PRO_ENOMEM or the first error of `sink`. */
PRO_API int pro_trace_write(pro_trace *const *traces, size_t count, pro_text_fn *sink, void *arg);

/* Like pro_trace_write, into the file at `path`, which it creates or replaces. It blocks. */
PRO_API int pro_trace_save(pro_trace *const *traces, size_t count, const char *path);

/* Frees the trace. NULL is ignored. */
PRO_API void pro_trace_destroy(pro_trace *trace);

PRO_END_DECLS

#endif
