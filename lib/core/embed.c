/* Letting another loop sleep in this one's place.
 *
 * A run ends by deciding whether the host may sleep. If so, the first thing to give the loop work
 * signals the inbox's waker, which every backend watches; if not, the run signals it itself. */
#include "core/call.h"
#include "core/inbox.h"
#include "core/turn.h"

#include <limits.h>

static pro_loop *loop_of(const backend *chosen) {
    return CONTAINER_OF(chosen->config.options, pro_loop, options);
}

static int64_t start_and_wake(backend *chosen, backend_call *call) {
    loop_wake_host(loop_of(chosen));
    return loop_of(chosen)->plain_methods.start(chosen, call);
}

static bool cancel_and_wake(backend *chosen, backend_call *call) {
    loop_wake_host(loop_of(chosen));
    return loop_of(chosen)->plain_methods.cancel(chosen, call);
}

/* A call or a cancel needs the host if it has yet to be sent, or changes what the host watches.
 * Hooking the methods keeps that test off the path of loops that are not embedded. */
void pro__embed_open(pro_loop *loop) {
    backend *chosen = loop->backend;
    if (!chosen->hosting->watches && !chosen->hosting->has_unsent)
        return;
    loop->plain_methods = chosen->methods;
    chosen->methods.start = start_and_wake;
    chosen->methods.cancel = cancel_and_wake;
}

bool pro__embed_has_unsent(const pro_loop *loop) {
    backend *chosen = loop->backend;
    return chosen->hosting->has_unsent && chosen->hosting->has_unsent(chosen);
}

static bool needs_a_run(const pro_loop *loop) {
    return turn_has_work(loop) || pro__embed_has_unsent(loop);
}

int pro__embed_return_to_host(pro_loop *loop) {
    backend *chosen = loop->backend;
    int error = 0;
    while (!error && chosen->hosting->needs_submit_before_sleep &&
           chosen->hosting->needs_submit_before_sleep(chosen))
        error = chosen->methods.wait(chosen, 0);
    if (!pro__embed_has_unsent(loop)) /* or else the next run does it */
        pro__calls_track_new(loop);
    if (needs_a_run(loop) || !pro__inbox_may_sleep(loop->inbox))
        pro__loop_wake_host(loop);
    else
        loop->host_asleep = true;
    return pro_error_from_native(-error);
}

/* A ring tells nothing until its thread has enabled it and had it watch the waker. */
static int prepare_for_host(pro_loop *loop) {
    if (!loop || !loop->options.embedded)
        return PRO_EINVAL;
    bool had_owner = loop->owner;
    int error = pro__loop_bind_thread(loop);
    if (error || had_owner)
        return error == PRO_ENESTED ? 0 : error;
    return pro__embed_return_to_host(loop);
}

static size_t list_watches(backend *chosen, pro_watch *watches, size_t capacity) {
    if (chosen->hosting->watches)
        return chosen->hosting->watches(chosen, watches, capacity);
    if (capacity)
        *watches = (pro_watch){chosen->host_fd, PRO_READABLE};
    return 1;
}

int pro_loop_watches(pro_loop *loop, pro_watch *watches, size_t capacity, size_t *count) {
    if (!count)
        return PRO_EINVAL;
    int error = capacity && !watches ? PRO_EINVAL : prepare_for_host(loop);
    *count = error ? 0 : list_watches(loop->backend, watches, capacity);
    return error;
}

int pro_loop_fd(pro_loop *loop, pro_fd *fd) {
    pro_watch only = {.fd = -1};
    size_t count;
    int error = fd ? pro_loop_watches(loop, &only, 1, &count) : PRO_EINVAL;
    if (!error && loop->backend->hosting->watches)
        error = PRO_ENOTSUP;
    if (fd)
        *fd = error ? -1 : only.fd;
    return error;
}

pro_time pro_loop_timeout(const pro_loop *loop) {
    if (!loop || loop->state == PRO_LOOP_CLOSED)
        return PRO_FOREVER;
    if (!loop->host_asleep || needs_a_run(loop) || pro__inbox_has_messages(loop->inbox))
        return 0;
    return pro__turn_time_to_wait(loop, PRO_FOREVER);
}

int pro_loop_timeout_ms(const pro_loop *loop) {
    pro_time timeout = pro_loop_timeout(loop);
    if (timeout == PRO_FOREVER)
        return -1;
    pro_time rounded_up = timeout / PRO_MILLISECOND + (timeout % PRO_MILLISECOND != 0);
    return rounded_up < INT_MAX ? (int)rounded_up : INT_MAX;
}
