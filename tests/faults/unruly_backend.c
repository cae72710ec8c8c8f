/* A decorator that does all that backend.h allows a backend and a healthy kernel rarely does. */
#include "core/loop.h"
#include "faults.h"

enum {
    NOTES_MAX = 1024
};

/* A call that was made smaller, and its true size. */
typedef struct shortened {
    backend_call *call;
    size_t size;
    size_t count;
} shortened;

typedef struct late_outcome {
    backend_call *call;
    int64_t outcome;
} late_outcome;

static backend_methods inner;
static backend_report *report;
static void (*before_send)(backend_call *call);
static shortened cuts[NOTES_MAX];
static size_t cut_count;
static late_outcome late[NOTES_MAX];
static size_t late_count;

static bool has_pieces(const os_call *call) {
    return call->code == CALL_READ_MESSAGE || call->code == CALL_WRITE_MESSAGE;
}

static size_t *size_of(os_call *call) {
    return has_pieces(call) ? &((os_message *)call->data)->pieces->size : &call->size;
}

static void maybe_shorten(backend_call *call) {
    os_call *os = &call->os;
    if ((os->code > CALL_SPLICE_OUT && os->code != CALL_SPLICE_IN) || os->flags & CALL_POOLED ||
        os->descriptor->type == PRO_HANDLE_DATAGRAM_SOCKET || !fault_strikes(FAULT_SHORT))
        return;
    CHECK(cut_count < NOTES_MAX);
    os_message *message = has_pieces(os) ? os->data : NULL;
    cuts[cut_count++] = (shortened){call, *size_of(os), message ? message->count : 0};
    *size_of(os) = 1 + fault_below(*size_of(os));
    if (message)
        message->count = 1;
}

static void restore(backend_call *call) {
    for (size_t i = 0; i < cut_count; i++) {
        if (cuts[i].call != call)
            continue;
        *size_of(&call->os) = cuts[i].size;
        if (has_pieces(&call->os))
            ((os_message *)call->os.data)->count = cuts[i].count;
        cuts[i] = cuts[--cut_count];
        return;
    }
}

/* The core must see the call as it described it. */
static void intercept_before_send(backend_call *call) {
    restore(call);
    before_send(call);
    maybe_shorten(call);
}

static void hold_back(backend_call *call, int64_t outcome) {
    CHECK(late_count < NOTES_MAX);
    late[late_count++] = (late_outcome){call, outcome};
}

static void release_one(void) {
    size_t index = fault_below(late_count);
    late_outcome due = late[index];
    late[index] = late[--late_count];
    report(due.call, due.outcome);
}

static void intercept(backend_call *call, int64_t outcome) {
    restore(call);
    if (fault_strikes(FAULT_LATE))
        hold_back(call, outcome);
    else
        report(call, outcome);
}

/* An outcome in place of the call's own, or 0. A later code may be a close, which must happen. */
static int64_t refusal(const os_call *call) {
    if (call->code > CALL_SYNC)
        return 0;
    if (fault_strikes(FAULT_EINTR))
        return -EINTR;
    if (os_call_is_pollable(call) && call->code != CALL_CONNECT && fault_strikes(FAULT_EAGAIN))
        return -EAGAIN;
    return fault_strikes(FAULT_BROKEN) ? fault_error() : 0;
}

static int64_t start_call(backend *self, backend_call *call) {
    int64_t outcome = refusal(&call->os);
    if (!outcome) {
        maybe_shorten(call);
        outcome = inner.start(self, call);
    }
    if (outcome == CALL_PENDING)
        return outcome;
    restore(call);
    if (!fault_strikes(FAULT_LATE))
        return outcome;
    hold_back(call, outcome);
    return CALL_PENDING;
}

static bool cancel_call(backend *self, backend_call *call) {
    for (size_t i = 0; i < late_count; i++)
        if (late[i].call == call)
            return false;
    if (!inner.cancel(self, call))
        return false;
    restore(call);
    if (!fault_strikes(FAULT_LATE))
        return true;
    hold_back(call, -ECANCELED);
    return false;
}

static int wait_and_report(backend *self, pro_time timeout) {
    int error = inner.wait(self, late_count ? 0 : timeout);
    for (uint32_t count = fault_below(late_count + 1); count; count--)
        release_one();
    return error;
}

void make_backend_unruly(pro_loop *loop) {
    CHECK_EQ(cut_count + late_count, 0);
    backend *chosen = loop->backend;
    inner = chosen->methods;
    report = chosen->config.report;
    before_send = chosen->config.before_send;
    chosen->methods.start = start_call;
    chosen->methods.cancel = cancel_call;
    chosen->methods.wait = wait_and_report;
    chosen->config.report = intercept;
    chosen->config.before_send = intercept_before_send;
}
