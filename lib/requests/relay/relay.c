/* A relay is two directions, each of which reads, writes, and at the end half-closes.
 *
 * A direction's write may be waiting for the opposite direction to make progress, so no direction
 * ever waits for the buffer pool. When that runs low, it uses a small chunk of its own. */
#include "requests/relay/splice.h"
#include "requests/stream/receive.h"

#include <proactor/extend.h>
#include <proactor/handle.h>
#include <proactor/io.h>
#include <proactor/ready.h>
#include <proactor/relay.h>
#include <proactor/socket.h>

#include <errno.h>

enum {
    ARG_SECOND,
    ARG_TOTALS,
    ARG_DIRECTION_COUNT
};

enum {
    CHUNK_SIZE = 4096,
    /* Splicing takes more system calls than copying, and pays only for large reads. It begins after
     * one of the first size, and ends after several in a row below the second. */
    SPLICE_START_SIZE = 64 << 10,
    SPLICE_KEEP_SIZE = 32 << 10,
    SPLICE_CREDIT = 4
};

typedef struct relay relay;

typedef struct direction {
    pro_op op;
    relay *relay;
    pro_handle *from;
    pro_handle *to;
    uint64_t *written;
    size_t size_in_flight;
    char *chunk;            /* its own, while it is in use */
    unsigned splice_credit; /* how many more small reads it will splice */
    bool seen_readable;     /* since its last splice */
} direction;

/* The children are background ops, so that the relay alone decides whether the loop runs on. */
struct relay {
    pro_op *op;
    pro_loop *loop;
    pro_relay_totals *totals;
    pro_result failure; /* the first */
    bool started;
    bool stopped;
    bool has_spliced;
    unsigned directions_running;
    /* The request names the first handle. This op names the second, to hear of its close. */
    pro_op close_notice;
    direction directions[2];
    pro_relay_totals unwanted_totals;
};

static pro_handler received;
static pro_handler spliced;

static void submit(direction *self, pro_request request, pro_handler *handler) {
    pro_submit(self->relay->loop, &self->op, pro_background(request), handler, self);
}

static void note_failure(relay *self, pro_result result) {
    if (!self->failure.error)
        self->failure = (pro_result){.error = result.error, .native = result.native};
}

static void stop(relay *self, pro_result cause) {
    note_failure(self, cause);
    self->stopped = true;
    pro_cancel(&self->directions[0].op);
    pro_cancel(&self->directions[1].op);
}

static void finish(relay *self) {
    pro_result result = self->failure;
    if (self->has_spliced)
        pro__splice_close_pipes(self->loop);
    result.bytes = self->totals->to_first + self->totals->to_second;
    pro_op_finish(self->op, result);
}

static void free_chunk(direction *self) {
    pro_loop_free(self->relay->loop, self->chunk, CHUNK_SIZE);
    self->chunk = NULL;
}

static void end_direction(direction *self) {
    relay *owner = self->relay;
    free_chunk(self);
    if (--owner->directions_running)
        return;
    if (pro_in_flight(&owner->close_notice))
        pro_cancel(&owner->close_notice);
    else
        finish(owner);
}

/* A peer that has gone may have answered first, as a server does that refuses an upload. */
static void end_direction_after_write(direction *self, pro_result result) {
    if (result.error == PRO_EPIPE || result.error == PRO_ECONNRESET || result.error == PRO_ENOTCONN)
        note_failure(self->relay, result);
    else if (result.error)
        stop(self->relay, result);
    end_direction(self);
}

static void half_closed(pro_op *op, pro_result result, void *self) {
    (void)op;
    if (result.error == PRO_ENOTSOCK || result.error == PRO_ENOTSUP)
        result.error = 0;
    end_direction_after_write(self, result);
}

static void read_next(direction *self) {
    relay *owner = self->relay;
    owner->has_spliced |= self->splice_credit != 0;
    if (self->splice_credit)
        submit(self, pro__splice(self->from, self->to, &owner->totals->dropped), spliced);
    else
        submit(self, pro__recv_if_plenty(self->from), received);
}

static void go_on_after_write(direction *self, pro_result result) {
    *self->written += result.bytes;
    if (result.error || self->relay->stopped)
        end_direction_after_write(self, result);
    else
        read_next(self);
}

/* Copying */

static void sent(pro_op *op, pro_result result, void *arg) {
    (void)op;
    direction *self = arg;
    self->relay->totals->dropped += self->size_in_flight - result.bytes;
    free_chunk(self);
    go_on_after_write(self, result);
}

