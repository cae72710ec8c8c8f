/* Passing handles over a Unix socket. The op owns each descriptor until a result does. */
#include "os/socket.h"
#include "requests/net/share.h"
#include "requests/stream/stream.h"

#include <proactor/future.h>
#include <proactor/platform.h>

enum {
    ARG_DATA,
    ARG_SIZE,
    ARG_HANDLES,
    ARG_COUNT /* of those, or for a receive the most that it takes */
};

typedef struct passing {
    os_message message;
    os_control control;
    pro_iovec piece;
    size_t held; /* how many of the control's descriptors are open */
} passing;

/* The `pointer` of a receive's result. */
typedef struct received_list {
    pro_handle_list list;
    pro_loop *loop;
    size_t capacity;
    pro_handle *handles[];
} received_list;

static size_t count_of(const op *self) {
    return (size_t)self->request.args[ARG_COUNT].size;
}

/* Linux would send the data over any other socket, and drop the descriptors without a word. */
static int check_socket(const pro_handle *socket) {
    int error = handle_check_open(socket);
    if (error)
        return error;
    if (socket->layered || !(pro_capabilities() & PRO_HAS_UNIX_SOCKETS))
        return PRO_ENOTSUP;
    pro_address local;
    error = pro_socket_local_address(socket, &local);
    if (error)
        return error;
    pro_family family = pro_address_family(&local);
    return family == PRO_FAMILY_IPV4 || family == PRO_FAMILY_IPV6 ? PRO_EAFNOSUPPORT : 0;
}

static int prepare_message(pro_op *prepared) {
    op *self = op_of(prepared);
    passing *state = self->state;
    const pro_arg *args = self->request.args;
    state->message = (os_message){.pieces = &state->piece, .count = 1, .control = &state->control};
    int error = check_socket(self->request.handle);
    if (error)
        return error;
    if (!args[ARG_DATA].pointer || !args[ARG_SIZE].size || count_of(self) > PRO_HANDLES_MAX)
        return PRO_EINVAL;
    state->control.descriptor_count = count_of(self);
    if (!count_of(self))
        return 0;
    state->control.descriptors = pro_loop_allocate(self->loop, count_of(self) * sizeof(pro_fd));
    return state->control.descriptors ? 0 : PRO_ENOMEM;
}

static void close_held(op *self) {
    passing *state = self->state;
    pro__close_descriptors(self->loop, state->control.descriptors, state->held);
    state->held = state->control.descriptor_count = 0;
}

static void dispose(pro_op *finished) {
    op *self = op_of(finished);
    close_held(self);
    pro_loop_free(self->loop, ((passing *)self->state)->control.descriptors,
                  count_of(self) * sizeof(pro_fd));
}

/* Points the call at what is left of the data. */
static void describe_rest(op *self) {
    passing *state = self->state;
    const pro_arg *args = self->request.args;
    size_t left = (size_t)(args[ARG_SIZE].size - self->result.bytes);
    self->call.os.size = left < CALL_SIZE_MAX ? left : CALL_SIZE_MAX;
    state->piece =
        (pro_iovec){(char *)args[ARG_DATA].pointer + self->result.bytes, self->call.os.size};
}

static void start_call(op *self, os_call_code code) {
    os_call *call = call_describe(self, code);
    call->data = &((passing *)self->state)->message;
    call->flags = CALL_WITH_CONTROL;
    describe_rest(self);
    pro__call_issue(self);
}

/* Sending */

static int prepare_send(pro_op *prepared) {
    op *self = op_of(prepared);
    passing *state = self->state;
    pro_handle *const *handles = self->request.args[ARG_HANDLES].constant;
    int error = handles || !count_of(self) ? prepare_message(prepared) : PRO_EINVAL;
    if (!error)
        error =
            pro__share_handles(self->loop, handles, count_of(self), 0, state->control.descriptors);
    state->held = error ? 0 : count_of(self);
    return error;
}

static void start_send(pro_op *started) {
    start_call(op_of(started), CALL_WRITE_DESCRIPTORS);
}

static bool send_step(op *self, int64_t outcome) {
    if (!pro__count_written(self, outcome, self->request.args[ARG_SIZE].size))
        return false;
    close_held(self); /* they went with the first byte */
    describe_rest(self);
    return true;
}

/* Receiving */

