/* The inside of a pro_op. */
#ifndef PROACTOR_CORE_OP_H
#define PROACTOR_CORE_OP_H

#include "base/instant.h"
#include "core/handle.h"
#include "core/loop.h"

enum {
    REQUEST_BACKGROUND = 1 << 0
};

/* Private bits of pro_class.flags. async/deadline.h has 16 and 17, and awaiting.h 21. */
enum {
    CLASS_HAS_COMMON_START = 1 << 18, /* it is a core_class that has `start_common` */
    CLASS_CAN_GATHER = 1 << 19,       /* it is one that has `unwritten` */
    CLASS_READINESS = 1 << 20         /* it moves no data, so a detach may cancel it */
};

/* An op goes through these in order, and may skip any but the last. */
typedef enum op_phase {
    OP_IDLE,    /* the caller's */
    OP_HELD,    /* its arguments are copied, and it waits for pro_launch */
    OP_QUEUED,  /* behind another in its handle's queue */
    OP_STARTED, /* its class is at work */
    OP_FINISHED /* its result waits for the dispatcher */
} op_phase;

struct op;

typedef struct tracker_methods {
    const char *state; /* for pro_op_info */
    /* Like a backend's `cancel`. If true, trackers get -ECANCELED as the outcome. */
    bool (*withdraw)(struct op *self);
    /* Sees the call's outcome and may change it. Unless that is CALL_OFFLOAD, it must remove the
     * tracker. NULL if the tracker removes itself before it reports or withdraws the call. */
    int64_t (*take_outcome)(struct op *self, int64_t outcome);
} tracker_methods;

/* A record that a higher layer keeps about a call, while a queue, a worker or the ring has it. */
typedef struct call_tracker {
    const tracker_methods *methods;
    struct call_tracker *outer; /* the one that was there before */
} call_tracker;

typedef struct op {
    pro_task delivery;
    pro_request request; /* from the launch on, `deadline` is the only limit, and never 0 */
    /* Moving a deadline touches only the 64 bytes from `request.deadline` to `timer.due`. */
    uint8_t phase;
    uint8_t queue; /* a handle_queue; QUEUE_NONE while the op is in one of the loop's lists */
    bool delivery_queued : 1;
    bool paused : 1;
    bool shielded : 1;  /* PRO_CLASS_SHIELDED, copied to keep it within those bytes */
    bool calling : 1;   /* `call` is with the backend or a worker */
    bool gathers : 1;   /* and carries the writes behind this one too */
    bool tracked : 1;   /* it has a `tracker`; here so that one test covers both bits */
    bool no_worker : 1; /* beside a failure of `call`: it found no worker, and was never made */
    bool reports_deadline : 1; /* pro_set_deadline calls the loop's `on_deadline_moved` */
    uint8_t buffer_wait;       /* why a receive waits for a buffer, if it does */
    int cancel_reason;
    pro_loop *loop;
    pro_time alarm;    /* when the class wants to be called, or PRO_FOREVER */
    wheel_timer timer; /* for the earlier of the alarm and the deadline */
    pro_result result; /* `bytes` grows as the work goes on */
    list_link link;
    pro_handler *handler;
    void *arg;
    pro_context *context;
    void *state;
    pro_time started_at;
    pro_buffer *buffer; /* that `call` is reading into, if it is CALL_POOLED */
    backend_call call;
    call_tracker *tracker; /* the innermost, or NULL */
} op;

/* The class of a primitive request, which may also make system calls and set an alarm. */
typedef struct core_class {
    pro_class request;
    /* Takes the outcome of the op's call. True asks for the call, as it now stands, again. */
    bool (*step)(op *self, int64_t outcome);
    void (*alarm)(op *self);
    /* Stores the pieces that a write has yet to move, and says how many; 0 if they lack room. */
    size_t (*unwritten)(const op *self, pro_iovec *pieces, size_t room);
    /* `prepare` and `start` in one, for the common op: it is on a plain stream socket, has no
     * deadline and has nothing queued before it. Such a class reads or writes, and has no state. */
    void (*start_common)(op *self);
} core_class;

static inline op *op_of(pro_op *public_op) {
    return (op *)public_op;
}

static inline pro_op *op_public(op *self) {
    return (pro_op *)self;
}

static inline const core_class *op_class(const op *self) {
    return (const core_class *)self->request.kind;
}

static inline bool op_has_flags(const op *self, unsigned flags) {
    return (self->request.kind->flags & flags) == flags;
}

/* The next in its queue, or NULL. */
static inline op *op_behind(const op *self) {
    return self->link.next ? CONTAINER_OF(self->link.next, op, link) : NULL;
}

/* Whether an op, which may be NULL, is queued and still in time. Its deadline can pass well before
 * its timer gets to fire. */
static inline bool op_may_start(const op *self) {
    return self && self->phase == OP_QUEUED &&
           (self->request.deadline == PRO_FOREVER || self->request.deadline > backend_now());
}

static inline bool op_repeats(const op *self) {
    return self->request.kind->take;
}

/* Starts a held op's clock, and starts the op or queues it behind the others of its handle. */
void pro__op_launch(op *self);

/* Takes a finished op off its list, and starts the one that waited for it. */
void pro__op_leave_list(op *self);

/* The `run` of every op's `delivery`, and the `fire` of its `timer`. */
void pro__op_deliver(pro_task *task);
void pro__op_timer_fired(wheel_timer *timer);

/* Finishes the op with `error` and what is already in its result. */
void pro__op_end(op *self, int error);

/* pro__op_end with success, for the step of a class that does not repeat. */
static inline void op_succeed(op *self) {
    if (UNLIKELY(wheel_is_armed(&self->timer))) {
        pro__op_end(self, 0);
        return;
    }
    self->phase = OP_FINISHED;
    self->delivery_queued = true;
    self->loop->ready_deliveries++;
    loop_make_ready(self->loop, &self->delivery);
}

/* The same for the outcome of a system call: a negated errno, or anything else for success. */
void pro__op_end_native(op *self, int64_t outcome);

/* Finishes the op with a new handle for `descriptor`, which it lets go of if there is no memory. */
void pro__op_end_with_handle(op *self, const os_descriptor *descriptor);

void pro__op_set_alarm(op *self, pro_time instant);

/* Makes a started op that named no handle one of `handle`'s. */
void pro__op_attach(op *self, pro_handle *handle);

void pro__ops_cancel(list *ops, int reason);

#endif
