/* Reading and writing one piece of memory, in a stream or at an offset. */
#include "buffers/lending.h"
#include "requests/stream/gather.h"
#include "requests/stream/overlap.h"
#include "requests/stream/stream.h"
#include "requests/stream/write_flags.h"

#include <proactor/file.h>
#include <proactor/io.h>

#include <string.h>

enum {
    ARG_DATA,
    ARG_SIZE,
    ARG_OFFSET,
    ARG_BUFFER
};

static size_t size_of(const op *self) {
    return (size_t)self->request.args[ARG_SIZE].size;
}

static os_descriptor *descriptor_of(const op *self) {
    return &self->request.handle->io.descriptor;
}

/* Some file systems refuse a misaligned direct transfer and others quietly use the cache. */
static int check_memory(pro_op *prepared) {
    const op *self = op_of(prepared);
    const pro_arg *args = self->request.args;
    const os_descriptor *file = descriptor_of(self);
    if (!args[ARG_DATA].pointer && size_of(self))
        return PRO_EINVAL;
    if (!os_is_direct(file))
        return 0;
    uint64_t lengths = args[ARG_SIZE].size | args[ARG_OFFSET].size;
    return os_is_aligned(file, args[ARG_DATA].pointer, lengths) ? 0 : PRO_EALIGN;
}

int pro__check_range(const pro_handle *file, uint64_t offset, uint64_t size) {
    pro_handle_type type = handle_type(file);
    if (type != PRO_HANDLE_FILE && type != PRO_HANDLE_OTHER)
        return type == PRO_HANDLE_DIRECTORY ? PRO_EISDIR : PRO_ESPIPE;
    return offset > INT64_MAX || size > INT64_MAX - offset ? PRO_EINVAL : 0;
}

static int check_range(pro_op *prepared) {
    const op *self = op_of(prepared);
    int error =
        pro__check_range(self->request.handle, self->request.args[ARG_OFFSET].size, size_of(self));
    return error ? error : check_memory(prepared);
}

/* Only the kernel knows whether the position of a stream is aligned. */
static void end_failed(op *self, int64_t outcome) {
    if (outcome == -EINVAL && os_is_direct(descriptor_of(self)) && !is_positioned(self)) {
        self->result.native = EINVAL;
        pro__op_end(self, PRO_EALIGN);
    } else {
        pro__op_end_native(self, outcome);
    }
}

/* Points the call at what is left. */
static void describe_rest(op *self) {
    os_call *call = &self->call.os;
    size_t done = (size_t)self->result.bytes;
    size_t left = size_of(self) - done;
    char *data = self->request.args[ARG_DATA].pointer;
    call->data = done ? data + done : data;
    call->size = left < CALL_SIZE_MAX ? left : CALL_SIZE_MAX;
    if (is_positioned(self))
        call->offset = (int64_t)(self->request.args[ARG_OFFSET].size + done);
}

static void start_call(op *self, os_call_code code) {
    if (self->result.bytes == size_of(self) && !moves_datagrams(self)) {
        pro__op_end(self, 0);
        return;
    }
    call_describe(self, code);
    describe_rest(self);
    pro__call_issue(self);
}

/* Going on at once would only meet a full or empty stream, or let a fast peer keep the loop. */
static bool count_progress(op *self, int64_t outcome, uint64_t size) {
    self->result.bytes += (uint64_t)outcome;
    if (self->result.bytes == size) {
        pro__op_end(self, 0);
        return false;
    }
    handle_note_progress(self->request.handle);
    self->call.os.flags |= CALL_WAIT_FIRST;
    return true;
}

/* Reading */

void pro__end_empty_read(op *self, int64_t outcome) {
    /* A terminal whose other side has gone says EIO. */
    if (outcome == 0 ||
        (outcome == -EIO && handle_type(self->request.handle) == PRO_HANDLE_TERMINAL))
        pro__op_end(self, is_positioned(self) && self->result.bytes ? 0 : PRO_EOF);
    else
        end_failed(self, outcome);
}

