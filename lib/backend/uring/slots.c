/* Registering busy descriptors with the ring, which spares every entry a look-up and a reference.
 * That takes two system calls, so a descriptor has to earn it first. */
#include "backend/uring/retry.h"
#include "backend/uring/uring.h"

#include <sys/resource.h>

enum {
    CALLS_TO_EARN_A_SLOT = 64,
    SLOTS_MAX = 32768
};

/* The kernel allows no more slots than descriptors. */
static void open_table(uring *self) {
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    self->slot_count = files.rlim_cur < SLOTS_MAX ? (uint32_t)files.rlim_cur : SLOTS_MAX;
    if (io_uring_register_files_sparse(&self->ring, self->slot_count) < 0)
        self->backend.features &= ~(uint32_t)PRO_FEATURE_REGISTERED_FILES;
}

static bool fill_slot(uring *self, uint32_t slot, int fd) {
    return io_uring_register_files_update(&self->ring, slot, &fd, 1) == 1;
}

/* A descriptor's slot is its number, so there is nothing to allocate. */
static void earn_slot(uring *self, backend_io *io) {
    if (!uring_has(self, PRO_FEATURE_REGISTERED_FILES) || !(io->descriptor.traits & TRAIT_OWNED))
        return;
    if (!self->slot_count)
        open_table(self);
    uint32_t slot = (uint32_t)io->descriptor.fd;
    io->ring.registered = slot < self->slot_count && fill_slot(self, slot, (int)slot);
}

void pro__uring_count_transfer(uring *self, backend_io *io) {
    if (io->ring.transfers < CALLS_TO_EARN_A_SLOT && ++io->ring.transfers == CALLS_TO_EARN_A_SLOT)
        earn_slot(self, io);
}

void pro__uring_free_slot(uring *self, backend_io *io) {
    if (io->ring.registered)
        fill_slot(self, (uint32_t)io->descriptor.fd, -1);
    io->ring.registered = false;
}