static bool read_into_chunk(direction *self) {
    self->chunk = pro_loop_allocate(self->relay->loop, CHUNK_SIZE);
    if (self->chunk)
        submit(self, pro_read(self->from, self->chunk, CHUNK_SIZE), received);
    return self->chunk;
}

static void received(pro_op *op, pro_result result, void *arg) {
    (void)op;
    direction *self = arg;
    relay *owner = self->relay;
    if (result.error == PRO_ENOMEM && result.native == ENOBUFS && !self->chunk && !owner->stopped &&
        read_into_chunk(self))
        return;
    if (!result.error && !owner->stopped) {
        self->size_in_flight = (size_t)result.bytes;
        self->splice_credit = result.bytes >= SPLICE_START_SIZE ? SPLICE_CREDIT : 0;
        submit(self,
               self->chunk ? pro_write(self->to, self->chunk, self->size_in_flight)
                           : pro_send(self->to, result.buffer),
               sent);
    } else if (result.error == PRO_EOF && !owner->failure.error) {
        submit(self, pro_shutdown(self->to), half_closed);
    } else {
        owner->totals->dropped += result.bytes;
        pro_result_release(&result);
        if (result.error && result.error != PRO_EOF)
            stop(owner, result);
        end_direction(self);
    }
}

/* Splicing */

static void became_readable(pro_op *op, pro_result result, void *arg) {
    (void)op;
    direction *self = arg;
    self->seen_readable = true;
    if (result.error)
        stop(self->relay, result);
    if (self->relay->stopped)
        end_direction(self);
    else
        read_next(self);
}

/* If a readable socket gives a splice nothing, only a read can tell why. */
static void spliced(pro_op *op, pro_result result, void *arg) {
    (void)op;
    direction *self = arg;
    bool may_wait = !self->seen_readable && !self->relay->stopped;
    self->seen_readable = false;
    if (result.error == PRO_EAGAIN && may_wait) {
        submit(self, pro_ready(self->from, PRO_READABLE), became_readable);
        return;
    }
    if (result.error == PRO_EAGAIN || (result.error == PRO_ENOTSUP && !result.native)) {
        self->splice_credit = 0;
        result.error = 0;
    } else {
        self->splice_credit =
            result.bytes >= SPLICE_KEEP_SIZE ? SPLICE_CREDIT : self->splice_credit - 1;
    }
    go_on_after_write(self, result);
}

/* The request */

/* Once stopped, a direction submits nothing more, so none can name a handle that has gone. */
static void on_second_closed(pro_op *op, pro_result result, void *arg) {
    (void)op;
    relay *self = arg;
    if (self->directions_running)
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
    self->directions_running = (unsigned)request->args[ARG_DIRECTION_COUNT].number;
    if (pro_handle_loop(second) != self->loop || !is_stream(first) || !is_stream(second) ||
        (first == second && self->directions_running == 2))
        return PRO_EINVAL;
    self->directions[0] = (direction){
        .relay = self, .from = first, .to = second, .written = &self->totals->to_second};
    self->directions[1] =
        (direction){.relay = self, .from = second, .to = first, .written = &self->totals->to_first};
    pro_handle_retain(second); /* a held op may outlast the caller's reference */
    return 0;
}

/* From here on `close_notice` keeps the second handle's memory, so its last release can close it.
 */
static void start_relay(pro_op *op) {
    relay *self = pro_op_state(op);
    pro_request close_notice = pro_background(pro_never());
    close_notice.handle = self->directions[0].to;
    pro_submit(self->loop, &self->close_notice, close_notice, on_second_closed, self);
    for (unsigned i = 0; i < self->directions_running; i++)
        read_next(&self->directions[i]);
    self->started = true;
    pro_handle_release(close_notice.handle);
}

static void cancel_relay(pro_op *op) {
    stop(pro_op_state(op), (pro_result){.error = pro_op_cancelled(op)});
}

static void dispose_relay(pro_op *op) {
    relay *self = pro_op_state(op);
    if (!self->started)
        pro_handle_release(self->directions[0].to);
}

static pro_request between(pro_handle *first, pro_handle *second, pro_relay_totals *totals,
                           int direction_count) {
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
        .args = {{.pointer = second}, {.pointer = totals}, {.number = direction_count}}};
}

pro_request pro_relay(pro_handle *first, pro_handle *second, pro_relay_totals *totals) {
    return between(first, second, totals, 2);
}

pro_request pro_forward(pro_handle *from, pro_handle *to) {
    return between(from, to, NULL, 1);
}
