/* Faults in the library's calls to the system, and to its own memory cache. */
#include "base/memory.h"
#include "faults.h"
#include "os/fiber/stack.h"
#include "os/polling.h"
#include "os/posix/posix.h"
#include "os/system.h"

#include <stdatomic.h>
#include <sys/epoll.h>

static atomic_bool reached = true;

void faults_reach_the_system(bool reach) {
    reached = reach;
}

bool system_fault_strikes(enum fault fault) {
    return atomic_load_explicit(&reached, memory_order_relaxed) && fault_strikes(fault);
}

/* Calls */

static int refusal(const os_call *call) {
    if (call->code > CALL_SYNC) /* it may be a close, which must happen */
        return 0;
    if (system_fault_strikes(FAULT_EINTR))
        return -EINTR;
    return system_fault_strikes(FAULT_BROKEN) ? fault_error() : 0;
}

/* A read from a socket is left whole: a short one tells the reactor that the socket is empty. */
WRAP(int64_t, pro__os_try, os_call *call, bool seen_ready) {
    int error = refusal(call);
    if (error)
        return error;
    os_call made = *call;
    if ((call->code == CALL_WRITE || call->code == CALL_SEND_FILE) &&
        call->descriptor->type == PRO_HANDLE_STREAM_SOCKET && system_fault_strikes(FAULT_SHORT))
        made.size = 1 + fault_below(call->size);
    return __real_pro__os_try(&made, seen_ready);
}

WRAP(int64_t, pro__os_perform_io, const os_call *call) {
    int error = refusal(call);
    return error ? error : __real_pro__os_perform_io(call);
}

static bool ignores_no_signal;

WRAP(int64_t, pro__posix_transfer, int fd, const struct iovec *pieces, int count, int64_t offset,
     unsigned flags) {
    bool on_file = offset != CALL_NO_OFFSET;
    if (ignores_no_signal)
        flags &= ~(unsigned)TRANSFER_NO_SIGNAL;
    if (flags & (TRANSFER_NO_WAIT | TRANSFER_NO_SIGNAL) && fault_is_on(FAULT_OLD_KERNEL))
        return -EOPNOTSUPP;
    if (on_file && flags & TRANSFER_NO_WAIT && system_fault_strikes(FAULT_EAGAIN))
        return -EAGAIN;
    if (on_file && fault_strikes(FAULT_DISK))
        return fault_error();
    if (!system_fault_strikes(FAULT_SHORT))
        return __real_pro__posix_transfer(fd, pieces, count, offset, flags);
    struct iovec part = {pieces->iov_base, 1 + fault_below(pieces->iov_len)};
    return __real_pro__posix_transfer(fd, &part, 1, offset, flags);
}

WRAP(int64_t, pro__os_copy_in_kernel, pro_fd from, int64_t from_offset, pro_fd to,
     int64_t to_offset, size_t size) {
    if (fault_strikes(FAULT_DISK))
        return fault_error();
    if (system_fault_strikes(FAULT_SHORT))
        size = 1 + fault_below(size);
    return __real_pro__os_copy_in_kernel(from, from_offset, to, to_offset, size);
}

/* Nothing here loses power, so the real sync would only cost time. */
WRAP(int, pro__posix_sync, int fd, bool data_only) {
    (void)fd, (void)data_only;
    return fault_strikes(FAULT_DISK) ? fault_error() : 0;
}

WRAP(int, pro__os_rename, os_place from, os_place to, unsigned flags) {
    return fault_strikes(FAULT_DISK) ? fault_error() : __real_pro__os_rename(from, to, flags);
}

/* Waiting */

static int fail_with(int error) {
    errno = error;
    return -1;
}

WRAP(int, pro__os_poll, struct pollfd *entries, size_t count, pro_time timeout) {
    return system_fault_strikes(FAULT_EINTR) ? -EINTR
                                             : __real_pro__os_poll(entries, count, timeout);
}

WRAP(int, epoll_wait, int fd, struct epoll_event *events, int capacity, int timeout) {
    if (system_fault_strikes(FAULT_EINTR))
        return fail_with(EINTR);
    return __real_epoll_wait(fd, events, system_fault_strikes(FAULT_LATE) ? 1 : capacity, timeout);
}

/* As at the limit of fs.epoll.max_user_watches. */
WRAP(int, epoll_ctl, int fd, int change, int target, struct epoll_event *event) {
    if (change == EPOLL_CTL_ADD && system_fault_strikes(FAULT_BROKEN))
        return fail_with(ENOSPC);
    return __real_epoll_ctl(fd, change, target, event);
}

/* Resources */

WRAP(void *, pro__memory_take, memory_cache *cache, size_t size) {
    return fault_strikes(FAULT_MEMORY) ? NULL : __real_pro__memory_take(cache, size);
}

WRAP(char *, pro__stack_map, size_t size) {
    return fault_strikes(FAULT_MEMORY) ? NULL : __real_pro__stack_map(size);
}

WRAP(bool, pro__stack_guard, char *guard, size_t size) {
    return !fault_strikes(FAULT_MEMORY) && __real_pro__stack_guard(guard, size);
}

WRAP(void *, pro__os_pages_take, size_t size) {
    return fault_strikes(FAULT_MEMORY) ? NULL : __real_pro__os_pages_take(size);
}

WRAP(int, pro__os_thread_start, os_thread *thread, const char *name, void *(*run)(void *),
     void *arg) {
    return fault_strikes(FAULT_THREAD) ? -EAGAIN
                                       : __real_pro__os_thread_start(thread, name, run, arg);
}

BARE_TEST(faults, a_flag_that_is_accepted_and_ignored_is_no_feature) {
    signal(SIGPIPE, SIG_DFL);
    ignores_no_signal = true;
    CHECK_EQ(pro_loop_describe(test_loop(NULL)).features & PRO_FEATURE_PIPE_NOSIGNAL, 0);
}