static size_t list_size(size_t capacity) {
    return sizeof(received_list) + capacity * sizeof(pro_handle *);
}

static void release_list(void *pointer) {
    received_list *received = pointer;
    pro_loop *loop = received->loop;
    for (size_t i = 0; i < received->list.count; i++)
        pro_handle_release(received->handles[i]);
    pro_loop_free(loop, received, list_size(received->capacity));
    pro_loop_release(loop);
}

static int adopt_next(op *self, received_list *received) {
    passing *state = self->state;
    pro_fd fd = state->control.descriptors[received->list.count];
    pro_handle *handle;
    int error = pro_adopt(self->loop, fd, PRO_ADOPT_OWN, &handle);
    if (error)
        return error;
    os_mark_shared(&handle->io.descriptor);
    received->handles[received->list.count++] = handle;
    return 0;
}

/* Moves the descriptors that the op holds into its result, or closes them all. */
static int make_list(op *self) {
    passing *state = self->state;
    size_t count = state->held;
    received_list *received = pro_loop_allocate(self->loop, list_size(count));
    if (!received)
        return PRO_ENOMEM;
    *received = (received_list){.loop = self->loop, .capacity = count};
    received->list.handles = received->handles;
    pro_loop_retain(self->loop);
    int error = 0;
    while (!error && received->list.count < count)
        error = adopt_next(self, received);
    state->held = 0;
    if (error) {
        size_t adopted = received->list.count;
        pro__close_descriptors(self->loop, state->control.descriptors + adopted, count - adopted);
        release_list(received);
        return error;
    }
    self->result.type = PRO_VALUE_POINTER;
    self->result.pointer = received;
    self->result.destroy = release_list;
    return 0;
}

/* A pooled receive has kept this data, and no descriptors. */
static void receive_kept(op *self, const pro_buffer *kept) {
    const pro_arg *args = self->request.args;
    pro_iovec room = {args[ARG_DATA].pointer, (size_t)args[ARG_SIZE].size};
    bool is_cut_short = moves_datagrams(self) && kept->size > room.size;
    int error = is_cut_short ? 0 : make_list(self);
    if (!error)
        pro__take_unread(self, &room, 1);
    if (error || !moves_datagrams(self))
        pro__op_end(self, error);
}

static void start_receive(pro_op *started) {
    op *self = op_of(started);
    const pro_buffer *kept = handle_unread(self->request.handle);
    if (kept)
        receive_kept(self, kept);
    else if (!pro__take_kept_end(self))
        start_call(self, CALL_READ_DESCRIPTORS);
}

static bool receive_step(op *self, int64_t outcome) {
    passing *state = self->state;
    if (outcome >= 0)
        state->held = state->control.descriptor_count;
    bool has_ended = outcome == 0 && !moves_datagrams(self) && !state->held;
    if (outcome < 0 || has_ended || (uint64_t)outcome > state->piece.size) {
        pro__end_read(self, outcome, state->piece.size);
        return false;
    }
    self->result.bytes = (uint64_t)outcome;
    if (state->control.descriptor_error)
        pro__op_end_native(self, state->control.descriptor_error);
    else
        pro__op_end(self, make_list(self));
    return false;
}

static pro_request request_of(const core_class *kind, pro_handle *socket, const void *data,
                              size_t size, pro_handle *const *handles, size_t count) {
    return (pro_request){
        .kind = &kind->request,
        .handle = socket,
        .args = {{.constant = data}, {.size = size}, {.constant = handles}, {.size = count}}};
}

pro_request pro_send_handles(pro_handle *socket, const void *data, size_t size,
                             pro_handle *const *handles, size_t count) {
    static const core_class kind = {
        .request = {CALL_CLASS("send_handles", PRO_CLASS_WRITES, prepare_send, start_send,
                               pro__call_cancel),
                    .state_size = sizeof(passing), .dispose = dispose},
        .step = send_step};
    return request_of(&kind, socket, data, size, handles, count);
}

pro_request pro_recv_handles(pro_handle *socket, void *data, size_t size, size_t most) {
    static const core_class kind = {
        .request = {CALL_CLASS("recv_handles", PRO_CLASS_READS, prepare_message, start_receive,
                               pro__call_cancel),
                    .state_size = sizeof(passing), .dispose = dispose},
        .step = receive_step};
    return request_of(&kind, socket, data, size, NULL, most);
}
