/* The library's threads, locks and wakers on a simulated host. While a process ends there is no
 * calling thread, and these do nothing that would need one. */
#include "sim/base/shadow.h"
#include "sim/host/thread.h"

#include <sys/mman.h>

static process *calling_process(void) {
    return pro__sim_current_thread ? pro__sim_current_thread->process : pro__sim_ending_process;
}

/* An os_thread is opaque, and at least as large as this. */
typedef union thread_handle {
    os_thread handle;
    thread *thread;
} thread_handle;

static thread *thread_of(os_thread handle) {
    return (thread_handle){.handle = handle}.thread;
}

static int start_thread(os_thread *handle, const char *name, void *(*run)(void *), void *arg) {
    thread *started =
        pro__sim_current_thread ? pro__sim_thread_create(calling_process(), name) : NULL;
    if (!started)
        return -EAGAIN;
    started->run = run;
    started->arg = arg;
    *handle = (thread_handle){.thread = started}.handle;
    return 0;
}

static void join_thread(os_thread handle) {
    thread *joined = thread_of(handle);
    if (!pro__sim_current_thread)
        return;
    joined->joiner = pro__sim_current_thread;
    while (!joined->has_ended)
        pro__sim_thread_wait(PRO_FOREVER, "waits for another thread to end");
    pro__sim_thread_free(joined);
}

static void detach_thread(os_thread handle) {
    thread *detached = thread_of(handle);
    detached->is_detached = true;
    if (detached->has_ended)
        pro__sim_thread_free(detached);
}

static void yield(void) {
    if (pro__sim_current_thread)
        pro__sim_thread_sleep(draw_time(&pro__sim_current_host()->random, 10 * PRO_MICROSECOND),
                              "is ready to run");
}

/* Rarely, so that a job which looks very often takes little time. */
static void poll_flag(void) {
    if (pro__sim_current_thread && one_in(&pro__sim_current_host()->random, 64))
        yield();
}

static uint64_t thread_id(void) {
    return pro__sim_current_thread ? pro__sim_current_thread->id : UINT64_MAX;
}

/* Threads meet at their locks, so this is where another may get in first. */
static void lock(void) {
    thread *self = pro__sim_current_thread;
    if (!self)
        return;
    if (!self->locks && self->process->threads_started > 1 &&
        one_in(&self->process->host->random, 8))
        yield();
    self->locks++;
}

static void unlock(void) {
    if (pro__sim_current_thread)
        pro__sim_current_thread->locks--;
}

static void wait_for_condition(const os_condition *condition) {
    thread *self = pro__sim_current_thread;
    if (!self)
        abort(); /* an exit function has waited, and nothing could ever wake it */
    self->condition = condition;
    list_append(&self->process->condition_waiters, &self->condition_link);
    while (self->condition)
        pro__sim_thread_wait(PRO_FOREVER, "waits for another thread");
}

static void wake_waiters(const os_condition *condition, bool all) {
    process *owner = calling_process();
    LIST_FOR_EACH (link, &owner->condition_waiters) {
        thread *waiter = CONTAINER_OF(link, thread, condition_link);
        if (waiter->condition != condition)
            continue;
        waiter->condition = NULL;
        list_remove(&owner->condition_waiters, link);
        pro__sim_thread_wake(waiter);
        if (!all)
            return;
    }
}

static int open_waker(os_waker *waker) {
    return pro__sim_waker_open(calling_process(), waker);
}

static void close_waker(const os_waker *waker) {
    pro__sim_descriptor_close(calling_process(), waker->fd);
}

static void signal_waker(const os_waker *waker) {
    pro__sim_waker_set(calling_process(), waker, true);
}

static void drain_waker(const os_waker *waker) {
    pro__sim_waker_set(calling_process(), waker, false);
}

/* The fibers of a killed host never return, and their frames would stay poisoned. */
static void release_mapping(void *memory, size_t size) {
    pro__sim_unpoison(memory, size);
    munmap(memory, size);
}

static void own_mapping(void *memory, size_t size) {
    pro__sim_resources_add(&calling_process()->mappings, (resource){memory, size, release_mapping});
}

static void own(void *state, os_release_fn *release) {
    process *owner = calling_process();
    pro__sim_resources_add(&owner->states, (resource){state, owner->states_made++, release});
}

static void disown(void *address) {
    process *owner = calling_process();
    if (!pro__sim_resources_remove(&owner->states, address))
        pro__sim_resources_remove(&owner->mappings, address);
}

const os_substitute pro__sim_substitute = {.thread_start = start_thread,
                                           .thread_join = join_thread,
                                           .thread_detach = detach_thread,
                                           .thread_yield = yield,
                                           .thread_id = thread_id,
                                           .lock = lock,
                                           .unlock = unlock,
                                           .condition_wait = wait_for_condition,
                                           .condition_wake = wake_waiters,
                                           .waker_open = open_waker,
                                           .waker_close = close_waker,
                                           .waker_signal = signal_waker,
                                           .waker_drain = drain_waker,
                                           .poll = poll_flag,
                                           .own_mapping = own_mapping,
                                           .own = own,
                                           .disown = disown};
