#include "backend/reactor/poll_set.h"
#include "base/memory.h"

#include <string.h>

static size_t block_size(uint32_t capacity) {
    return capacity * (sizeof(struct pollfd) + sizeof(backend_io *));
}

static bool grow(poll_set *set) {
    uint32_t capacity = set->capacity ? set->capacity * 2 : 16;
    struct pollfd *entries = pro__allocator_grow(set->owner->backend.config.allocator, set->entries,
                                                 block_size(set->capacity), block_size(capacity));
    if (!entries)
        return false;
    memcpy(entries + capacity, entries + set->capacity, set->capacity * sizeof(backend_io *));
    set->entries = entries;
    set->ios = (backend_io **)(void *)(entries + capacity);
    set->capacity = capacity;
    return true;
}

int pro__poll_set_open(poll_set *set, reactor *owner, pro_fd own_fd) {
    *set = (poll_set){.owner = owner};
    if (!grow(set))
        return -ENOMEM;
    set->entries[0] =
        (struct pollfd){.fd = (os_socket)own_fd, .events = (short)os_events_to_poll(PRO_READABLE)};
    return 0;
}

int pro__poll_set_watch(poll_set *set, backend_io *io, unsigned interest, unsigned flags) {
    if (!interest && io->index) {
        set->entries[io->index] = set->entries[set->last];
        set->ios[io->index] = set->ios[set->last];
        set->ios[set->last--]->index = io->index;
        io->index = 0;
    }
    if (!interest)
        return 0;
    if (!io->index) {
        if (set->last + 1 == set->capacity && !grow(set))
            return -ENOMEM;
        io->index = ++set->last;
        set->ios[io->index] = io;
        set->entries[io->index] = (struct pollfd){.fd = (os_socket)io->descriptor.fd};
    }
    set->entries[io->index].events = (short)(os_events_to_poll(interest) | flags);
    return 0;
}

int pro__poll_set_wait(poll_set *set, pro_time timeout) {
    set->owner->backend.counts.system_calls++;
    set->entries[0].revents = 0;
    int error = pro__os_poll(set->entries, set->last + 1, timeout);
    if (error)
        return error == -EINTR ? 0 : error;
    /* Backwards, because a dispatch may move the last entry to any index. */
    for (uint32_t index = set->last; index > 0; index--) {
        if (index > set->last || !set->entries[index].revents)
            continue;
        unsigned events = os_events_from_poll((unsigned short)set->entries[index].revents);
        set->entries[index].revents = 0;
        pro__reactor_dispatch(set->owner, set->ios[index], events);
    }
    return 0;
}

void pro__poll_set_close(poll_set *set) {
    if (set->entries)
        allocator_give(set->owner->backend.config.allocator, set->entries,
                       block_size(set->capacity));
}
