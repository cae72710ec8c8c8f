/* The kqueue demultiplexer. A filter is armed for one event, by a change that travels with the next
 * wait. So arming costs no system call, and it always looks afresh at what holds.
 *
 * The few descriptors that kqueue cannot serve are waited for with select, beside the kqueue. */
#include "backend/reactor/poll_set.h"
#include "base/memory.h"
#include "os/posix/posix.h"

#include <sys/event.h>
#include <unistd.h>

enum {
    EVENTS_PER_WAIT = 256,
    SELECTED = 1 << 2, /* in `watched`: the descriptor is in `selected`, and has no filter */
    EVENTS_SHIFT = 4,  /* in `watched`, above the armed filters, are the events of this wait */
    HOST_TICK_MS = 20
};

typedef struct kqueue_reactor {
    reactor reactor;
    int fd;
    int change_count;
    poll_set selected; /* entry 0 is the kqueue itself */
    bool ticks;
    struct kevent changes[EVENTS_PER_WAIT]; /* no more than `events`, where their errors go */
    struct kevent events[EVENTS_PER_WAIT];
} kqueue_reactor;

static kqueue_reactor *from_backend(backend *base) {
    return CONTAINER_OF(base, kqueue_reactor, reactor.backend);
}

/* A kqueue has one filter of a kind per descriptor number, and a borrowed descriptor may have
 * another handle. So that is registered by a duplicate, which `duplicate` holds, plus 1. */
static struct kevent change_for(backend_io *io, unsigned event, unsigned short action) {
    struct kevent change;
    EV_SET(&change, io->duplicate ? io->duplicate - 1 : (uintptr_t)io->descriptor.fd,
           event == PRO_READABLE ? EVFILT_READ : EVFILT_WRITE, action, 0, 0, io);
    return change;
}

static int apply_now(kqueue_reactor *self, struct kevent change) {
    self->reactor.backend.counts.system_calls++;
    return kevent(self->fd, &change, 1, NULL, 0, NULL) < 0 && errno != EINTR ? -errno : 0;
}

/* A host that embeds the loop watches only the kqueue, so a timer wakes it to check the rest. */
static int set_ticking(kqueue_reactor *self, bool ticks) {
    if (ticks == self->ticks || !self->reactor.backend.config.options->embedded)
        return 0;
    struct kevent change;
    EV_SET(&change, 1, EVFILT_TIMER, ticks ? EV_ADD : EV_DELETE, 0, HOST_TICK_MS, NULL);
    int error = apply_now(self, change);
    self->ticks = ticks && !error;
    return error;
}

static int watch_with_select(kqueue_reactor *self, backend_io *io, unsigned interest) {
    int error = interest ? set_ticking(self, true) : 0;
    if (!error)
        error = pro__poll_set_watch(&self->selected, io, interest, POLL_BY_SELECT);
    io->watched = io->index ? SELECTED : 0;
    set_ticking(self, self->selected.last);
    return error;
}

/* Some devices cannot be watched, and the caller needs to know that at once. A pipe is refused only
 * when its reader has gone, which the call finds out when the failed change counts as its event. */
static int arm(kqueue_reactor *self, backend_io *io, unsigned event) {
    struct kevent change = change_for(io, event, EV_ADD | EV_ONESHOT);
    bool is_device = !os_is_socket(&io->descriptor) && io->descriptor.type != PRO_HANDLE_PIPE;
    if (!is_device && self->change_count < EVENTS_PER_WAIT) {
        self->changes[self->change_count++] = change;
        return 0;
    }
    int error = apply_now(self, change);
    return error && error != -ENOMEM && is_device ? -EPERM : error;
}

static int kqueue_watch(reactor *base, backend_io *io, unsigned interest, bool recheck) {
    (void)recheck;
    bool is_new = interest && !io->watched && !io->duplicate;
    if (io->watched == SELECTED || (is_new && pro__os_needs_select(&io->descriptor)))
        return watch_with_select(from_backend(&base->backend), io, interest);
    if (interest && !io->duplicate && !(io->descriptor.traits & TRAIT_OWNED)) {
        io->duplicate =
            (uint32_t)(fcntl((int)io->descriptor.fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) + 1);
        if (!io->duplicate)
            return -errno;
    }
    for (unsigned event = PRO_READABLE; event <= PRO_WRITABLE; event <<= 1) {
        if (!(interest & event) || io->watched & event)
            continue;
        int error = arm(from_backend(&base->backend), io, event);
        if (error)
            return error;
        io->watched |= (uint8_t)event;
    }
    return 0;
}

static void kqueue_forget(backend *base, backend_io *io) {
    kqueue_reactor *self = from_backend(base);
    if (io->watched == SELECTED)
        watch_with_select(self, io, 0);
    for (int i = self->change_count - 1; io->watched && i >= 0; i--)
        if ((backend_io *)self->changes[i].udata == io)
            self->changes[i] = self->changes[--self->change_count];
    for (unsigned event = PRO_READABLE; event <= PRO_WRITABLE; event <<= 1)
        if (io->watched & event)
            apply_now(self, change_for(io, event, EV_DELETE));
    if (io->duplicate)
        close((int)io->duplicate - 1);
    io->duplicate = 0;
    io->watched = 0;
}

