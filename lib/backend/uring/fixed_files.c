/* Registering busy descriptors with the ring, which spares every entry a look-up and a reference.
 * That takes two system calls, so a descriptor is registered only once it has been busy. */
#include "backend/uring/retry.h"
#include "backend/uring/uring.h"

#include <sys/resource.h>

enum {
    TRANSFERS_BEFORE_REGISTERING = 64,
    FIXED_FILES_MAX = 32768
};

/* The kernel allows no more indexes than descriptors. */
static void open_table(uring *self) {
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    self->fixed_file_count =
        files.rlim_cur < FIXED_FILES_MAX ? (uint32_t)files.rlim_cur : FIXED_FILES_MAX;
    if (io_uring_register_files_sparse(&self->ring, self->fixed_file_count) < 0)
        self->backend.features &= ~(uint32_t)PRO_FEATURE_REGISTERED_FILES;
}

static bool set_table_entry(uring *self, uint32_t index, int fd) {
    return io_uring_register_files_update(&self->ring, index, &fd, 1) == 1;
}

/* A descriptor's index is its number, so there is nothing to allocate. */
static void register_file(uring *self, backend_io *io) {
    if (!uring_has(self, PRO_FEATURE_REGISTERED_FILES) || !(io->descriptor.traits & TRAIT_OWNED))
        return;
    if (!self->fixed_file_count)
        open_table(self);
    uint32_t index = (uint32_t)io->descriptor.fd;
    io->ring.registered =
        index < self->fixed_file_count && set_table_entry(self, index, (int)index);
}

void pro__uring_count_transfer(uring *self, backend_io *io) {
    if (io->ring.transfers < TRANSFERS_BEFORE_REGISTERING &&
        ++io->ring.transfers == TRANSFERS_BEFORE_REGISTERING)
        register_file(self, io);
}

void pro__uring_unregister_file(uring *self, backend_io *io) {
    if (io->ring.registered)
        set_table_entry(self, (uint32_t)io->descriptor.fd, -1);
    io->ring.registered = false;
}
