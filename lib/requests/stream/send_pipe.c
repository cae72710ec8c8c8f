#include "requests/stream/send_pipe.h"

#include <proactor/extend.h>

#define CHECK_PERIOD (100 * PRO_MILLISECOND)

typedef struct loop_pipe {
    os_send_pipe pipe;
    pro_loop *loop;
    wheel_timer check;
} loop_pipe;

static void close_pipe(pro_loop *loop, void *state) {
    loop_pipe *self = state;
    if (wheel_is_armed(&self->check))
        pro__wheel_disarm(&loop->timers, &self->check);
    if (self->pipe.is_open) {
        backend_close(loop->backend, &self->pipe.ends[0]);
        backend_close(loop->backend, &self->pipe.ends[1]);
    }
    self->pipe = (os_send_pipe){0};
}

static void close_if_unused(wheel_timer *check) {
    loop_pipe *self = CONTAINER_OF(check, loop_pipe, check);
    if (!self->pipe.was_used)
        close_pipe(self->loop, self);
    self->pipe.was_used = false;
    pro__send_pipe_watch(&self->pipe);
}

os_send_pipe *pro__send_pipe_of(pro_loop *loop) {
    static const pro_extension extension = {.size = sizeof(loop_pipe), .closing = close_pipe};
    loop_pipe *self = pro_loop_extension(loop, &extension);
    if (!self)
        return NULL;
    self->loop = loop;
    self->check.fire = close_if_unused;
    return &self->pipe;
}

void pro__send_pipe_watch(os_send_pipe *pipe) {
    loop_pipe *self = CONTAINER_OF(pipe, loop_pipe, pipe);
    if (!pipe->is_open || wheel_is_armed(&self->check))
        return;
    pro__wheel_arm(&self->loop->timers, &self->check, backend_now() + CHECK_PERIOD);
    loop_wake_host(self->loop);
}
