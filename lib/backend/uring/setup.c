/* Creating a ring, and finding out what the running kernel can do by asking it. */
#include "backend/uring/retry.h"
#include "backend/uring/uring.h"
#include "base/memory.h"
#include "base/ordering.h"
#include "os/posix/posix.h"

#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* RSRC_TAGS came with multishot poll, in Linux 5.13, and after every opcode that we use. */
#define REQUIRED_FEATURES                                                                          \
    (IORING_FEAT_NODROP | IORING_FEAT_EXT_ARG | IORING_FEAT_RW_CUR_POS | IORING_FEAT_RSRC_TAGS)
/* They would have the kernel take input that nobody has asked for. */
#define UNUSED_FEATURES                                                                            \
    (PRO_FEATURE_MULTISHOT_ACCEPT | PRO_FEATURE_MULTISHOT_RECV | PRO_FEATURE_BUFFER_RING)
#define OPT_IN_FEATURES PRO_FEATURE_SQPOLL

/* liburing maps rings with bare system calls. ThreadSanitizer misses those, and would take a new
 * ring at an old one's address for the same memory. */
static char ring_memory;

static void drop(uring *self, uint32_t features) {
    self->backend.features &= ~features;
}

static unsigned setup_flags(const uring *self, bool cooperative) {
    /* Disabled, so that it binds to the thread that runs the loop, not the one that made it. */
    unsigned flags = IORING_SETUP_R_DISABLED | IORING_SETUP_CQSIZE;
    if (uring_has(self, PRO_FEATURE_SUBMIT_ALL))
        flags |= IORING_SETUP_SUBMIT_ALL;
    if (uring_has(self, PRO_FEATURE_SINGLE_ISSUER))
        flags |= IORING_SETUP_SINGLE_ISSUER;
    if (uring_has(self, PRO_FEATURE_SQPOLL))
        return flags | IORING_SETUP_SQPOLL;
    if (uring_has(self, PRO_FEATURE_DEFER_TASKRUN))
        flags |= IORING_SETUP_DEFER_TASKRUN;
    return cooperative ? flags | IORING_SETUP_COOP_TASKRUN | IORING_SETUP_TASKRUN_FLAG : flags;
}

static int move_above_stdio(struct io_uring *ring) {
    int fd = (int)pro__os_above_stdio(ring->ring_fd);
    ring->ring_fd = ring->enter_ring_fd = fd < 0 ? -1 : fd;
    if (fd < 0)
        io_uring_queue_exit(ring);
    return fd < 0 ? fd : 0;
}

int pro__uring_create_ring(struct io_uring *ring, unsigned entries,
                           struct io_uring_params *params) {
    int error = io_uring_queue_init_params(entries, ring, params);
    HAPPENS_AFTER(&ring_memory);
    return error ? error : move_above_stdio(ring);
}

void pro__uring_destroy_ring(struct io_uring *ring) {
    HAPPENS_BEFORE(&ring_memory);
    io_uring_queue_exit(ring);
}

/* A kernel answers EINVAL to a flag that it does not know, so give them up, newest first. */
static int create_ring(uring *self, struct io_uring_params *params) {
    const pro_loop_options *options = self->backend.config.options;
    if (uring_has(self, PRO_FEATURE_SQPOLL) || !uring_has(self, PRO_FEATURE_SINGLE_ISSUER))
        drop(self, PRO_FEATURE_DEFER_TASKRUN);
    for (bool cooperative = true;;) {
        *params = (struct io_uring_params){.flags = setup_flags(self, cooperative),
                                           .cq_entries = options->completion_entries};
        int error = pro__uring_create_ring(&self->ring, options->ring_entries, params);
        if (error != -EINVAL)
            return error;
        if (uring_has(self, PRO_FEATURE_DEFER_TASKRUN))
            drop(self, PRO_FEATURE_DEFER_TASKRUN);
        else if (uring_has(self, PRO_FEATURE_SINGLE_ISSUER))
            drop(self, PRO_FEATURE_SINGLE_ISSUER);
        else if (cooperative)
            cooperative = false;
        else if (uring_has(self, PRO_FEATURE_SUBMIT_ALL))
            drop(self, PRO_FEATURE_SUBMIT_ALL);
        else
            return error;
    }
}

