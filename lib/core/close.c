/* Closing a handle: cancel its ops, wait until they are delivered, close the descriptor. */
#include "core/call.h"
#include "core/layer.h"

static void drop_kept_input(pro_handle *handle) {
    if (handle_type(handle) == PRO_HANDLE_LISTENER)
        pro_handle_release(handle->kept.accepted);
    else
        handle->loop->hooks->release_buffer(handle->kept.unread);
    handle->kept.unread = NULL;
}

void pro__handle_mark_closed(pro_handle *handle, int outcome) {
    handle->state = HANDLE_CLOSED;
    handle->close_outcome = outcome;
    handle->loop->handles_open--;
    for (list_link *link; (link = list_pop(&handle->close_waiters));)
        pro__op_end_native(CONTAINER_OF(link, op, call.link), outcome);
}

/* Closing a file that was written can wait for a disk or a server, so a worker does it. */
typedef struct slow_close {
    pro_op op;
    pro_handle *handle;
    bool done;
} slow_close;

static void start_slow_close(pro_op *started) {
    pro_handle *handle = CONTAINER_OF(started, slow_close, op)->handle;
    call_describe(op_of(started), CALL_CLOSE)->descriptor = &handle->io.descriptor;
    pro__call_issue(op_of(started));
}

static bool slow_close_step(op *self, int64_t outcome) {
    CONTAINER_OF(op_public(self), slow_close, op)->done =
        outcome >= 0 || !(self->no_worker || outcome == -ECANCELED);
    return pro__call_step_once(self, outcome);
}

static void slow_close_ended(pro_op *finished, pro_result result, void *arg) {
    (void)finished;
    slow_close *closing = arg;
    pro_handle *handle = closing->handle;
    /* With no thread to be had, blocking is better than leaking. */
    pro__handle_mark_closed(
        handle, closing->done ? -result.native
                              : backend_close(handle->loop->backend, &handle->io.descriptor));
    pro_loop_free(handle->loop, closing, sizeof *closing);
    handle_unref(handle);
}

static bool begin_slow_close(pro_handle *handle) {
    static const core_class kind = {
        .request = {.name = "close", .flags = PRO_CLASS_SHIELDED, .start = start_slow_close},
        .step = slow_close_step};
    slow_close *closing = pro_loop_allocate(handle->loop, sizeof *closing);
    if (!closing)
        return false;
    *closing = (slow_close){.handle = handle};
    handle->library_refs++;
    pro_submit(handle->loop, &closing->op, (pro_request){.kind = &kind.request}, slow_close_ended,
               closing);
    return true;
}

static void close_descriptor(pro_handle *handle) {
    pro_loop *loop = handle->loop;
    const os_descriptor *descriptor = &handle->io.descriptor;
    handle->state = HANDLE_CLOSING;
    list_remove(&loop->draining, &handle->link);
    drop_kept_input(handle);
    if (handle->layered) {
        pro__layer_close(handle);
        return;
    }
    loop->backend->methods.forget(loop->backend, &handle->io);
    bool slow = descriptor->traits & TRAIT_SLOW_CLOSE && descriptor->traits & TRAIT_OWNED;
    if (!slow || loop->state != PRO_LOOP_OPEN || !begin_slow_close(handle))
        pro__handle_mark_closed(handle, backend_close(loop->backend, descriptor));
}

void pro__handle_continue_close(pro_handle *handle) {
    if (handle->state == HANDLE_DRAINING && !handle_has_ops(handle))
        close_descriptor(handle);
    if (handle->state == HANDLE_CLOSED && !handle->references && !handle->library_refs) {
        pro_loop *loop = handle->loop;
        pro_loop_free(loop, handle, handle->layered ? pro__layer_handle_size() : sizeof *handle);
        pro_loop_release(loop);
    }
}

void pro_handle_close(pro_handle *handle) {
    if (handle_check_open(handle) || loop_has_forked(handle->loop))
        return;
    handle->state = HANDLE_DRAINING;
    handle->library_refs++;
    list_remove(&handle->loop->handles, &handle->link);
    list_append(&handle->loop->draining, &handle->link);
    pro__idle_remove(handle);
    for (int queue = 0; queue < QUEUE_NONE; queue++)
        pro__ops_cancel(&handle->queues[queue], PRO_ECANCELED);
    handle_unref(handle);
}

void pro_handle_release(pro_handle *handle) {
    if (!handle || --handle->references)
        return;
    if (handle->state == HANDLE_OPEN)
        pro_handle_close(handle);
    else
        pro__handle_continue_close(handle);
}

/* The handle is an argument here: as the request's own, its close would wait for this op. */

static int prepare_close(pro_op *prepared) {
    op *self = op_of(prepared);
    pro_handle *handle = self->request.args[0].pointer;
    if (!handle || handle->loop != self->loop) {
        self->request.args[0].pointer = NULL;
        return PRO_EINVAL;
    }
    handle->library_refs++;
    return 0;
}

static void start_close(pro_op *started) {
    op *self = op_of(started);
    pro_handle *handle = self->request.args[0].pointer;
    pro_handle_close(handle);
    if (handle->state == HANDLE_CLOSED)
        pro__op_end_native(self, handle->close_outcome);
    else
        list_append(&handle->close_waiters, &self->call.link);
}

static void dispose_close(pro_op *finished) {
    pro_handle *handle = op_of(finished)->request.args[0].pointer;
    if (handle)
        handle_unref(handle);
}

pro_request pro_close(pro_handle *handle) {
    static const pro_class kind = {.name = "close",
                                   .flags = PRO_CLASS_SHIELDED,
                                   .prepare = prepare_close,
                                   .start = start_close,
                                   .dispose = dispose_close};
    return (pro_request){.kind = &kind, .args = {{.pointer = handle}}};
}
