/* Accepting connections, one for each result that is wanted. The listener keeps each until it is
 * delivered. */
#include "requests/stream/stream.h"

#include <proactor/socket.h>

enum {
    ARG_BACKOFF
};

#define BACKOFF_FIRST (5 * PRO_MILLISECOND)
#define BACKOFF_MAX (100 * PRO_MILLISECOND)

static int check_listener(pro_op *prepared) {
    const pro_handle *listener = op_of(prepared)->request.handle;
    if (handle_type(listener) == PRO_HANDLE_LISTENER)
        return 0;
    return os_is_socket(&listener->io.descriptor) ? PRO_EINVAL : PRO_ENOTSOCK;
}

static bool take_connection(pro_op *accepting, pro_result *result) {
    pro_handle *listener = op_of(accepting)->request.handle;
    pro_handle *connection = listener->kept.accepted;
    if (!connection)
        return false;
    listener->kept.accepted = NULL;
    result->type = PRO_VALUE_HANDLE;
    result->handle = connection;
    return true;
}

static bool deliver_kept(op *self) {
    if (!self->request.handle->kept.accepted)
        return pro__take_kept_end(self);
    if (op_repeats(self))
        pro_op_offer(op_public(self));
    else if (take_connection(op_public(self), &self->result))
        pro__op_end(self, 0);
    return true;
}

static void accept_next(op *self) {
    if (self->paused || deliver_kept(self) || self->calling || self->alarm != PRO_FOREVER)
        return;
    call_describe(self, CALL_ACCEPT);
    pro__call_issue(self);
}

static void start_accept(pro_op *started) {
    accept_next(op_of(started));
}

static int64_t keep_connection(op *self, pro_fd fd) {
    pro_handle *listener = self->request.handle;
    os_descriptor descriptor = {.fd = fd};
    int64_t outcome = BACKEND_CALL(self->loop->backend, CALL_ACCEPTED,
                                   .descriptor = &listener->io.descriptor, .data = &descriptor);
    if (outcome)
        return outcome;
    if (pro__handle_own(self->loop, &descriptor, &listener->kept.accepted))
        return -ENOMEM;
    handle_note_kept_input(listener);
    self->request.args[ARG_BACKOFF].number = 0;
    return 0;
}

/* Without descriptors, an accept fails at once whether or not a client waits. */
static void back_off(op *self) {
    pro_time *backoff = &self->request.args[ARG_BACKOFF].number;
    *backoff = *backoff ? *backoff * 2 : BACKOFF_FIRST;
    *backoff = *backoff < BACKOFF_MAX ? *backoff : BACKOFF_MAX;
    pro__op_set_alarm(self, backend_now() + *backoff);
}

static bool is_shortage(int64_t outcome) {
    return outcome == -EMFILE || outcome == -ENFILE || outcome == -ENOBUFS || outcome == -ENOMEM;
}

/* accept(2) passes on errors that belong to the new connection, not to the listener. */
static bool is_clients_fault(int64_t outcome) {
    return outcome == -ECONNABORTED || outcome == -EPROTO || outcome == -ENETDOWN ||
           outcome == -ENETUNREACH || outcome == -EHOSTUNREACH || outcome == -EHOSTDOWN ||
           outcome == -ENOPROTOOPT;
}

static bool accept_step(op *self, int64_t outcome) {
    if (outcome >= 0)
        outcome = keep_connection(self, (pro_fd)outcome);
    if (self->cancel_reason) {
        if (op_repeats(self) || !deliver_kept(self))
            pro__op_end(self, PRO_ECANCELED);
    } else if (outcome == -ENOMEM && !op_repeats(self)) {
        pro__op_end_native(self, outcome); /* the client that it waited for may be gone */
    } else if (is_clients_fault(outcome)) {
        return true;
    } else {
        if (is_shortage(outcome))
            back_off(self);
        else if (outcome != -ECANCELED)
            self->request.handle->kept_error = (uint16_t)-outcome;
        accept_next(self);
    }
    return false;
}

/* Clients that cannot be served yet should wait in the kernel's backlog, which has a bound. */
static void pause_accept(pro_op *paused) {
    pro__call_stop(op_of(paused));
}

pro_request pro_accept(pro_handle *listener) {
    static const core_class kind = {.request = {.name = "accept",
                                                .flags = PRO_CLASS_READS,
                                                .prepare = check_listener,
                                                .start = start_accept,
                                                .cancel = pro__call_cancel},
                                    .step = accept_step,
                                    .alarm = accept_next};
    return (pro_request){.kind = &kind.request, .handle = listener};
}

pro_request pro_accept_each(pro_handle *listener) {
    static const core_class kind = {.request = {.name = "accept_each",
                                                .flags = PRO_CLASS_READS,
                                                .prepare = check_listener,
                                                .start = start_accept,
                                                .cancel = pro__call_cancel,
                                                .take = take_connection,
                                                .pause = pause_accept},
                                    .step = accept_step,
                                    .alarm = accept_next};
    return (pro_request){.kind = &kind.request, .handle = listener};
}