/* A sandbox or an emulator may accept the flag and ignore it, so write to a pipe with no reader. */
static bool pipes_take_nosignal(void) {
    int ends[2];
    if (pro__posix_pipe(ends, O_NONBLOCK) < 0)
        return false;
    close(ends[0]);
    sigpipe_guard guard = pro__posix_sigpipe_block(ends[1]);
    int64_t outcome = pro__posix_transfer(ends[1], &(struct iovec){"", 1}, 1, CALL_NO_OFFSET,
                                          TRANSFER_WRITES | TRANSFER_NO_SIGNAL);
    sigset_t pending;
    bool works = outcome == -EPIPE && !sigpending(&pending) && !sigismember(&pending, SIGPIPE);
    pro__posix_sigpipe_unblock(guard, outcome == -EPIPE && !works);
    close(ends[1]);
    return works;
}

/* Nothing reports these two changes, so go by the first opcode to come after each. A feature flag
 * would not do: Debian's 6.1 has some from 6.15. */
static void drop_what_older_kernels_get_wrong(uring *self) {
    const unsigned zero_copy_send_message = 48;
    const unsigned zero_copy_receive = 58;
    struct io_uring_probe opcodes = {0};
    io_uring_register_probe(&self->ring, &opcodes, 0);
    /* Before Linux 6.1 a multishot poll can miss an event. */
    if (opcodes.last_op < zero_copy_send_message)
        drop(self, PRO_FEATURE_MULTISHOT_POLL);
    /* Before Linux 6.13 an unregistered socket stays open while any older entry is pending. */
    if (opcodes.last_op < zero_copy_receive)
        drop(self, PRO_FEATURE_REGISTERED_FILES);
}

static void register_ring(uring *self) {
    struct io_uring_rsrc_update update = {.offset = -1U, .data = (uint64_t)self->ring.ring_fd};
    if (uring_has(self, PRO_FEATURE_REGISTERED_RING) &&
        io_uring_register((unsigned)self->ring.ring_fd, IORING_REGISTER_RING_FDS, &update, 1) ==
            1) {
        self->enter_fd = (int)update.offset;
        self->enter_flags = IORING_ENTER_REGISTERED_RING;
    } else {
        drop(self, PRO_FEATURE_REGISTERED_RING);
    }
}

static int uring_bind(backend *base) {
    uring *self = uring_of(base);
    int error =
        io_uring_register((unsigned)self->ring.ring_fd, IORING_REGISTER_ENABLE_RINGS, NULL, 0);
    if (error < 0)
        return error;
    self->owner = pro__os_thread_id();
    register_ring(self);
    unsigned caps[2] = {base->config.options->file_threads, base->config.options->file_threads};
    if (uring_has(self, PRO_FEATURE_WORKER_CAP) &&
        io_uring_register_iowq_max_workers(&self->ring, caps) < 0)
        drop(self, PRO_FEATURE_WORKER_CAP);
    return 0;
}

static void uring_destroy(backend *base) {
    uring *self = uring_of(base);
    /* The index is its thread's own. From another, it has to stay until that thread ends. */
    if (self->enter_flags && self->owner == pro__os_thread_id())
        io_uring_register((unsigned)self->ring.ring_fd, IORING_UNREGISTER_RING_FDS,
                          &(struct io_uring_rsrc_update){.offset = (unsigned)self->enter_fd}, 1);
    pro__uring_destroy_ring(&self->ring);
    pro__uring_worker_rings_close(self);
    pro__uring_polls_close(self);
    pro__uring_fixed_buffers_close(self);
    allocator_give(base->config.allocator, self, sizeof *self);
}

