/* Make the call when it can succeed; otherwise wait for readiness and make it then. */
#include "backend/reactor/reactor.h"

#include <errno.h>

/* What cannot be waited for counts as always ready. */
static int64_t without_waiting(reactor *self, backend_call *call) {
    if (call->os.code == CALL_POLL)
        return call->os.events;
    return backend_attempt(&self->backend, call, true);
}

/* An edge-triggered demultiplexer goes on watching whatever it has once been asked for. */
static inline int watch(reactor *self, backend_io *io, unsigned interest, bool recheck) {
    if (self->edge_triggered && !recheck && !(interest & ~io->watched))
        return 0;
    return self->watch(self, io, interest, recheck);
}

static inline int64_t park(reactor *self, backend_call *call, bool recheck) {
    backend_io *io = io_of(call);
    unsigned interest = io->interest | os_call_interest(&call->os);
    int error = watch(self, io, interest, recheck);
    if (error == -EPERM && !os_is_socket(&io->descriptor)) {
        io->descriptor.traits |= TRAIT_UNPOLLABLE;
        return without_waiting(self, call);
    }
    if (error)
        return error;
    io->interest = (uint8_t)interest;
    call->seen = 0;
    list_append(&io->waiting, &call->link);
    return CALL_PENDING;
}

/* After a short read, the next need not ask only to hear EAGAIN. */
static inline int64_t attempt(reactor *self, backend_call *call, bool seen_ready) {
    backend_io *io = io_of(call);
    int64_t outcome = backend_attempt(&self->backend, call, seen_ready);
    if (outcome >= 0) {
        if (!io->irregular && os_read_was_short(&call->os, outcome))
            io->drained |= PRO_READABLE;
        return outcome;
    }
    if (outcome == -EAGAIN)
        io->drained |= os_call_interest(&call->os);
    if (outcome == -EAGAIN || outcome == CALL_UNSURE)
        return park(self, call, outcome == CALL_UNSURE);
    return outcome;
}

static int64_t reactor_start(backend *base, backend_call *call) {
    reactor *self = CONTAINER_OF(base, reactor, backend);
    if (!os_call_is_pollable(&call->os))
        return without_waiting(self, call);
    if (call->os.code == CALL_POLL || call->os.flags & CALL_WAIT_FIRST)
        return park(self, call, true);
    /* Whether a datagram can be sent depends on where it goes. */
    if (io_of(call)->drained & os_call_interest(&call->os) &&
        call->os.descriptor->type != PRO_HANDLE_DATAGRAM_SOCKET)
        return park(self, call, false);
    return attempt(self, call, false);
}

/* With many calls waiting, the interest is left too wide until the next event corrects it. */
static void narrow_interest(backend_io *io) {
    enum {
        CALLS_MAX = 8
    };
    unsigned interest = 0;
    list_link *link = io->waiting.first;
    for (int i = 0; link && i < CALLS_MAX; link = link->next, i++)
        interest |= os_call_interest(&CONTAINER_OF(link, backend_call, link)->os);
    if (!link)
        io->interest = (uint8_t)interest;
}

static bool reactor_cancel(backend *base, backend_call *call) {
    reactor *self = CONTAINER_OF(base, reactor, backend);
    backend_io *io = io_of(call);
    list_remove(call->seen ? &self->due : &io->waiting, &call->link);
    narrow_interest(io);
    watch(self, io, io->interest, false);
    return true;
}

static inline void resume(reactor *self, backend_call *call, unsigned events, int fault) {
    int64_t outcome = events;
    if (call->os.code != CALL_POLL)
        outcome = fault ? fault : attempt(self, call, true);
    self->bytes_moved += outcome > 0 ? (size_t)outcome : 0;
    if (outcome != CALL_PENDING)
        self->backend.config.report(call, outcome);
}

/* A report may park or cancel other calls here, so pick out whose turn it is before making any. */
OUT_OF_LINE static void resume_all(reactor *self, backend_io *io, unsigned events, int fault) {
    io->interest = 0;
    LIST_FOR_EACH (link, &io->waiting) {
        backend_call *call = CONTAINER_OF(link, backend_call, link);
        call->seen = (uint8_t)backend_events_for(call, events);
        if (call->seen) {
            list_remove(&io->waiting, link);
            list_append(&self->due, link);
        } else {
            io->interest |= os_call_interest(&call->os);
        }
    }
    for (list_link *link; (link = list_pop(&self->due));) {
        backend_call *call = CONTAINER_OF(link, backend_call, link);
        resume(self, call, call->seen, fault);
    }
}

void pro__reactor_dispatch_fault(reactor *self, backend_io *io, unsigned events, int fault) {
    bool trouble = events & (PRO_HANGUP | PRO_FAULT);
    io->drained = trouble ? 0 : io->drained & ~events;
    io->irregular |= trouble || events & REACTOR_IRREGULAR;

    list_link *first = io->waiting.first;
    backend_call *only = first && !first->next ? CONTAINER_OF(first, backend_call, link) : NULL;
    unsigned seen = only ? backend_events_for(only, events) : 0;
    if (seen) {
        list_remove_first(&io->waiting);
        io->interest = 0;
        resume(self, only, seen, fault);
    } else {
        resume_all(self, io, events, fault);
    }
    watch(self, io, io->interest, false);
}

static int reactor_bind(backend *base) {
    (void)base;
    return 0;
}

void pro__reactor_init(reactor *self, const backend_config *config) {
    self->backend.config = *config;
    self->backend.methods.bind = reactor_bind;
    self->backend.methods.start = reactor_start;
    self->backend.methods.cancel = reactor_cancel;
}
