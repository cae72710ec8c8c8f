/* The poll demultiplexer. A descriptor has an entry only while a call waits on it, since poll
 * reports a hang-up whether asked to or not. */
#include "backend/reactor/reactor.h"
#include "base/memory.h"
#include "os/polling.h"

#include <string.h>

enum {
    WAKER_INDEX = 0,
    FIRST_CAPACITY = 16
};

typedef struct poll_reactor {
    reactor reactor;
    struct pollfd *entries;
    backend_io **ios; /* by index, in the same block as `entries` */
    uint32_t count;
    uint32_t capacity;
} poll_reactor;

static poll_reactor *from_backend(backend *base) {
    return CONTAINER_OF(base, poll_reactor, reactor.backend);
}

static size_t tables_size(uint32_t capacity) {
    return capacity * (sizeof(struct pollfd) + sizeof(backend_io *));
}

static bool grow(poll_reactor *self) {
    uint32_t capacity = self->capacity ? self->capacity * 2 : FIRST_CAPACITY;
    struct pollfd *entries =
        pro__allocator_grow(self->reactor.backend.config.allocator, self->entries,
                            tables_size(self->capacity), tables_size(capacity));
    if (!entries)
        return false;
    memcpy(entries + capacity, entries + self->capacity, self->count * sizeof(backend_io *));
    self->entries = entries;
    self->ios = (backend_io **)(void *)(entries + capacity);
    self->capacity = capacity;
    return true;
}

static void poll_forget(backend *base, backend_io *io) {
    poll_reactor *self = from_backend(base);
    if (!io->index)
        return;
    uint32_t last = --self->count;
    self->entries[io->index] = self->entries[last];
    self->ios[io->index] = self->ios[last];
    self->ios[last]->index = io->index;
    io->index = 0;
}

static int poll_watch(reactor *base, backend_io *io, unsigned interest, bool recheck) {
    (void)recheck;
    poll_reactor *self = from_backend(&base->backend);
    if (!interest) {
        poll_forget(&base->backend, io);
        return 0;
    }
    if (!io->index) {
        if (self->count == self->capacity && !grow(self))
            return -ENOMEM;
        io->index = self->count++;
        self->ios[io->index] = io;
        self->entries[io->index] = (struct pollfd){.fd = (os_socket)io->descriptor.fd};
    }
    self->entries[io->index].events =
        (short)(os_events_to_poll(interest) |
                (pro__os_needs_select(&io->descriptor) ? POLL_BY_SELECT : 0));
    return 0;
}

static int poll_wait_and_dispatch(backend *base, pro_time timeout) {
    poll_reactor *self = from_backend(base);
    base->counts.system_calls++;
    int error = pro__os_poll(self->entries, self->count, timeout);
    if (error)
        return error == -EINTR ? 0 : error;
    if (self->entries[WAKER_INDEX].revents) {
        base->counts.system_calls++;
        pro__os_waker_drain(base->config.waker);
    }
    /* Backwards, because a dispatch may fill any entry's index with the last one. */
    for (uint32_t index = self->count - 1; index > WAKER_INDEX; index--) {
        if (index >= self->count || !self->entries[index].revents)
            continue;
        unsigned events = os_events_from_poll((unsigned short)self->entries[index].revents);
        self->entries[index].revents = 0;
        pro__reactor_dispatch(&self->reactor, self->ios[index], events);
    }
    return 0;
}

static void poll_destroy(backend *base) {
    poll_reactor *self = from_backend(base);
    allocator_give(base->config.allocator, self->entries, tables_size(self->capacity));
    allocator_give(base->config.allocator, self, sizeof *self);
}

int pro__poll_open(const backend_config *config, backend **opened, backend_failure *failure) {
    (void)failure;
    poll_reactor *self = allocator_take(config->allocator, sizeof *self);
    if (!self)
        return -ENOMEM;
    *self = (poll_reactor){.reactor = {.backend.methods = {.forget = poll_forget,
                                                           .wait = poll_wait_and_dispatch,
                                                           .destroy = poll_destroy},
                                       .watch = poll_watch}};
    pro__reactor_init(&self->reactor, config);
    if (!grow(self)) {
        poll_destroy(&self->reactor.backend);
        return -ENOMEM;
    }
    self->entries[self->count++] =
        (struct pollfd){.fd = (os_socket)config->waker->fd, .events = POLLIN};
    *opened = &self->reactor.backend;
    return 0;
}

static size_t list_watches(backend *base, pro_watch *watches, size_t capacity) {
    const poll_reactor *self = from_backend(base);
    for (size_t index = 0; index < self->count && index < capacity; index++)
        watches[index] =
            (pro_watch){(pro_fd)self->entries[index].fd,
                        os_events_from_poll((unsigned short)self->entries[index].events)};
    return self->count;
}

const backend_hosting pro__poll_hosting = {.watches = list_watches};
