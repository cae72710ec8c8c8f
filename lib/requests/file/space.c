/* A file's size, holes and place in the cache, and the room around it. */
#include "requests/file/file_call.h"

pro_request pro_allocate_range(pro_handle *file, uint64_t offset, uint64_t size, unsigned flags) {
    static const file_call_class kind =
        FILE_CALL_CLASS("allocate_range", CALL_CHANGE_SPACE, TAKES_RANGE);
    if (flags & ~(unsigned)PRO_ALLOCATE_KEEP_SIZE)
        return pro_fail(PRO_EINVAL);
    return file_call_on_range(&kind, file, offset, size, flags ? SPACE_RESERVE : SPACE_EXTEND);
}

pro_request pro_punch_hole(pro_handle *file, uint64_t offset, uint64_t size) {
    static const file_call_class kind =
        FILE_CALL_CLASS("punch_hole", CALL_CHANGE_SPACE, TAKES_RANGE);
    return file_call_on_range(&kind, file, offset, size, SPACE_PUNCH);
}

pro_request pro_truncate(pro_handle *file, uint64_t size) {
    static const file_call_class kind = FILE_CALL_CLASS("truncate", CALL_TRUNCATE, TAKES_RANGE);
    return file_call_on_range(&kind, file, 0, size, 0);
}

static void start_find_data(pro_op *started) {
    file_call *state = op_of(started)->state;
    state->job.args.data = &state->extent;
    pro__file_call_start(started);
}

static bool find_data_step(op *self, int64_t outcome) {
    const os_extent *data = &((file_call *)self->state)->extent;
    if (outcome)
        return pro__call_step_once(self, outcome);
    if (data->size) {
        self->result.type = PRO_VALUE_NUMBER;
        self->result.number = (int64_t)data->offset;
        self->result.bytes = data->size;
    }
    pro__op_end(self, data->size ? 0 : PRO_EOF);
    return false;
}

pro_request pro_find_data(pro_handle *file, uint64_t offset) {
    static const file_call_class kind =
        FILE_CALL_CLASS_WITH("find_data", CALL_FIND_DATA, TAKES_RANGE | TAKES_READ_QUEUE,
                             pro__file_call_prepare, start_find_data, find_data_step);
    return file_call_on_range(&kind, file, offset, 0, 0);
}

pro_request pro_advise(pro_handle *file, uint64_t offset, uint64_t size, pro_advice advice) {
    static const file_call_class kind = FILE_CALL_CLASS("advise", CALL_ADVISE, TAKES_RANGE);
    if ((unsigned)advice > PRO_ADVISE_DONT_NEED)
        return pro_fail(PRO_EINVAL);
    return file_call_on_range(&kind, file, offset, size, advice);
}

/* The kernel may have dropped the pages that it could not write. */
static bool writeback_step(op *self, int64_t outcome) {
    if (outcome == -EIO || pro_error_from_native((int)-outcome) == PRO_ENOSPC)
        self->request.handle->io.descriptor.traits |= TRAIT_SYNC_FAILED;
    return pro__file_call_step(self, outcome);
}

pro_request pro_start_writeback(pro_handle *file, uint64_t offset, uint64_t size) {
    static const file_call_class kind =
        FILE_CALL_CLASS_WITH("start_writeback", CALL_START_WRITEBACK, TAKES_RANGE,
                             pro__file_call_prepare, pro__file_call_start, writeback_step);
    return file_call_on_range(&kind, file, offset, size, 0);
}

static int prepare_stat_volume(pro_op *prepared) {
    pro_handle_type type = handle_type(op_of(prepared)->request.handle);
    bool is_stored = type == PRO_HANDLE_FILE || type == PRO_HANDLE_DIRECTORY;
    return is_stored ? pro__file_call_prepare(prepared) : PRO_EINVAL;
}

pro_request pro_stat_volume(pro_handle *file, pro_volume_info *info) {
    static const file_call_class kind =
        FILE_CALL_CLASS_WITH("stat_volume", CALL_STAT_VOLUME, 0, prepare_stat_volume,
                             pro__file_call_start, pro__file_call_step);
    return info ? file_call_at(&kind, file, NULL, 0, info, 0, 0) : pro_fail(PRO_EINVAL);
}
