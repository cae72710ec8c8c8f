#include "guest.h"

static void run(guest *self);

static void on_timer(uv_timer_t *timer) {
    run(timer->data);
}

static void on_readable(uv_poll_t *readable, int status, int events) {
    (void)events;
    guest *self = readable->data;
    if (status < 0) {
        self->error = PRO_EIO;
        guest_stop(self);
    } else {
        run(self);
    }
}

/* Whatever brings the timeout forward makes the descriptor readable, and so leads here. */
static void follow_timeout(guest *self) {
    int timeout = pro_loop_timeout_ms(self->loop);
    /* With 0 the descriptor is readable, or a timer is due. libuv would repeat a timer of 0 without
     * polling in between, and starve its own sockets. */
    if (timeout < 0)
        uv_timer_stop(&self->timer);
    else
        uv_timer_start(&self->timer, on_timer, timeout ? (uint64_t)timeout : 1, 0);
}

static void run(guest *self) {
    self->error = pro_loop_run_ready(self->loop);
    if (self->error) {
        guest_stop(self);
    } else if (!uv_is_closing((uv_handle_t *)&self->timer)) {
        uv_update_time(self->timer.loop);
        follow_timeout(self);
    }
}

const char *guest_start(guest *self, uv_loop_t *host, pro_loop *loop) {
    *self = (guest){.loop = loop};
    pro_fd fd;
    int error = pro_loop_fd(loop, &fd);
    if (error == PRO_ENOTSUP)
        return "the poll backend has no descriptor for libuv to watch; use uring or epoll";
    if (error)
        return pro_strerror(error);
    error = uv_poll_init(host, &self->readable, (int)fd);
    if (error)
        return uv_strerror(error);
    uv_timer_init(host, &self->timer);
    self->readable.data = self->timer.data = self;
    error = uv_poll_start(&self->readable, UV_READABLE, on_readable);
    if (error) {
        guest_stop(self);
        return uv_strerror(error);
    }
    follow_timeout(self);
    return NULL;
}

void guest_stop(guest *self) {
    if (uv_is_closing((uv_handle_t *)&self->timer))
        return;
    uv_close((uv_handle_t *)&self->readable, NULL);
    uv_close((uv_handle_t *)&self->timer, NULL);
}