void pro__end_read(op *self, int64_t outcome, size_t size) {
    if (outcome < 0 || (outcome == 0 && !moves_datagrams(self))) {
        pro__end_empty_read(self, outcome);
        return;
    }
    bool cut_short = (uint64_t)outcome > size;
    self->result.bytes = cut_short ? size : (uint64_t)outcome;
    pro__op_end(self, cut_short ? PRO_EMSGSIZE : 0);
}

static bool read_some_step(op *self, int64_t outcome) {
    if (LIKELY(outcome > 0 && (size_t)outcome <= size_of(self))) {
        self->result.bytes = (uint64_t)outcome;
        op_succeed(self);
    } else {
        pro__end_read(self, outcome, size_of(self));
    }
    return false;
}

bool pro__count_read(op *self, int64_t outcome, size_t size) {
    if (outcome <= 0 || moves_datagrams(self)) {
        pro__end_read(self, outcome, size);
        return false;
    }
    if (!count_progress(self, outcome, size))
        return false;
    /* A direct read that stops inside a block has met the end, and could not go on from there. */
    if (os_is_aligned(descriptor_of(self), NULL, (uint64_t)outcome))
        return true;
    pro__end_empty_read(self, 0);
    return false;
}

static bool read_all_step(op *self, int64_t outcome) {
    bool more = pro__count_read(self, outcome, size_of(self));
    if (more)
        describe_rest(self);
    return more;
}

bool pro__take_unread(op *self, const pro_iovec *pieces, size_t count) {
    pro_handle *handle = self->request.handle;
    pro_buffer *source = handle_unread(handle);
    if (!source)
        return false;
    for (size_t i = 0; i < count && source->size; i++) {
        size_t size = source->size < pieces[i].size ? source->size : pieces[i].size;
        if (size)
            memcpy(pieces[i].data, source->data, size);
        source->data += size;
        source->size -= size;
        self->result.bytes += size;
    }
    if (moves_datagrams(self))
        pro__op_end(self, source->size ? PRO_EMSGSIZE : 0);
    else if (source->size)
        return true;
    handle->kept.unread = NULL;
    pro_buffer_release(source);
    return true;
}

bool pro__take_kept_end(op *self) {
    pro_handle *handle = self->request.handle;
    int error = handle->kept_error;
    if (!error && !handle->kept_eof)
        return false;
    handle->kept_error = 0;
    handle->kept_eof = false;
    pro__end_empty_read(self, -error);
    return true;
}

static void start_read(pro_op *started) {
    op *self = op_of(started);
    pro_iovec piece = {self->request.args[ARG_DATA].pointer, size_of(self)};
    bool took = pro__take_unread(self, &piece, 1);
    if (self->phase == OP_FINISHED)
        return;
    if (self->result.bytes == piece.size ? !moves_datagrams(self)
                                         : took && op_class(self)->step == read_some_step)
        pro__op_end(self, 0);
    else if (!pro__take_kept_end(self))
        start_call(self, CALL_READ);
}

/* Makes the call for all of the op's memory, or leaves any unusual size to `start`. */
static inline void start_common_transfer(op *self, os_call_code code, void (*start)(pro_op *)) {
    void *data = self->request.args[ARG_DATA].pointer;
    size_t size = size_of(self);
    if (LIKELY(data && size && size <= CALL_SIZE_MAX))
        call_issue_common(self, code, data, size, 0);
    else if (size && !data)
        pro__op_end(self, PRO_EINVAL);
    else
        start(op_public(self));
}

static void start_common_read(op *self) {
    if (UNLIKELY(handle_has_kept_input(self->request.handle)) && !check_memory(op_public(self)))
        start_read(op_public(self));
    else
        start_common_transfer(self, CALL_READ, start_read);
}

static void start_read_at(pro_op *started) {
    start_call(op_of(started), CALL_READ);
}

/* Writing */

int pro__check_writable(const os_descriptor *file, bool positioned) {
    if (positioned && file->appends) /* Linux would append, and other systems heed the offset */
        return PRO_EINVAL;
    return file->syncs_writes && file->refuses_writes ? PRO_EUNSYNCED : 0;
}

static pro_arg *overlap_of(op *self) {
    return &self->request.args[WRITE_ARG_OVERLAP];
}

