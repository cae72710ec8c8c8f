/* The seam between the core and a backend.
 *
 * A backend makes single system calls asynchronously, and that is all. Order, deadlines, short
 * transfers and what a cancel means are the core's business. */
#ifndef PROACTOR_BACKEND_BACKEND_H
#define PROACTOR_BACKEND_BACKEND_H

#include "base/hints.h"
#include "base/list.h"
#include "os/call.h"
#include "os/system.h"

#include <proactor/embed.h>
#include <proactor/error.h>

/* What io_uring keeps about a descriptor. */
typedef struct uring_io {
    uint32_t poll_number; /* of its multishot poll, or 0 */
    uint8_t waits;        /* for input, and */
    uint8_t transfers;    /* both stop counting at their thresholds */
    bool drained;         /* it had no more input, and its poll, if any, has reported none since */
    bool hung_up : 1;     /* so a short read no longer proves that it is drained */
    bool filled_last_read : 1;
    bool last_read_was_bulk : 1;
    bool writes_in_bursts : 1; /* so its first write should wait for the rest */
    bool registered : 1;
    bool counts_unread : 1;
} uring_io;

/* A descriptor, with room for a backend's notes on it. Zero those before its first call. */
typedef struct backend_io {
    os_descriptor descriptor;
    list waiting; /* calls that wait for readiness */
    union {
        uring_io ring;
        struct {
            union {
                uint32_t index;     /* in a table for poll or select, or 0 */
                uint32_t duplicate; /* the descriptor that is watched in its place, plus 1 */
            };
            uint8_t interest; /* the pro_events that its calls wait for, or more */
            uint8_t watched;  /* those that the demultiplexer reports */
            uint8_t drained;  /* those that are known not to hold until it next does */
            bool irregular;   /* a short read no longer proves that it is drained */
        };
    };
} backend_io;

/* A call on the descriptor of a backend_io. Zero everything but `os` before its first use. */
typedef struct backend_call {
    os_call os;
    list_link link;
    uint8_t stage;
    uint8_t entry;
    uint8_t seen; /* the pro_events that it is about to act on */
} backend_call;

/* Receives the outcome of a pending call, only ever inside `wait`. It may start and cancel calls.
 */
typedef void backend_report(backend_call *call, int64_t outcome);

typedef struct backend_config {
    const pro_loop_options *options; /* with the defaults filled in */
    const pro_allocator *allocator;
    const os_waker *waker; /* its signal ends a wait */
    backend_report *report;
    /* Lets the core add to a write that holds others up, just before the kernel is given it. */
    void (*before_send)(backend_call *call);
    /* Gives a CALL_POOLED read its memory just before it is made. Any error is its outcome. */
    int (*attach_buffer)(backend_call *call);
    /* Takes that memory back while the read waits again. */
    void (*detach_buffer)(backend_call *call);
} backend_config;

typedef struct backend backend;

typedef struct backend_methods {
    /* Called once, before the first wait, by the thread that will make all of them. */
    int (*bind)(backend *self);
    /* Gives the outcome, CALL_PENDING or CALL_OFFLOAD. */
    int64_t (*start)(backend *self, backend_call *call);
    /* True if the pending call is withdrawn and will not be reported. Otherwise it will be, soon,
     * with -ECANCELED or its real outcome. It is idempotent. */
    bool (*cancel)(backend *self, backend_call *call);
    /* Stops using the descriptor's number, which is about to be closed. Its calls have all been
     * cancelled. */
    void (*forget)(backend *self, backend_io *io);
    /* Waits at most `timeout`, or less, and reports what has finished. */
    int (*wait)(backend *self, pro_time timeout);
    void (*destroy)(backend *self);
    /* Makes a call on the calling thread, which may be a worker, and returns when it is done. */
    int64_t (*perform)(backend *self, const os_call *call);
    /* The monotonic clock. A coarse reading may be a few milliseconds behind, and is cheaper. */
    pro_time (*now)(backend *self, bool coarse);
    /* Optional, all three. Tells the kernel of memory that many calls will use, if it can. */
    void (*register_memory)(backend *self, void *memory, size_t size);
    void (*unregister_memory)(backend *self, const void *memory);
    bool (*is_registered)(const backend *self, const void *memory, size_t size);
    /* Optional, and for workers. Tries to start reading the first BACKEND_READ_AHEAD_SIZE bytes of
     * up to BACKEND_READ_AHEAD_FILES files, which counts as an access. */
    void (*read_ahead)(backend *self, const pro_fd *files, size_t count);
} backend_methods;

enum {
    BACKEND_READ_AHEAD_FILES = 32,
    BACKEND_READ_AHEAD_SIZE = 16 << 10 /* what Linux reads for a file's first byte */
};

