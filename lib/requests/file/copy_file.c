/* Filling a file from another, or with zeros. */
#include "requests/file/file_call.h"
#include "requests/stream/overlap.h"
#include "requests/stream/stream.h"

enum {
    ARG_TO_OFFSET = ARG_FLAGS,
    ARG_OVERLAP = ARG_DATA
};

static int check_side(const pro_handle *file, uint64_t offset, uint64_t size) {
    int error = pro__check_range(file, offset, 0);
    return error || os_is_aligned(&file->io.descriptor, NULL, offset | size) ? error : PRO_EALIGN;
}

static int prepare_copy_range(pro_op *prepared) {
    const op *self = op_of(prepared);
    const pro_arg *args = self->request.args;
    int error = args[ARG_OTHER_HANDLE].pointer ? pro__file_call_prepare(prepared) : PRO_EINVAL;
    os_file_args *call = &((file_call *)self->state)->job.args;
    call->other_offset = args[ARG_TO_OFFSET].size;
    call->flags = 0;
    if (!error)
        error = check_side(self->request.handle, args[ARG_OFFSET].size, args[ARG_SIZE].size);
    if (!error)
        error = check_side(args[ARG_OTHER_HANDLE].pointer, args[ARG_TO_OFFSET].size,
                           args[ARG_SIZE].size);
    return error;
}

static void start_copy_range(pro_op *started) {
    op *self = op_of(started);
    pro_arg *args = self->request.args;
    pro_handle *to = args[ARG_OTHER_HANDLE].pointer;
    int error = pro__check_writable(&to->io.descriptor, true);
    if (!error && to->io.descriptor.syncs_writes)
        error = pro__overlap_join(self, to, &args[ARG_OVERLAP]);
    if (error)
        pro__op_end(self, error);
    else
        pro__file_call_start(started);
}

static void cancel_copy_range(pro_op *cancelled) {
    if (!pro__overlap_is_waiting(&op_of(cancelled)->request.args[ARG_OVERLAP]))
        pro__file_call_cancel(cancelled);
}

static void conclude_copy_range(op *self, int64_t outcome, int failure) {
    if (failure)
        pro__overlap_fail_write(self, failure);
    else
        pro__file_call_step(self, outcome);
}

static bool copy_range_step(op *self, int64_t outcome) {
    const compound *job = &((file_call *)self->state)->job;
    pro_arg *overlap = &self->request.args[ARG_OVERLAP];
    if (!overlap->pointer)
        return pro__file_call_step(self, outcome);
    if (outcome < 0 && job->side == PRO_COPY_DESTINATION)
        pro__overlap_write_failed(overlap, outcome);
    pro__overlap_leave(overlap, outcome, job->bytes, conclude_copy_range);
    return false;
}

#define FILL_CLASS(name_, code_)                                                                   \
    {                                                                                              \
        .core = {.request = {CALL_CLASS(name_, PRO_CLASS_HANDLE, prepare_copy_range,               \
                                        start_copy_range, cancel_copy_range),                      \
                             .state_size = sizeof(file_call), .dispose = pro__file_call_dispose},  \
                 .step = copy_range_step},                                                         \
        .code = (code_), .takes = TAKES_OTHER_HANDLE                                               \
    }

static pro_request fill(const file_call_class *kind, pro_handle *from, uint64_t from_offset,
                        pro_handle *to, uint64_t to_offset, uint64_t size) {
    pro_request request = file_call_on_range(kind, from, from_offset, size, 0);
    request.args[ARG_TO_OFFSET].size = to_offset;
    request.args[ARG_OTHER_HANDLE].pointer = to;
    return request;
}

pro_request pro_copy_range(pro_handle *from, uint64_t from_offset, pro_handle *to,
                           uint64_t to_offset, uint64_t size) {
    static const file_call_class kind = FILL_CLASS("copy_range", CALL_COPY_RANGE);
    return fill(&kind, from, from_offset, to, to_offset, size);
}

/* It has the rules of a copy's destination, so the file stands on both sides. */
pro_request pro_write_zeros(pro_handle *file, uint64_t offset, uint64_t size) {
    static const file_call_class kind = FILL_CLASS("write_zeros", CALL_WRITE_ZEROS);
    if (size > INT64_MAX || offset > INT64_MAX - size)
        return pro_fail(PRO_EINVAL);
    return fill(&kind, file, offset, file, offset, size);
}

pro_request pro_clone_file(pro_handle *from, pro_handle *to) {
    static const file_call_class kind =
        FILE_CALL_CLASS("clone_file", CALL_CLONE, TAKES_OTHER_HANDLE);
    if (!to)
        return pro_fail(PRO_EINVAL);
    pro_request request = file_call_at(&kind, from, NULL, 0, NULL, 0, 0);
    request.args[ARG_OTHER_HANDLE].pointer = to;
    return request;
}

pro_request pro_copy_file(pro_handle *from_directory, const char *from, pro_handle *to_directory,
                          const char *to, unsigned flags) {
    static const file_call_class kind =
        FILE_CALL_CLASS("copy_file", CALL_COPY_FILE, TAKES_TWO_PLACES);
    if (flags >= PRO_COPY_SYNC * 2)
        return pro_fail(PRO_EINVAL);
    return file_call_between(&kind, from_directory, from, to_directory, to, flags);
}

pro_request pro_copy_files(pro_handle *from_directory, pro_handle *to_directory,
                           pro_copy_item *items, size_t count, unsigned flags) {
    static const file_call_class kind =
        FILE_CALL_CLASS("copy_files", CALL_COPY_FILES, TAKES_PATH | TAKES_OTHER_HANDLE);
    bool is_valid = flags < PRO_COPY_SYNC * 2 && (items || !count);
    /* Marked here, because a request can fail before any hook of its class runs. */
    for (size_t i = 0; items && i < count; i++) {
        items[i] = (pro_copy_item){items[i].from, items[i].to, .error = PRO_ECANCELED};
        is_valid = is_valid && items[i].from && items[i].to;
    }
    if (!is_valid)
        return pro_fail(PRO_EINVAL);
    pro_request request = file_call_at(&kind, from_directory, ".", flags, items, count, 0);
    request.args[ARG_OTHER_HANDLE].pointer = to_directory;
    return request;
}