bool pro__begin_write(op *self) {
    int error = pro__check_writable(descriptor_of(self), is_positioned(self));
    if (!error &&
        (descriptor_of(self)->syncs_writes || write_flags_of(self) & WRITE_FLAGS_THAT_SYNC))
        error = pro__overlap_join(self, self->request.handle, overlap_of(self));
    if (error)
        pro__op_end(self, error);
    return !error;
}

static void conclude_write(op *self, int64_t outcome, int failure) {
    if (failure)
        pro__overlap_fail_write(self, failure);
    else if (outcome == WRITE_SOURCE_ENDED)
        pro__op_end(self, PRO_EOF);
    else
        end_failed(self, outcome);
}

void pro__end_write(op *self, int64_t outcome) {
    bool acknowledges = self->result.bytes || (!outcome && write_flags_of(self) & PRO_WRITE_SYNC);
    if (overlap_of(self)->pointer)
        pro__overlap_leave(overlap_of(self), outcome, acknowledges, conclude_write);
    else
        conclude_write(self, outcome, 0);
}

void pro__cancel_write(pro_op *cancelled) {
    op *self = op_of(cancelled);
    if (pro__overlap_is_waiting(overlap_of(self)))
        return;
    if (op_class(self)->unwritten)
        pro__gather_cancel(cancelled);
    else
        pro__call_cancel(cancelled);
}

bool pro__count_written(op *self, int64_t outcome, uint64_t size) {
    if (outcome < 0 || (outcome == 0 && size)) {
        outcome = outcome ? outcome : -EIO;
        if (overlap_of(self)->pointer)
            pro__overlap_write_failed(overlap_of(self), outcome);
        pro__end_write(self, outcome);
        return false;
    }
    if (!overlap_of(self)->pointer || self->result.bytes + (uint64_t)outcome < size)
        return count_progress(self, outcome, size);
    self->result.bytes = size;
    pro__end_write(self, 0);
    return false;
}

OUT_OF_LINE static bool step_in_part(op *self, int64_t outcome) {
    if (outcome < 0 && write_flags_of(self))
        return pro__write_flags_step(self, outcome);
    bool more = pro__count_written(self, outcome, size_of(self));
    if (more)
        describe_rest(self);
    return more;
}

static bool write_step(op *self, int64_t outcome) {
    if (UNLIKELY((uint64_t)outcome != size_of(self) || outcome < 0 || overlap_of(self)->pointer))
        return step_in_part(self, outcome);
    self->result.bytes = (uint64_t)outcome;
    op_succeed(self);
    return false;
}

static void start_write(pro_op *started) {
    op *self = op_of(started);
    if (!pro__begin_write(self))
        return;
    if (self->result.bytes == size_of(self) && !moves_datagrams(self))
        pro__end_write(self, 0);
    else
        start_call(self, CALL_WRITE);
}

static void start_flagged_write(pro_op *started) {
    op *self = op_of(started);
    call_describe(self, CALL_WRITE);
    describe_rest(self);
    pro__write_flags_start(self);
}

static size_t unwritten(const op *self, pro_iovec *pieces, size_t room) {
    size_t done = (size_t)self->result.bytes;
    if (!room || done == size_of(self))
        return 0;
    *pieces =
        (pro_iovec){(char *)self->request.args[ARG_DATA].pointer + done, size_of(self) - done};
    return 1;
}

static void start_common_write(op *self) {
    start_common_transfer(self, CALL_WRITE, start_write);
}

/* Makes the buffer's contents the op's memory. False if it is foreign or overrun. */
static inline bool take_over_buffer(op *self) {
    pool_buffer *buffer = self->request.args[ARG_BUFFER].pointer;
    if (!buffer || buffer->loop != self->loop)
        return false;
    size_t skipped = (uintptr_t)buffer->lent.data - (uintptr_t)buffer->bytes;
    if (skipped > buffer->capacity || buffer->lent.size > buffer->capacity - skipped)
        return false;
    self->request.args[ARG_DATA].pointer = buffer->lent.data;
    self->request.args[ARG_SIZE].size = buffer->lent.size;
    buffer_sending(buffer, skipped + buffer->lent.size);
    return true;
}

