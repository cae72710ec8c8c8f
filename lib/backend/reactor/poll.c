/* The poll demultiplexer. A descriptor has an entry only while a call waits on it, since poll
 * reports a hang-up whether asked to or not. */
#include "backend/reactor/poll_set.h"
#include "base/memory.h"

typedef struct poll_reactor {
    reactor reactor;
    poll_set set; /* entry 0 is the waker */
} poll_reactor;

static poll_set *set_of(backend *base) {
    return &CONTAINER_OF(base, poll_reactor, reactor.backend)->set;
}

static void poll_forget(backend *base, backend_io *io) {
    pro__poll_set_watch(set_of(base), io, 0, 0);
}

static int poll_watch(reactor *base, backend_io *io, unsigned interest, bool recheck) {
    (void)recheck;
    unsigned flags = interest && pro__os_needs_select(&io->descriptor) ? POLL_BY_SELECT : 0;
    return pro__poll_set_watch(set_of(&base->backend), io, interest, flags);
}

static int poll_wait_and_dispatch(backend *base, pro_time timeout) {
    int error = pro__poll_set_wait(set_of(base), timeout);
    if (set_of(base)->entries[0].revents) {
        base->counts.system_calls++;
        pro__os_waker_drain(base->config.waker);
    }
    return error;
}

static void poll_destroy(backend *base) {
    pro__poll_set_close(set_of(base));
    allocator_give(base->config.allocator, base, sizeof(poll_reactor));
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
    if (pro__poll_set_open(&self->set, &self->reactor, config->waker->fd)) {
        poll_destroy(&self->reactor.backend);
        return -ENOMEM;
    }
    *opened = &self->reactor.backend;
    return 0;
}

static size_t list_watches(backend *base, pro_watch *watches, size_t capacity) {
    const poll_set *set = set_of(base);
    for (size_t index = 0; index <= set->last && index < capacity; index++)
        watches[index] =
            (pro_watch){(pro_fd)set->entries[index].fd,
                        os_events_from_poll((unsigned short)set->entries[index].events)};
    return set->last + 1;
}

const backend_hosting pro__poll_hosting = {.watches = list_watches};
