/* A handle's idle timeout. Progress only notes the time; the timer catches up when it fires. */
#include "core/op.h"

typedef struct idle_timer {
    wheel_timer timer;
    pro_handle *handle;
    pro_time timeout;
    pro_time due;
} idle_timer;

static void idle_timer_fired(wheel_timer *timer) {
    idle_timer *idle = CONTAINER_OF(timer, idle_timer, timer);
    pro_handle *handle = idle->handle;
    if (idle->due > timer->due) {
        pro__wheel_arm(&handle->loop->timers, timer, idle->due);
        return;
    }
    /* Ops that are submitted while these drain get a full timeout of their own. */
    if (handle_has_ops(handle))
        pro__idle_restart(handle);
    for (int queue = 0; queue < QUEUE_NONE; queue++)
        pro__ops_cancel(&handle->queues[queue], PRO_ETIMEDOUT);
}

void pro__idle_restart(pro_handle *handle) {
    idle_timer *idle = handle->idle;
    idle->due = time_after(backend_now(), idle->timeout);
    if (!wheel_is_armed(&idle->timer)) {
        pro__wheel_arm(&handle->loop->timers, &idle->timer, idle->due);
        loop_wake_host(handle->loop);
    }
}

pro_time pro__idle_timeout(const pro_handle *handle) {
    return handle->idle ? handle->idle->timeout : 0;
}

void pro__idle_remove(pro_handle *handle) {
    if (!handle->idle)
        return;
    pro__wheel_disarm(&handle->loop->timers, &handle->idle->timer);
    pro_loop_free(handle->loop, handle->idle, sizeof *handle->idle);
    handle->idle = NULL;
}

void pro__idle_move(pro_handle *from, pro_handle *to) {
    to->idle = from->idle;
    from->idle = NULL;
    if (to->idle)
        to->idle->handle = to;
}

int pro_handle_set_idle_timeout(pro_handle *handle, pro_time timeout) {
    int error = timeout < 0 ? PRO_EINVAL : handle_check_open(handle);
    if (error)
        return error;
    pro__idle_remove(handle);
    if (!timeout)
        return 0;
    handle->idle = pro_loop_allocate(handle->loop, sizeof *handle->idle);
    if (!handle->idle)
        return PRO_ENOMEM;
    *handle->idle =
        (idle_timer){.timer.fire = idle_timer_fired, .handle = handle, .timeout = timeout};
    if (handle_has_ops(handle))
        pro__idle_restart(handle);
    return 0;
}