static int prepare_send(pro_op *prepared) {
    return take_over_buffer(op_of(prepared)) ? check_memory(prepared) : PRO_EINVAL;
}

static void start_common_send(op *self) {
    if (LIKELY(take_over_buffer(self)))
        start_common_transfer(self, CALL_WRITE, start_write);
    else
        pro__op_end(self, PRO_EINVAL);
}

static void discard_send(const pro_request *request) {
    pro_buffer_release(request->args[ARG_BUFFER].pointer);
}

static void dispose_send(pro_op *finished) {
    discard_send(&op_of(finished)->request);
}

/* The requests */

#define STREAM_READ (PRO_CLASS_READS | CLASS_HAS_COMMON_START)
#define STREAM_WRITE (PRO_CLASS_WRITES | CLASS_HAS_COMMON_START | CLASS_CAN_GATHER)

static const core_class read_class = {
    .request = {CALL_CLASS("read", STREAM_READ, check_memory, start_read, pro__call_cancel)},
    .step = read_some_step,
    .start_common = start_common_read};
static const core_class read_exactly_class = {
    .request = {CALL_CLASS("read_exactly", STREAM_READ, check_memory, start_read,
                           pro__call_cancel)},
    .step = read_all_step,
    .start_common = start_common_read};
static const core_class read_at_class = {
    .request = {CALL_CLASS("read_at", PRO_CLASS_HANDLE, check_range, start_read_at,
                           pro__call_cancel)},
    .step = read_all_step};
static const core_class write_at_class = {
    .request = {CALL_CLASS("write_at", PRO_CLASS_HANDLE, check_range, start_write,
                           pro__cancel_write)},
    .step = write_step};
static const core_class write_class = {
    .request = {CALL_CLASS("write", STREAM_WRITE, check_memory, start_write, pro__cancel_write)},
    .step = write_step,
    .unwritten = unwritten,
    .start_common = start_common_write};
static const core_class send_class = {
    .request = {CALL_CLASS("send", STREAM_WRITE, prepare_send, start_write, pro__cancel_write),
                .dispose = dispose_send, .discard = discard_send},
    .step = write_step,
    .unwritten = unwritten,
    .start_common = start_common_send};

static const core_class flagged_write_class = {
    .request = {CALL_CLASS("write", PRO_CLASS_WRITES, check_memory, start_flagged_write,
                           pro__cancel_write)},
    .step = write_step};
static const core_class flagged_write_at_class = {
    .request = {CALL_CLASS("write_at", PRO_CLASS_HANDLE, check_range, start_flagged_write,
                           pro__cancel_write)},
    .step = write_step};

const pro_class *pro__flagged_write_class(const pro_class *kind) {
    if (kind == &write_class.request || kind == &flagged_write_class.request)
        return &flagged_write_class.request;
    if (kind == &write_at_class.request || kind == &flagged_write_at_class.request)
        return &flagged_write_at_class.request;
    return NULL;
}

static pro_request transfer(const core_class *kind, pro_handle *handle, const void *data,
                            size_t size, uint64_t offset) {
    return (pro_request){.kind = &kind->request,
                         .handle = handle,
                         .args = {{.constant = data}, {.size = size}, {.size = offset}}};
}

pro_request pro_read(pro_handle *handle, void *data, size_t size) {
    return transfer(&read_class, handle, data, size, 0);
}

pro_request pro_read_exactly(pro_handle *handle, void *data, size_t size) {
    return transfer(&read_exactly_class, handle, data, size, 0);
}

pro_request pro_read_at(pro_handle *file, void *data, size_t size, uint64_t offset) {
    return transfer(&read_at_class, file, data, size, offset);
}

pro_request pro_write(pro_handle *handle, const void *data, size_t size) {
    return transfer(&write_class, handle, data, size, 0);
}

pro_request pro_write_at(pro_handle *file, const void *data, size_t size, uint64_t offset) {
    return transfer(&write_at_class, file, data, size, offset);
}

pro_request pro_send(pro_handle *handle, pro_buffer *buffer) {
    return (pro_request){
        .kind = &send_class.request, .handle = handle, .args[ARG_BUFFER].pointer = buffer};
}
