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

/* Sets libuv's timer to the inner loop's timeout. Anything that shortens the timeout also makes the
 * descriptor readable, so this runs again. */
static void update_timer(guest *self) {
    int timeout = pro_loop_timeout_ms(self->loop);
    /* A timeout of 0 becomes 1 ms, because libuv would repeat a 0 ms timer without polling and
     * starve its own sockets. Ready I/O is not delayed, since it makes the descriptor readable. */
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
        update_timer(self);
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
    update_timer(self);
    return NULL;
}

void guest_stop(guest *self) {
    if (uv_is_closing((uv_handle_t *)&self->timer))
        return;
    uv_close((uv_handle_t *)&self->readable, NULL);
    uv_close((uv_handle_t *)&self->timer, NULL);
}
