/* libcurl says which sockets to watch and when to call back, and does the I/O itself. */
#include "driver.h"

#include <stdlib.h>

typedef struct watched_socket {
    pro_op op;
    driver *driver;
    pro_handle *handle;
    curl_socket_t fd;
    bool removed;
} watched_socket;

static void fail(driver *self, const char *why) {
    if (!self->failure)
        self->failure = why;
    pro_loop_stop(self->loop);
}

static void socket_action(driver *self, curl_socket_t fd, int events) {
    int count;
    CURLMcode code = curl_multi_socket_action(self->multi, fd, events, &count);
    if (code != CURLM_OK)
        fail(self, curl_multi_strerror(code));
    for (CURLMsg *message; (message = curl_multi_info_read(self->multi, &count));) {
        CURLMsg done = *message; /* removing the transfer frees it */
        if (done.msg != CURLMSG_DONE)
            continue;
        curl_multi_remove_handle(self->multi, done.easy_handle);
        self->on_done(done.easy_handle, done.data.result);
    }
}

/* Sockets */

static void on_ready(pro_op *op, pro_result result, void *arg) {
    (void)op;
    watched_socket *socket = arg;
    if (result.more) {
        socket_action(socket->driver, socket->fd,
                      (result.number & PRO_READABLE ? CURL_CSELECT_IN : 0) |
                          (result.number & PRO_WRITABLE ? CURL_CSELECT_OUT : 0) |
                          (result.number & PRO_FAULT ? CURL_CSELECT_ERR : 0));
    } else if (socket->removed) {
        free(socket);
    } else {
        fail(socket->driver, pro_strerror(result.error));
    }
}

static int watch(driver *self, curl_socket_t fd, unsigned interest) {
    watched_socket *socket = calloc(1, sizeof *socket);
    int error = socket ? pro_adopt(self->loop, fd, 0, &socket->handle) : PRO_ENOMEM;
    if (error) {
        free(socket);
        return error;
    }
    socket->driver = self;
    socket->fd = fd;
    curl_multi_assign(self->multi, fd, socket);
    return pro_submit(self->loop, &socket->op, pro_ready_each(socket->handle, interest), on_ready,
                      socket);
}

/* libcurl may close the socket as soon as this returns, and open another with its number. */
static int unwatch(watched_socket *socket) {
    int error = pro_handle_detach(socket->handle);
    pro_handle_release(socket->handle);
    socket->removed = true;
    if (!pro_in_flight(&socket->op))
        free(socket);
    return error;
}

static int on_socket_change(CURL *transfer, curl_socket_t fd, int what, void *arg, void *assigned) {
    (void)transfer;
    watched_socket *socket = assigned;
    unsigned interest =
        (what & CURL_POLL_IN ? PRO_READABLE : 0) | (what & CURL_POLL_OUT ? PRO_WRITABLE : 0);
    int error;
    if (what == CURL_POLL_REMOVE)
        error = socket ? unwatch(socket) : 0;
    else
        error = socket ? pro_set_interest(&socket->op, interest) : watch(arg, fd, interest);
    if (error)
        fail(arg, pro_strerror(error));
    return error ? -1 : 0;
}

/* The timer. When libcurl changes the timeout, the sleep is cancelled and its handler starts a new
 * one. */

static pro_handler on_timer;

static void start_timer(driver *self) {
    if (self->due != PRO_FOREVER && !pro_in_flight(&self->timer))
        pro_submit(self->loop, &self->timer, pro_sleep_until(self->due), on_timer, self);
}

static void on_timer(pro_op *op, pro_result result, void *arg) {
    (void)op;
    driver *self = arg;
    if (result.error && result.error != PRO_ECANCELED)
        return;
    if (self->due <= pro_now()) {
        self->due = PRO_FOREVER;
        socket_action(self, CURL_SOCKET_TIMEOUT, 0);
    }
    start_timer(self);
}

static int on_timer_change(CURLM *multi, long milliseconds, void *arg) {
    (void)multi;
    driver *self = arg;
    self->due = milliseconds < 0 ? PRO_FOREVER : pro_now() + milliseconds * PRO_MILLISECOND;
    pro_cancel(&self->timer);
    start_timer(self);
    return 0;
}

bool driver_open(driver *self, pro_loop *loop, transfer_done_fn *on_done) {
    *self = (driver){curl_multi_init(), loop, on_done, .due = PRO_FOREVER};
    return self->multi &&
           !curl_multi_setopt(self->multi, CURLMOPT_SOCKETFUNCTION, on_socket_change) &&
           !curl_multi_setopt(self->multi, CURLMOPT_SOCKETDATA, self) &&
           !curl_multi_setopt(self->multi, CURLMOPT_TIMERFUNCTION, on_timer_change) &&
           !curl_multi_setopt(self->multi, CURLMOPT_TIMERDATA, self);
}

void driver_close(driver *self) {
    curl_multi_cleanup(self->multi);
    self->multi = NULL;
    on_timer_change(NULL, -1, self);
}
