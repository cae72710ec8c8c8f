/* A trace is a ring of events. Each holds both its ends, so dropping one never leaves half a pair.
 */
#ifndef PROACTOR_INSPECT_TRACE_H
#define PROACTOR_INSPECT_TRACE_H

#include "inspect/monitor.h"

typedef enum trace_type {
    TRACE_WAIT,
    TRACE_HANDLER, /* `name` is its kind */
    TRACE_FIBER,
    TRACE_OP,
    TRACE_OP_UNFINISHED,
    TRACE_MARK,
    TRACE_SPAN
} trace_type;

typedef struct trace_event {
    pro_time began;
    pro_time ended;
    union {
        pro_code *function;
        struct {
            uint64_t in_flight;
            uint64_t ready;
        } depths;
        struct {
            uint64_t bytes;
            pro_fd fd;
            int error;
        } op;
    };
    uint8_t type;
    char name[PRO_NAME_SIZE];
} trace_event;

struct pro_trace {
    pro_allocator allocator;
    char name[PRO_NAME_SIZE];
    size_t capacity;
    uint64_t recorded;
    trace_event events[];
};

void pro__trace_wait(pro_trace *trace, const pro_loop *loop, pro_time began, pro_time now);
void pro__trace_run(pro_trace *trace, const monitor_run *run, pro_time now);
void pro__trace_op(pro_trace *trace, const op *finished, pro_time now);

#endif
