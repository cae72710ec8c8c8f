/* Turning an op's system call into calls of a layer's functions. */
#include "core/layer.h"
#include "core/call.h"
#include "os/substitute.h"

#include <proactor/layer.h>
#include <proactor/time.h>

/* How long a close waits for a layer's final output. */
#define LAYER_CLOSE_LIMIT (5 * PRO_SECOND)

/* The queues start one op each, so at most one call waits in either direction. */
typedef struct layered_handle {
    pro_handle handle;
    const pro_layer *layer;
    void *state;
    pro_handle *below; /* NULL once the layer is destroyed */
    op *reader;
    op *writer;
    uint64_t taken;     /* from the writer's call, which now waits for the flush */
    bool is_shutdown;   /* the writer's call is a half-close */
    bool close_pending; /* the close waits for the layer */
    pro_op closing;     /* first bounds that wait, then closes `below` */
} layered_handle;

static layered_handle *layered_of(const pro_handle *handle) {
    return handle && handle->layered ? CONTAINER_OF(handle, layered_handle, handle) : NULL;
}

size_t pro__layer_handle_size(void) {
    return sizeof(layered_handle);
}

/* Calls */

static int64_t end_op(op *self, pro_result result) {
    self->result.native = result.native;
    pro__op_end(self, result.error);
    return CALL_ENDED;
}

static pro_result transfer(pro_result (*function)(void *, const pro_iovec *, size_t), void *state,
                           const os_call *call) {
    if (call->code == CALL_READ || call->code == CALL_WRITE)
        return function(state, &(pro_iovec){call->data, call->size}, 1);
    const os_message *message = call->data;
    return function(state, message->pieces, message->count);
}

static int64_t try_read(layered_handle *stream, op *self) {
    int refusal = backend_attach_buffer(self->loop->backend, &self->call);
    if (refusal)
        return refusal;
    pro_result result = transfer(stream->layer->read, stream->state, &self->call.os);
    if (result.error)
        backend_detach_buffer(self->loop->backend, &self->call);
    if (result.error == PRO_EAGAIN) {
        stream->reader = self;
        return CALL_PENDING;
    }
    if (result.error)
        return result.error == PRO_EOF ? 0 : end_op(self, result);
    return (int64_t)result.bytes;
}

static pro_result write_and_flush(layered_handle *stream, const op *self) {
    const pro_layer *layer = stream->layer;
    if (stream->is_shutdown)
        return layer->shutdown ? layer->shutdown(stream->state)
                               : (pro_result){.error = PRO_ENOTSUP};
    if (!stream->taken) {
        pro_result result = transfer(layer->write, stream->state, &self->call.os);
        if (result.error)
            return result;
        stream->taken = result.bytes;
    }
    return layer->flush ? layer->flush(stream->state) : (pro_result){0};
}

/* Forgets the writer's call, and returns how much of it the layer took. */
static uint64_t end_write(layered_handle *stream) {
    uint64_t taken = stream->taken;
    stream->writer = NULL;
    stream->taken = 0;
    stream->is_shutdown = false;
    return taken;
}

static int64_t try_write(layered_handle *stream, op *self) {
    pro_result result = write_and_flush(stream, self);
    if (result.error == PRO_EAGAIN) {
        stream->writer = self;
        return CALL_PENDING;
    }
    uint64_t taken = end_write(stream);
    if (!result.error)
        return (int64_t)taken;
    self->result.bytes += taken; /* some of it may have reached the peer */
    return end_op(self, result);
}

int64_t pro__layer_start(op *self) {
    layered_handle *stream = layered_of(self->request.handle);
    if (!queue_is_ordered(self->queue))
        return end_op(self, (pro_result){.error = PRO_ENOTSUP});
    switch (self->call.os.code) {
    case CALL_READ:
    case CALL_READ_MESSAGE:
        return try_read(stream, self);
    case CALL_WRITE:
    case CALL_WRITE_MESSAGE:
        return try_write(stream, self);
    default: /* as the kernel answers an accept or a sendfile that a stream cannot do */
        return -EINVAL;
    }
}

void pro__layer_withdraw(op *self) {
    layered_handle *stream = layered_of(self->request.handle);
    if (stream->reader == self)
        stream->reader = NULL;
    else
        self->result.bytes += end_write(stream);
}

void pro__layer_shut_down(op *self) {
    layered_of(self->request.handle)->is_shutdown = true;
    call_describe(self, CALL_WRITE);
    pro__call_issue(self);
}

