/* Reading several small files ahead at once. The kernel holds back the disk requests of one
 * submission and merges those that are adjacent, which it cannot do for separate calls. Workers may
 * not use the loop's ring, so they share a few others, which are opened as they are needed. */
#include "backend/uring/retry.h"
#include "backend/uring/uring.h"
#include "os/linux/linux.h"

static bool ensure_open(worker_ring *self) {
    if (!self->is_open && !self->has_failed) {
        struct io_uring_params params = {0};
        int error = pro__uring_create_ring(&self->ring, BACKEND_READ_AHEAD_FILES, &params);
        self->is_open = !error;
        self->has_failed = error && error != -EMFILE && error != -ENFILE;
    }
    return self->is_open && !self->has_failed;
}

/* A read that may not wait completes within the submission. On recent kernels it still starts the
 * read-ahead; on Linux 6.1 it does not. */
static void prepare_read(worker_ring *self, pro_fd file) {
    *io_uring_get_sqe(&self->ring) = (struct io_uring_sqe){.opcode = IORING_OP_READ,
                                                           .fd = (int)file,
                                                           .addr = (uintptr_t)&self->discarded,
                                                           .len = sizeof self->discarded,
                                                           .rw_flags = LINUX_RWF_NOWAIT};
}

static void discard_completion(worker_ring *self) {
    struct io_uring_cqe *completion;
    if (URING_RETRY(io_uring_wait_cqe(&self->ring, &completion)))
        self->has_failed = true;
    else
        io_uring_cqe_seen(&self->ring, completion);
}

static void start_reads(worker_ring *self, const pro_fd *files, size_t count) {
    for (size_t i = 0; i < count; i++)
        prepare_read(self, files[i]);
    int submitted = io_uring_submit(&self->ring);
    /* Entries that are left over must never be submitted, because their files will be closed. */
    self->has_failed = submitted != (int)count;
    for (int i = 0; i < submitted; i++)
        discard_completion(self);
}

/* It never waits for a ring, whose user may be stuck on another device. */
void pro__uring_read_ahead(backend *base, const pro_fd *files, size_t count) {
    worker_ring *rings = uring_of(base)->worker_rings;
    for (worker_ring *each = rings; each < rings + WORKER_RINGS; each++) {
        if (atomic_exchange(&each->in_use, true))
            continue;
        if (ensure_open(each))
            start_reads(each, files, count);
        atomic_store(&each->in_use, false);
        return;
    }
}

void pro__uring_worker_rings_close(uring *self) {
    for (worker_ring *each = self->worker_rings; each < self->worker_rings + WORKER_RINGS; each++)
        if (each->is_open)
            pro__uring_destroy_ring(&each->ring);
}