static const char *advice_for(int error) {
    switch (error) {
    case -EPERM:
    case -EACCES:
        return "allow io_uring_setup, io_uring_enter and io_uring_register in the seccomp profile "
               "(Docker's default denies them), and check that sysctl kernel.io_uring_disabled is "
               "0";
    case -ENOSYS:
        return "use a kernel built with CONFIG_IO_URING, and allow io_uring_setup in the seccomp "
               "profile";
    case -ENOMEM:
        return "raise the limit on locked memory (ulimit -l), or ask for fewer ring entries";
    case -EINVAL:
        return "use Linux 5.13 or later";
    default:
        return NULL;
    }
}

static int explain(backend_failure *failure, const char *step, int error) {
    snprintf(failure->cause, sizeof failure->cause, "%s failed: %s", step, strerror(-error));
    failure->advice = advice_for(error);
    return error;
}

/* A filter can allow the setup and deny the other two calls. Learn that while falling back is
 * still possible. A ring that is not yet enabled refuses to be entered with EBADFD. */
static int check_ring(uring *self, const struct io_uring_params *params, backend_failure *failure) {
    if ((params->features & REQUIRED_FEATURES) != REQUIRED_FEATURES)
        return explain(failure, "the check of io_uring's features", -EINVAL);
    int error = io_uring_enter((unsigned)self->ring.ring_fd, 0, 0, 0, NULL);
    if (error < 0 && error != -EBADFD)
        return explain(failure, "io_uring_enter", error);
    error = io_uring_register_probe(&self->ring, &(struct io_uring_probe){0}, 0);
    return error < 0 ? explain(failure, "io_uring_register", error) : 0;
}

int pro__uring_open(const backend_config *config, backend **opened, backend_failure *failure) {
    uring *self = allocator_take(config->allocator, sizeof *self);
    if (!self)
        return -ENOMEM;
    uint32_t wanted = ((PRO_FEATURE_ALL & ~OPT_IN_FEATURES) | config->options->enable_features) &
                      ~UNUSED_FEATURES;
    *self = (uring){.backend = {.methods = {.bind = uring_bind,
                                            .start = pro__uring_start,
                                            .cancel = pro__uring_cancel,
                                            .forget = pro__uring_forget,
                                            .wait = pro__uring_wait,
                                            .destroy = uring_destroy,
                                            .register_memory = pro__uring_register_memory,
                                            .unregister_memory = pro__uring_unregister_memory,
                                            .is_registered = pro__uring_is_registered,
                                            .read_ahead = pro__uring_read_ahead},
                                .config = *config,
                                .features = wanted & ~config->options->disable_features}};
    struct io_uring_params params;
    int error = create_ring(self, &params);
    if (error) {
        allocator_give(config->allocator, self, sizeof *self);
        return explain(failure, "io_uring_setup", error);
    }
    error = check_ring(self, &params, failure);
    if (error) {
        uring_destroy(&self->backend);
        return error;
    }

    self->enter_fd = self->ring.ring_fd;
    self->backend.host_fd = self->ring.ring_fd; /* readable also if completions have overflowed */
    self->backend.ring_entries = params.sq_entries;
    self->backend.completion_entries = params.cq_entries;
    if (!(params.features & URING_FEAT_NO_IOWAIT))
        drop(self, PRO_FEATURE_NO_IOWAIT);
    drop_what_older_kernels_get_wrong(self);
    /* A polling thread would remove the poll only some time after its socket was closed. */
    if (uring_has(self, PRO_FEATURE_SQPOLL))
        drop(self, PRO_FEATURE_MULTISHOT_POLL);
    if (!pipes_take_nosignal())
        drop(self, PRO_FEATURE_PIPE_NOSIGNAL);
    *opened = &self->backend;
    return 0;
}
