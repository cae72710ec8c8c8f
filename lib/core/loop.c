/* A loop's owner, memory and end. setup/ creates it, and dispatch.c and turn.c run it. */
#include "core/context.h"
#include "core/inbox.h"
#include "os/substitute.h"

int pro__loop_check_runnable(const pro_loop *loop) {
    if (!loop)
        return PRO_EINVAL;
    if (loop_has_forked(loop))
        return PRO_EFORKED;
    if (loop->owner && loop->owner != pro__os_thread_id())
        return PRO_ETHREAD;
    if (loop->state == PRO_LOOP_CLOSED)
        return PRO_ECLOSED;
    if (os_is_simulated() && loop->backend->loopless != pro__current_backend)
        return PRO_ENOTSUP; /* a real loop, or another host's */
    return loop->running ? PRO_ENESTED : 0;
}

int pro__loop_bind_thread(pro_loop *loop) {
    int error = pro__loop_check_runnable(loop);
    if (error || loop->owner)
        return error;
    error = loop->backend->methods.bind(loop->backend);
    if (!error)
        loop->owner = pro__os_thread_id();
    return pro_error_from_native(-error);
}

void pro__loop_wake_host(pro_loop *loop) {
    loop->host_asleep = false;
    if (!loop_has_forked(loop))
        pro__os_waker_signal(pro__inbox_waker(loop->inbox));
}

void pro__loop_tear_down(pro_loop *loop) {
    loop->state = PRO_LOOP_CLOSED;
    loop_clear_context(loop);
    loop->hooks->stop(loop);
    if (loop->backend)
        loop->backend->methods.destroy(loop->backend);
    loop->backend = NULL;
    pro_inbox_release(loop->inbox);
    loop->inbox = NULL;
    pro_loop_release(loop);
}

void pro_loop_retain(pro_loop *loop) {
    loop->references++;
}

void pro_loop_release(pro_loop *loop) {
    if (!loop || --loop->references)
        return;
    pro__extensions_destroy(loop);
    pro__context_free_spare(loop);
    pro__memory_flush(&loop->memory);
    pro__os_fork_guard_close(&loop->fork_guard);
    loop->hooks->free(loop);
}

void pro_defer(pro_loop *loop, pro_task *task) {
    loop_make_ready(loop, task);
}

pro_loop_state pro_loop_state_of(const pro_loop *loop) {
    return loop->state;
}

void *pro_loop_allocate(pro_loop *loop, size_t size) {
    return pro__memory_take(&loop->memory, size);
}

void pro_loop_free(pro_loop *loop, void *memory, size_t size) {
    pro__memory_give(&loop->memory, memory, size);
}

const pro_allocator *pro_loop_allocator(const pro_loop *loop) {
    return loop ? &loop->memory.allocator : pro__allocator_default();
}

pro_inbox *pro_loop_inbox(pro_loop *loop) {
    return loop ? pro_inbox_retain(loop->inbox) : NULL;
}