/* Closing */

static void destroy_state(void *arg, size_t size) {
    (void)size;
    layered_handle *stream = arg;
    os_disown(stream);
    if (stream->layer->destroy)
        stream->layer->destroy(stream->state);
}

static void below_closed(pro_op *finished, pro_result result, void *arg) {
    (void)finished;
    layered_handle *stream = arg;
    destroy_state(stream, 0);
    pro_handle_release(stream->below);
    stream->below = NULL;
    stream->state = NULL;
    pro__handle_mark_closed(&stream->handle, -result.native);
    handle_unref(&stream->handle);
}

static void close_below(layered_handle *stream) {
    stream->close_pending = false;
    pro_submit(stream->handle.loop, &stream->closing, pro_close(stream->below), below_closed,
               stream);
}

static void layer_closed(pro_op *finished, pro_result result, void *stream) {
    (void)finished;
    (void)result;
    close_below(stream);
}

static bool close_must_wait(const layered_handle *stream) {
    return stream->layer->close && stream->layer->close(stream->state).error == PRO_EAGAIN;
}

void pro__layer_close(pro_handle *handle) {
    layered_handle *stream = layered_of(handle);
    handle->library_refs++;
    stream->close_pending = close_must_wait(stream);
    if (stream->close_pending)
        pro_submit(handle->loop, &stream->closing, pro_timeout(pro_never(), LAYER_CLOSE_LIMIT),
                   layer_closed, stream);
    else if (stream->below->layered) /* from the loop, so that many layers take no stack */
        pro_submit(handle->loop, &stream->closing, pro_nop(), layer_closed, stream);
    else
        close_below(stream);
}

/* What a layer calls */

static void retry(op *waiting) {
    int64_t outcome = pro__layer_start(waiting);
    if (outcome != CALL_PENDING)
        pro__call_report(&waiting->call, outcome);
}

void pro_layer_wake(pro_handle *handle) {
    layered_handle *stream = layered_of(handle);
    if (!stream)
        return;
    op *reader = stream->reader;
    stream->reader = NULL;
    if (reader)
        retry(reader);
    if (stream->writer)
        retry(stream->writer);
    if (stream->close_pending && !close_must_wait(stream)) {
        stream->close_pending = false;
        pro_cancel(&stream->closing);
    }
}

static int check_below(const pro_handle *below) {
    int error = handle_check_open(below);
    if (error)
        return error;
    if (loop_has_forked(below->loop))
        return PRO_EFORKED;
    pro_handle_type type = handle_type(below);
    if (type == PRO_HANDLE_DATAGRAM_SOCKET || type == PRO_HANDLE_LISTENER ||
        type == PRO_HANDLE_DIRECTORY)
        return PRO_EINVAL;
    if (below->loop->state != PRO_LOOP_OPEN)
        return PRO_ECLOSED;
    return handle_has_ops(below) ? PRO_EBUSY : 0;
}

int pro_layer_push(pro_handle *below, const pro_layer *layer, void *state, pro_handle **handle) {
    if (handle)
        *handle = NULL;
    int error = handle && layer && layer->read && layer->write ? check_below(below) : PRO_EINVAL;
    if (error)
        return error;
    layered_handle *stream = pro_loop_allocate(below->loop, sizeof *stream);
    if (!stream)
        return PRO_ENOMEM;
    *stream = (layered_handle){.layer = layer, .state = state, .below = pro_handle_retain(below)};
    /* Whatever is below, this has no offsets. */
    bool is_socket = handle_type(below) == PRO_HANDLE_STREAM_SOCKET;
    os_descriptor none = {.fd = -1, .type = is_socket ? PRO_HANDLE_STREAM_SOCKET : PRO_HANDLE_PIPE};
    pro__handle_init(&stream->handle, below->loop, &none);
    stream->handle.layered = true;
    os_own(stream, destroy_state);
    pro__idle_move(below, &stream->handle);
    *handle = &stream->handle;
    return 0;
}

void *pro_layer_state(const pro_handle *handle, const pro_layer *layer) {
    const layered_handle *stream = layered_of(handle);
    return stream && stream->layer == layer ? stream->state : NULL;
}

pro_handle *pro__layer_bottom(const pro_handle *handle) {
    while (handle && handle->layered)
        handle = layered_of(handle)->below;
    return (pro_handle *)handle;
}