/* On a socket's read filter, EV_EOF may be a half-close, which is no hang-up. A change that failed
 * counts as its event: the call is tried, and arms the filter again if it has to. */
static unsigned events_in(const struct kevent *event, const backend_io *io) {
    unsigned events = event->filter == EVFILT_READ ? PRO_READABLE : PRO_WRITABLE;
    if (!(event->flags & EV_EOF))
        return events;
    if (!os_is_socket(&io->descriptor))
        return events | PRO_HANGUP;
    if (event->fflags)
        return events | PRO_HANGUP | PRO_FAULT;
    return event->filter == EVFILT_READ ? events : events | PRO_HANGUP;
}

/* A descriptor's two filters are reported apart, and a readiness op wants to hear of both. */
static void merge_events(kqueue_reactor *self, int count) {
    for (const struct kevent *event = self->events; event < self->events + count; event++) {
        backend_io *io = (backend_io *)event->udata;
        if (!io) {
            if (event->filter != EVFILT_TIMER)
                pro__os_waker_drain(self->reactor.backend.config.waker);
            continue;
        }
        io->watched &= (uint8_t) ~(event->filter == EVFILT_READ ? PRO_READABLE : PRO_WRITABLE);
        io->watched |= (uint8_t)(events_in(event, io) << EVENTS_SHIFT);
    }
}

static void dispatch(kqueue_reactor *self, int count) {
    for (const struct kevent *event = self->events; event < self->events + count; event++) {
        backend_io *io = (backend_io *)event->udata;
        unsigned events = io ? (unsigned)io->watched >> EVENTS_SHIFT : 0;
        if (!events)
            continue;
        io->watched &= PRO_READABLE | PRO_WRITABLE;
        /* The event names the socket's error. Data that came before it is still read first. */
        bool is_unread = event->filter == EVFILT_READ && event->data > 0;
        int fault = events & PRO_FAULT && !is_unread ? -(int)event->fflags : 0;
        pro__reactor_dispatch_fault(&self->reactor, io, events, fault);
    }
}

/* Gives the number of events, or a negated errno. */
static int wait_for_filters(kqueue_reactor *self, pro_time timeout) {
    /* macOS refuses a timeout of more than 100 million seconds. */
    const pro_time longest = 24 * 3600 * PRO_SECOND;
    pro_time limited = timeout < longest ? timeout : longest;
    struct timespec limit = {limited / PRO_SECOND, limited % PRO_SECOND};
    self->reactor.backend.counts.system_calls++;
    int count = kevent(self->fd, self->changes, self->change_count, self->events, EVENTS_PER_WAIT,
                       timeout == PRO_FOREVER ? NULL : &limit);
    self->change_count = 0; /* an interrupted call has applied them too */
    if (count < 0)
        return errno == EINTR ? 0 : -errno;
    merge_events(self, count);
    dispatch(self, count);
    return count;
}

/* If the kqueue ends the wait for the selected descriptors, the next wait takes its events. */
static int kqueue_wait_and_dispatch(backend *base, pro_time timeout) {
    kqueue_reactor *self = from_backend(base);
    int count = wait_for_filters(self, self->selected.last ? 0 : timeout);
    if (count < 0)
        return count;
    return self->selected.last ? pro__poll_set_wait(&self->selected, count ? 0 : timeout) : 0;
}

static void kqueue_destroy(backend *base) {
    kqueue_reactor *self = from_backend(base);
    if (self->fd >= 0)
        close(self->fd);
    pro__poll_set_close(&self->selected);
    allocator_give(base->config.allocator, self, sizeof *self);
}

int pro__kqueue_open(const backend_config *config, backend **opened, backend_failure *failure) {
    (void)failure;
    kqueue_reactor *self = allocator_take(config->allocator, sizeof *self);
    if (!self)
        return -ENOMEM;
    *self = (kqueue_reactor){.reactor = {.backend.methods = {.forget = kqueue_forget,
                                                             .wait = kqueue_wait_and_dispatch,
                                                             .destroy = kqueue_destroy},
                                         .watch = kqueue_watch},
                             .fd = posix_new_fd(kqueue())};
    pro__reactor_init(&self->reactor, config);
    struct kevent wake;
    EV_SET(&wake, (uintptr_t)config->waker->fd, EVFILT_READ, EV_ADD, 0, 0, NULL);
    int error = self->fd < 0 ? self->fd : apply_now(self, wake);
    if (!error)
        error = pro__poll_set_open(&self->selected, &self->reactor, self->fd);
    if (error) {
        kqueue_destroy(&self->reactor.backend);
        return error;
    }
    fcntl(self->fd, F_SETFD, FD_CLOEXEC);
    self->reactor.backend.host_fd = self->fd;
    *opened = &self->reactor.backend;
    return 0;
}

static bool has_unsent(backend *base) {
    return from_backend(base)->change_count;
}

const backend_hosting pro__kqueue_hosting = {.has_unsent = has_unsent};
