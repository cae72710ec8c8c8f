/* A relay is two pumps, each of which receives, sends, and at the end half-closes. */
#include <proactor/extend.h>
#include <proactor/handle.h>
#include <proactor/io.h>
#include <proactor/relay.h>
#include <proactor/socket.h>

enum {
    ARG_SECOND,
    ARG_TOTALS,
    ARG_PUMP_COUNT
};

typedef struct relay relay;

typedef struct pump {
    pro_op op;
    relay *relay;
    pro_handle *from;
    pro_handle *to;
    uint64_t *written;
    size_t carrying;
} pump;

/* The children are background ops, so that the relay alone decides whether the loop runs on. */
struct relay {
    pro_op *op;
    pro_loop *loop;
    pro_relay_totals *totals;
    pro_result failure; /* the first */
    bool started;
    bool stopped;
    unsigned pumps_running;
    /* The request names the first handle. This op names the second, to hear of its close. */
    pro_op watch;
    pump pumps[2];
    pro_relay_totals unwanted_totals;
};

static pro_handler received;

static void submit(pump *self, pro_request request, pro_handler *handler) {
    pro_submit(self->relay->loop, &self->op, pro_background(request), handler, self);
}

static void note_failure(relay *self, pro_result result) {
    if (!self->failure.error)
        self->failure = (pro_result){.error = result.error, .native = result.native};
}

static void stop(relay *self, pro_result cause) {
    note_failure(self, cause);
    self->stopped = true;
    pro_cancel(&self->pumps[0].op);
    pro_cancel(&self->pumps[1].op);
}

static void finish(relay *self) {
    pro_result result = self->failure;
    result.bytes = self->totals->to_first + self->totals->to_second;
    pro_op_finish(self->op, result);
}

static void end_pump(pump *self) {
    relay *owner = self->relay;
    if (--owner->pumps_running)
        return;
    if (pro_in_flight(&owner->watch))
        pro_cancel(&owner->watch);
    else
        finish(owner);
}

/* A peer that has gone may have answered first, as a server does that refuses an upload. */
static void end_pump_after_write(pump *self, pro_result result) {
    if (result.error == PRO_EPIPE || result.error == PRO_ECONNRESET || result.error == PRO_ENOTCONN)
        note_failure(self->relay, result);
    else if (result.error)
        stop(self->relay, result);
    end_pump(self);
}

static void half_closed(pro_op *op, pro_result result, void *self) {
    (void)op;
    if (result.error == PRO_ENOTSOCK || result.error == PRO_ENOTSUP)
        result.error = 0;
    end_pump_after_write(self, result);
}

static void sent(pro_op *op, pro_result result, void *arg) {
    (void)op;
    pump *self = arg;
    *self->written += result.bytes;
    self->relay->totals->dropped += self->carrying - result.bytes;
    if (result.error || self->relay->stopped)
        end_pump_after_write(self, result);
    else
        submit(self, pro_recv(self->from), received);
}

static void received(pro_op *op, pro_result result, void *arg) {
    (void)op;
    pump *self = arg;
    relay *owner = self->relay;
    if (!result.error && !owner->stopped) {
        self->carrying = (size_t)result.bytes;
        submit(self, pro_send(self->to, result.buffer), sent);
    } else if (result.error == PRO_EOF && !owner->failure.error) {
        submit(self, pro_shutdown(self->to), half_closed);
    } else {
        owner->totals->dropped += result.bytes;
        pro_result_release(&result);
        if (result.error && result.error != PRO_EOF)
            stop(owner, result);
        end_pump(self);
    }
}

/* Once stopped, a pump submits nothing more, so none can name a handle that has gone. */
static void watch_ended(pro_op *op, pro_result result, void *arg) {
    (void)op;
    relay *self = arg;
    if (self->pumps_running)
        stop(self, result);
    else
        finish(self);
}

static bool is_stream(const pro_handle *handle) {
    pro_handle_type type = pro_handle_type_of(handle);
    return type != PRO_HANDLE_DATAGRAM_SOCKET && type != PRO_HANDLE_LISTENER;
}

static int prepare_relay(pro_op *op) {
    const pro_request *request = pro_op_request(op);
    pro_handle *first = request->handle;
    pro_handle *second = request->args[ARG_SECOND].pointer;
    pro_relay_totals *totals = request->args[ARG_TOTALS].pointer;
    relay *self = pro_op_state(op);
    self->op = op;
    self->loop = pro_op_loop(op);
    self->totals = totals ? totals : &self->unwanted_totals;
    *self->totals = (pro_relay_totals){0};
    self->pumps_running = (unsigned)request->args[ARG_PUMP_COUNT].number;
    if (pro_handle_loop(second) != self->loop || !is_stream(first) || !is_stream(second) ||
        (first == second && self->pumps_running == 2))
        return PRO_EINVAL;
    self->pumps[0] =
        (pump){.relay = self, .from = first, .to = second, .written = &self->totals->to_second};
    self->pumps[1] =
        (pump){.relay = self, .from = second, .to = first, .written = &self->totals->to_first};
    pro_handle_retain(second); /* a held op may outlast the caller's reference */
    return 0;
}

/* From here on the watch keeps the second handle's memory, so its last release can close it. */
static void start_relay(pro_op *op) {
    relay *self = pro_op_state(op);
    pro_request watch = pro_background(pro_never());
    watch.handle = self->pumps[0].to;
    pro_submit(self->loop, &self->watch, watch, watch_ended, self);
    for (unsigned i = 0; i < self->pumps_running; i++)
        submit(&self->pumps[i], pro_recv(self->pumps[i].from), received);
    self->started = true;
    pro_handle_release(watch.handle);
}

static void cancel_relay(pro_op *op) {
    stop(pro_op_state(op), (pro_result){.error = pro_op_cancelled(op)});
}

static void dispose_relay(pro_op *op) {
    relay *self = pro_op_state(op);
    if (!self->started)
        pro_handle_release(self->pumps[0].to);
}

static pro_request between(pro_handle *first, pro_handle *second, pro_relay_totals *totals,
                           int pump_count) {
    static const pro_class kind = {.name = "relay",
                                   .state_size = sizeof(relay),
                                   .flags = PRO_CLASS_HANDLE,
                                   .prepare = prepare_relay,
                                   .start = start_relay,
                                   .cancel = cancel_relay,
                                   .dispose = dispose_relay};
    return (pro_request){
        .kind = &kind,
        .handle = first,
        .args = {{.pointer = second}, {.pointer = totals}, {.number = pump_count}}};
}

pro_request pro_relay(pro_handle *first, pro_handle *second, pro_relay_totals *totals) {
    return between(first, second, totals, 2);
}

pro_request pro_forward(pro_handle *from, pro_handle *to) {
    return between(from, to, NULL, 1);
}