/* What it takes for another loop to sleep in this one's place. */
typedef struct backend_hosting {
    /* Stores at most `capacity` descriptors that tell when a wait would report something, and gives
     * the number of all. NULL if `host_fd` is the only one. */
    size_t (*watches)(backend *self, pro_watch *watches, size_t capacity);
    /* Both are NULL unless calls and cancels reach the kernel only in the next wait. The second
     * says that not even the waker would be noticed before that. */
    bool (*has_unsent)(backend *self);
    bool (*needs_submit_before_sleep)(backend *self);
} backend_hosting;

typedef struct backend_counts {
    uint64_t system_calls;
    uint64_t submissions;
    uint64_t submission_batches;
    uint64_t largest_submission;
} backend_counts;

/* Why a backend did not start. */
typedef struct backend_failure {
    char cause[160];
    const char *advice;
} backend_failure;

/* Gives a negated errno if it fails, and may say more in `failure`. */
typedef int backend_open(const backend_config *config, backend **opened, backend_failure *failure);

struct backend {
    backend_methods methods;
    const backend_hosting *hosting;
    pro_fd host_fd; /* readable when a wait would report something */
    /* The thread's current backend while this one runs. It outlives every loop, and has only the
     * methods `perform` and `now`. */
    backend *loopless;
    backend_open *open; /* if a loopless one has this, it opens every loop's backend */
    backend_counts counts;
    backend_config config;
    const char *name;
    uint32_t features;
    uint32_t ring_entries;
    uint32_t completion_entries;
    bool has_more; /* the last wait left some of what was ready for the next */
};

backend_open pro__uring_open;
backend_open pro__epoll_open;
backend_open pro__kqueue_open;
backend_open pro__poll_open;

extern const backend_hosting pro__uring_hosting;
extern const backend_hosting pro__epoll_hosting;
extern const backend_hosting pro__kqueue_hosting;
extern const backend_hosting pro__poll_hosting;

/* Opens the backend called `name`, or if that is NULL the best that works. Gives a PRO_E* code.
 * `failure` describes the error, or after a fallback the backend that was passed over. */
int pro__backend_select(const char *name, const backend_config *config, backend **opened,
                        backend_failure *failure);

/* Serves the functions that take no loop. Outside any run it is the system itself. */
extern FAST_THREAD_LOCAL backend *pro__current_backend;

static inline pro_time backend_now(void) {
    return pro__current_backend->methods.now(pro__current_backend, false);
}

static inline pro_time backend_coarse_now(void) {
    return pro__current_backend->methods.now(pro__current_backend, true);
}

int64_t pro__perform_compound(backend *self, const os_call *call);

static inline int64_t backend_perform(backend *self, const os_call *call) {
    return call->code >= CALL_REPLACE_FILE ? pro__perform_compound(self, call)
                                           : self->methods.perform(self, call);
}

/* Makes a call at once. The arguments are its code, and then other members of an os_call. */
#define BACKEND_CALL(self, ...) backend_perform(self, &(os_call){.code = __VA_ARGS__})
#define CURRENT_CALL(...) BACKEND_CALL(pro__current_backend, __VA_ARGS__)

/* The PRO_E* code for an outcome that is 0 or a negated errno. */
static inline int error_of_outcome(int64_t outcome) {
    return pro_error_from_native((int)-outcome);
}

/* Undoes what adoption changed, and closes the descriptor if it is owned. */
static inline int backend_close(backend *self, const os_descriptor *descriptor) {
    return (int)BACKEND_CALL(self, CALL_CLOSE, .descriptor = (os_descriptor *)descriptor);
}

static inline const char *backend_getenv(const char *name) {
    os_exchange variable = {.in = name};
    CURRENT_CALL(CALL_GET_VARIABLE, .data = &variable);
    return variable.out;
}

static inline int backend_attach_buffer(const backend *self, backend_call *call) {
    return call->os.flags & CALL_POOLED ? self->config.attach_buffer(call) : 0;
}

static inline void backend_detach_buffer(const backend *self, backend_call *call) {
    if (call->os.flags & CALL_POOLED)
        self->config.detach_buffer(call);
}

/* pro__os_try, with a buffer for a pooled read. */
static inline int64_t backend_attempt(backend *self, backend_call *call, bool seen_ready) {
    int refusal = backend_attach_buffer(self, call);
    if (refusal)
        return refusal;
    int64_t outcome = pro__os_try(&call->os, seen_ready);
    self->counts.system_calls += outcome > CALL_UNSURE;
    if (outcome == -EAGAIN || outcome == CALL_UNSURE)
        backend_detach_buffer(self, call);
    return outcome;
}

/* What a CALL_POLL reports when `events` hold: 0 if none of them is its business. */
static inline unsigned backend_events_for(const backend_call *call, unsigned events) {
    unsigned interest = os_call_interest(&call->os);
    unsigned trouble = events & (PRO_HANGUP | PRO_FAULT);
    return trouble ? trouble | interest : events & interest;
}

static inline backend_io *io_of(const backend_call *call) {
    return CONTAINER_OF(call->os.descriptor, backend_io, descriptor);
}

#endif
