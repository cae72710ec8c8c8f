/* The epoll demultiplexer. It is edge-triggered, so a busy socket costs no epoll_ctl. */
#include "backend/reactor/reactor.h"
#include "base/memory.h"
#include "os/polling.h"
#include "os/posix/posix.h"

#include <limits.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

_Static_assert(EPOLLIN == POLLIN && EPOLLOUT == POLLOUT && EPOLLHUP == POLLHUP &&
                   EPOLLERR == POLLERR,
               "poll's translation serves epoll too");

enum {
    EVENTS_PER_WAIT = 256,
    /* Answering a few reads before making the next finds each socket and buffer still in the CPU's
     * cache. */
    EVENTS_PER_TURN = 8,
    BYTES_PER_TURN = 8 << 10,
    IRREGULAR_EVENTS = EPOLLRDHUP | EPOLLPRI
};

typedef struct epoll_reactor {
    reactor reactor;
    int fd;
    bool lacks_precise_wait;
    int next_event; /* those from here to `event_count` are yet to be dispatched */
    int event_count;
    struct epoll_event events[EVENTS_PER_WAIT];
} epoll_reactor;

static epoll_reactor *from_backend(backend *base) {
    return CONTAINER_OF(base, epoll_reactor, reactor.backend);
}

/* A second handle on one descriptor is registered by a duplicate, which `duplicate` holds, plus 1.
 */
static int registered_fd(const backend_io *io) {
    return io->duplicate ? (int)io->duplicate - 1 : (int)io->descriptor.fd;
}

static int add_io(int epoll_fd, backend_io *io, struct epoll_event *event) {
    int outcome = epoll_ctl(epoll_fd, EPOLL_CTL_ADD, registered_fd(io), event);
    if (outcome == 0 || errno != EEXIST)
        return outcome;
    io->duplicate = (uint32_t)(fcntl(registered_fd(io), F_DUPFD_CLOEXEC, STDERR_FILENO + 1) + 1);
    return io->duplicate ? epoll_ctl(epoll_fd, EPOLL_CTL_ADD, registered_fd(io), event) : -1;
}

static void drop_undispatched_event(epoll_reactor *self, const backend_io *io) {
    for (int i = self->next_event; i < self->event_count; i++)
        if (self->events[i].data.ptr == io)
            self->events[i].data.ptr = NULL;
}

static int epoll_watch(reactor *base, backend_io *io, unsigned interest, bool recheck) {
    unsigned watched = io->watched | interest;
    if (watched == io->watched && !recheck)
        return 0;
    struct epoll_event event = {os_events_to_poll(watched) | IRREGULAR_EVENTS | EPOLLET,
                                {.ptr = io}};
    base->backend.counts.system_calls++;
    int epoll_fd = from_backend(&base->backend)->fd;
    if (io->watched ? epoll_ctl(epoll_fd, EPOLL_CTL_MOD, registered_fd(io), &event)
                    : add_io(epoll_fd, io, &event))
        return -errno;
    drop_undispatched_event(from_backend(&base->backend), io); /* epoll has looked afresh */
    io->watched = (uint8_t)watched;
    return 0;
}

/* Closing is not enough: the entry lives as long as any duplicate, in any process. */
static void epoll_forget(backend *base, backend_io *io) {
    base->counts.system_calls += io->watched != 0;
    if (io->watched)
        epoll_ctl(from_backend(base)->fd, EPOLL_CTL_DEL, registered_fd(io), NULL);
    drop_undispatched_event(from_backend(base), io);
    if (io->duplicate)
        close(registered_fd(io));
    io->duplicate = 0;
    io->watched = 0;
}

static int wait_for_events(epoll_reactor *self, pro_time timeout) {
    if (timeout > 0 && timeout != PRO_FOREVER && !self->lacks_precise_wait) {
        int64_t precise[2] = {timeout / PRO_SECOND, timeout % PRO_SECOND};
        long count = syscall(SYS_epoll_pwait2, self->fd, self->events, EVENTS_PER_WAIT, precise,
                             NULL, (size_t)0);
        if (count >= 0 || (errno != ENOSYS && errno != EPERM))
            return (int)count;
        self->lacks_precise_wait = true;
    }
    pro_time rounded_up = timeout / PRO_MILLISECOND + (timeout % PRO_MILLISECOND != 0);
    int milliseconds = rounded_up < INT_MAX ? (int)rounded_up : INT_MAX;
    return epoll_wait(self->fd, self->events, EVENTS_PER_WAIT,
                      timeout == PRO_FOREVER ? -1 : milliseconds);
}

/* A host that sleeps on the epoll descriptor would not know of events that were left over. */
static void dispatch_some(epoll_reactor *self) {
    bool all = self->reactor.backend.config.options->embedded;
    int end = self->next_event + EVENTS_PER_TURN;
    self->reactor.bytes_moved = 0;
    while (self->next_event < self->event_count &&
           (all || (self->next_event < end && self->reactor.bytes_moved < BYTES_PER_TURN))) {
        backend_io *io = self->events[self->next_event].data.ptr;
        unsigned native = self->events[self->next_event++].events;
        if (io) /* not the waker */
            pro__reactor_dispatch(&self->reactor, io,
                                  os_events_from_poll(native) |
                                      (native & IRREGULAR_EVENTS ? REACTOR_IRREGULAR : 0));
    }
}

static int epoll_wait_and_dispatch(backend *base, pro_time timeout) {
    epoll_reactor *self = from_backend(base);
    if (self->next_event == self->event_count) {
        base->counts.system_calls++;
        int count = wait_for_events(self, timeout);
        base->has_more = false;
        if (count < 0)
            return errno == EINTR ? 0 : -errno;
        self->next_event = 0;
        self->event_count = count;
    }
    dispatch_some(self);
    base->has_more = self->next_event < self->event_count || self->event_count == EVENTS_PER_WAIT;
    return 0;
}

static void epoll_destroy(backend *base) {
    epoll_reactor *self = from_backend(base);
    if (self->fd >= 0)
        close(self->fd);
    allocator_give(base->config.allocator, self, sizeof *self);
}

int pro__epoll_open(const backend_config *config, backend **opened, backend_failure *failure) {
    (void)failure;
    epoll_reactor *self = allocator_take(config->allocator, sizeof *self);
    if (!self)
        return -ENOMEM;
    *self = (epoll_reactor){.reactor = {.backend.methods = {.forget = epoll_forget,
                                                            .wait = epoll_wait_and_dispatch,
                                                            .destroy = epoll_destroy},
                                        .watch = epoll_watch,
                                        .edge_triggered = true},
                            .fd = posix_new_fd(epoll_create1(EPOLL_CLOEXEC))};
    pro__reactor_init(&self->reactor, config);
    struct epoll_event wake = {EPOLLIN | EPOLLET, {.ptr = NULL}};
    if (self->fd < 0 || epoll_ctl(self->fd, EPOLL_CTL_ADD, (int)config->waker->fd, &wake) < 0) {
        int error = self->fd < 0 ? -self->fd : errno;
        epoll_destroy(&self->reactor.backend);
        return -error;
    }
    self->reactor.backend.host_fd = self->fd;
    *opened = &self->reactor.backend;
    return 0;
}

const backend_hosting pro__epoll_hosting = {0};
