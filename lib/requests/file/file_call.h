/* A file call is a request that takes one trip to a file worker.
 *
 * Most of these calls have a ring opcode too, but the kernel hands each of those to a thread of its
 * own, so they would save nothing, and could not do several steps in one trip. */
#ifndef PROACTOR_REQUESTS_FILE_FILE_CALL_H
#define PROACTOR_REQUESTS_FILE_FILE_CALL_H

#include "backend/compound.h"
#include "core/call.h"
#include "requests/claim.h"

/* Where a request has the members of its os_file_args. The class's `takes` chooses between those
 * that share a place. */
enum {
    ARG_PATH = 0,
    ARG_OFFSET = 0,
    ARG_FLAGS = 1,
    ARG_DATA = 2,
    ARG_OTHER_PATH = 3,
    ARG_SIZE = 3,
    ARG_OTHER_HANDLE = 4,
    ARG_PERMISSIONS = 4,
    ARG_NAME = 4
};

enum file_call_takes {
    TAKES_PATH = 1 << 0, /* without one, the request needs a handle */
    TAKES_OTHER_PATH = 1 << 1,
    TAKES_OTHER_HANDLE = 1 << 2, /* which may be NULL */
    TAKES_RANGE = 1 << 3,        /* the offset and size are checked */
    TAKES_READ_QUEUE = 1 << 4,   /* it is ordered with the handle's reads */
    TAKES_NAME = 1 << 5,         /* of an extended attribute */
    TAKES_TWO_PLACES = TAKES_PATH | TAKES_OTHER_PATH | TAKES_OTHER_HANDLE
};

/* The op's state. A call that is not compound uses only `job.args`. */
typedef struct file_call {
    compound job;
    handle_claim *claim;
    union { /* what `job.args.data` points to, for the calls that need it */
        os_attributes attributes;
        os_extent extent;
        os_open open;
        list_batch batch;
    };
} file_call;

typedef struct file_call_class {
    core_class core;
    os_call_code code;
    unsigned takes;
} file_call_class;

int pro__file_call_prepare(pro_op *prepared);
void pro__file_call_start(pro_op *started);
void pro__file_call_cancel(pro_op *cancelled);
void pro__file_call_dispose(pro_op *finished);

/* Ends the op with the outcome, and with what else `job` reports. */
bool pro__file_call_step(op *self, int64_t outcome);

#define FILE_CALL_CLASS_WITH(name_, code_, takes_, prepare_, start_, step_)                        \
    {                                                                                              \
        .core = {.request = {.name = (name_),                                                      \
                             .state_size = sizeof(file_call),                                      \
                             .flags = (takes_)&TAKES_READ_QUEUE ? PRO_CLASS_READS                  \
                                      : (takes_)&TAKES_PATH     ? 0                                \
                                                                : PRO_CLASS_HANDLE,                    \
                             .prepare = (prepare_),                                                \
                             .start = (start_),                                                    \
                             .cancel = pro__file_call_cancel,                                      \
                             .dispose = pro__file_call_dispose},                                   \
                 .step = (step_)},                                                                 \
        .code = (code_), .takes = (takes_)                                                         \
    }

#define FILE_CALL_CLASS(name, code, takes)                                                         \
    FILE_CALL_CLASS_WITH(name, code, takes, pro__file_call_prepare, pro__file_call_start,          \
                         pro__file_call_step)

/* A request on a path, or on `handle` itself if the class takes none. */
static inline pro_request file_call_at(const file_call_class *kind, pro_handle *handle,
                                       const char *path, unsigned flags, const void *data,
                                       uint64_t size, unsigned permissions) {
    return (pro_request){.kind = &kind->core.request,
                         .handle = handle,
                         .args = {{.constant = path},
                                  {.size = flags},
                                  {.constant = data},
                                  {.size = size},
                                  {.size = permissions}}};
}

static inline pro_request file_call_between(const file_call_class *kind, pro_handle *directory,
                                            const char *path, pro_handle *other_directory,
                                            const char *other_path, unsigned flags) {
    pro_request request = file_call_at(kind, directory, path, flags, NULL, 0, 0);
    request.args[ARG_OTHER_PATH].constant = other_path;
    request.args[ARG_OTHER_HANDLE].pointer = other_directory;
    return request;
}

static inline pro_request file_call_on_range(const file_call_class *kind, pro_handle *file,
                                             uint64_t offset, uint64_t size, unsigned flags) {
    pro_request request = file_call_at(kind, file, NULL, flags, NULL, size, 0);
    request.args[ARG_OFFSET].size = offset;
    return request;
}

#endif
