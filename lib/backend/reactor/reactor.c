/* Make the call when it can succeed; otherwise wait for readiness and make it then. */
#include "backend/reactor/reactor.h"

#include <errno.h>

static unsigned interest_of(const backend_port *port) {
    unsigned interest = 0;
    LIST_FOR_EACH (link, &port->waiting)
        interest |= pro__os_call_interest(&CONTAINER_OF(link, backend_call, link)->os);
    return interest;
}

/* What cannot be waited for counts as always ready. */
static int64_t without_waiting(reactor *self, backend_call *call) {
    if (call->os.code == CALL_POLL)
        return call->os.events;
    return pro__backend_attempt(&self->backend, call, true);
}

static int64_t park(reactor *self, backend_call *call, bool recheck) {
    backend_port *port = port_of(call);
    unsigned interest = interest_of(port) | pro__os_call_interest(&call->os);
    int error = self->watch(self, port, interest, recheck);
    if (error == -EPERM && !os_is_socket(&port->descriptor)) {
        port->descriptor.traits |= TRAIT_UNPOLLABLE;
        return without_waiting(self, call);
    }
    if (error)
        return error;
    call->seen = 0;
    list_append(&port->waiting, &call->link);
    return CALL_PENDING;
}

/* A short read from TCP has emptied the socket, so the next need not ask only to hear EAGAIN. That
 * does not hold for Unix sockets, which stop at passed descriptors, nor before urgent data or an
 * end of stream whose event has already come. */
static bool read_it_all(const reactor *self, const backend_call *call, int64_t outcome) {
    const backend_port *port = port_of(call);
    if (outcome <= 0 || !(port->descriptor.traits & TRAIT_TCP) || port->irregular)
        return false;
    if (call->os.code == CALL_READ_POOLED)
        return (size_t)outcome < self->backend.config.pool->buffer_size;
    return call->os.code == CALL_READ && (size_t)outcome < call->os.size;
}

static int64_t attempt(reactor *self, backend_call *call, bool seen_ready) {
    backend_port *port = port_of(call);
    int64_t outcome = pro__backend_attempt(&self->backend, call, seen_ready);
    if (outcome == -EAGAIN || read_it_all(self, call, outcome))
        port->drained |= pro__os_call_interest(&call->os);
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
    if (port_of(call)->drained & pro__os_call_interest(&call->os) &&
        call->os.descriptor->type != PRO_HANDLE_DATAGRAM_SOCKET)
        return park(self, call, false);
    return attempt(self, call, false);
}

static bool reactor_cancel(backend *base, backend_call *call) {
    reactor *self = CONTAINER_OF(base, reactor, backend);
    backend_port *port = port_of(call);
    list_remove(&port->waiting, &call->link);
    self->watch(self, port, interest_of(port), false);
    return true;
}

void pro__reactor_dispatch_fault(reactor *self, backend_port *port, unsigned events, int fault) {
    bool trouble = events & (PRO_HANGUP | PRO_FAULT);
    port->drained = trouble ? 0 : port->drained & ~events;
    port->irregular |= trouble || events & REACTOR_IRREGULAR;

    /* A report may park or cancel other calls here, so mark whose turn it is before making any. */
    LIST_FOR_EACH (link, &port->waiting) {
        backend_call *call = CONTAINER_OF(link, backend_call, link);
        call->seen = (uint8_t)pro__backend_events_for(call, events);
    }
    for (list_link *link = port->waiting.first; link;) {
        backend_call *call = CONTAINER_OF(link, backend_call, link);
        unsigned seen = call->seen;
        if (!seen) {
            link = link->next;
            continue;
        }
        list_remove(&port->waiting, link);
        int64_t outcome = seen;
        if (call->os.code != CALL_POLL)
            outcome = fault ? fault : attempt(self, call, true);
        if (outcome != CALL_PENDING)
            self->backend.config.report(call, outcome, false);
        link = port->waiting.first;
    }
    self->watch(self, port, interest_of(port), false);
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
