/* A file's size, holes and place in the cache. */
#include "requests/file/file_call.h"
#include "requests/stream/stream.h"

enum {
    ARG_OFFSET,
    ARG_SIZE,
    ARG_HOW
};

static int prepare_range(pro_op *prepared) {
    const pro_request *request = &op_of(prepared)->request;
    int error = pro__check_range(request->handle, request->args[ARG_OFFSET].size,
                                 request->args[ARG_SIZE].size);
    return error ? error : pro__file_call_prepare(prepared);
}

#define RANGE_CLASS(name_, flags_, run_)                                                           \
    {                                                                                              \
        .core = {.request = {.name = (name_),                                                      \
                             .state_size = sizeof(file_call),                                      \
                             .flags = (flags_),                                                    \
                             .prepare = prepare_range,                                             \
                             FILE_CALL_HOOKS},                                                     \
                 .step = pro__file_call_step},                                                     \
        .run = (run_)                                                                              \
    }

static pro_request on_range(const file_call_class *kind, pro_handle *file, uint64_t offset,
                            uint64_t size, unsigned how) {
    return file_call_request(kind, file, size_arg(offset), size_arg(size), size_arg(how));
}

static int64_t change_space(file_call *self) {
    const pro_arg *args = self->args;
    if (!args[ARG_SIZE].size)
        return 0;
    return pro__os_change_space(self->place.descriptor, args[ARG_OFFSET].size, args[ARG_SIZE].size,
                                (os_space_change)args[ARG_HOW].size);
}

pro_request pro_allocate_range(pro_handle *file, uint64_t offset, uint64_t size, unsigned flags) {
    static const file_call_class kind =
        RANGE_CLASS("allocate_range", PRO_CLASS_HANDLE, change_space);
    if (flags & ~(unsigned)PRO_ALLOCATE_KEEP_SIZE)
        return pro_fail(PRO_EINVAL);
    return on_range(&kind, file, offset, size, flags ? SPACE_RESERVE : SPACE_EXTEND);
}

pro_request pro_punch_hole(pro_handle *file, uint64_t offset, uint64_t size) {
    static const file_call_class kind = RANGE_CLASS("punch_hole", PRO_CLASS_HANDLE, change_space);
    return on_range(&kind, file, offset, size, SPACE_PUNCH);
}

static int64_t set_size(file_call *self) {
    return pro__os_truncate(self->place.descriptor, self->args[ARG_SIZE].size);
}

pro_request pro_truncate(pro_handle *file, uint64_t size) {
    static const file_call_class kind = RANGE_CLASS("truncate", PRO_CLASS_HANDLE, set_size);
    return on_range(&kind, file, 0, size, 0);
}

static int64_t find_data(file_call *self) {
    os_extent data;
    int outcome = pro__os_find_data(self->place.descriptor, self->args[ARG_OFFSET].size, &data);
    if (outcome)
        return outcome;
    self->progress.error = data.size ? 0 : PRO_EOF;
    self->progress.has_number = data.size;
    self->progress.number = (int64_t)data.offset;
    self->progress.bytes = data.size;
    return 0;
}

pro_request pro_find_data(pro_handle *file, uint64_t offset) {
    static const file_call_class kind = RANGE_CLASS("find_data", PRO_CLASS_READS, find_data);
    return on_range(&kind, file, offset, 0, 0);
}

static int64_t advise(file_call *self) {
    const pro_arg *args = self->args;
    return pro__os_advise(self->place.descriptor, args[ARG_OFFSET].size, args[ARG_SIZE].size,
                          (pro_advice)args[ARG_HOW].size);
}

pro_request pro_advise(pro_handle *file, uint64_t offset, uint64_t size, pro_advice advice) {
    static const file_call_class kind = RANGE_CLASS("advise", PRO_CLASS_HANDLE, advise);
    if ((unsigned)advice > PRO_ADVISE_DONT_NEED)
        return pro_fail(PRO_EINVAL);
    return on_range(&kind, file, offset, size, advice);
}
