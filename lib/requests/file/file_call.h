/* An file_call is a request that is one trip to a file worker.
 *
 * Most of these calls have a ring opcode too, but the kernel hands each of those to a thread of its
 * own, so they would save nothing, and could not do several steps in one trip. */
#ifndef PROACTOR_REQUESTS_FILE_FILE_CALL_H
#define PROACTOR_REQUESTS_FILE_FILE_CALL_H

#include "core/call.h"
#include "os/path.h"
#include "requests/claim.h"

/* The arguments that an file_call's class can ask to have copied or claimed. */
enum {
    FILE_CALL_PATH = 0,
    FILE_CALL_OTHER_PATH = 3,
    FILE_CALL_OTHER_HANDLE = 4
};

enum file_call_takes {
    TAKES_PATH = 1 << 0,
    TAKES_OTHER_PATH = 1 << 1,
    TAKES_OTHER_HANDLE = 1 << 2, /* which may be NULL */
    TAKES_TWO_PLACES = TAKES_PATH | TAKES_OTHER_PATH | TAKES_OTHER_HANDLE
};

/* The op's state. A class that needs more puts this first in a struct of its own. */
typedef struct file_call {
    os_routine routine;
    op *op;
    const pro_arg *args;
    os_place place; /* the request's handle, and FILE_CALL_PATH */
    os_place other;
    os_progress progress;
    handle_claim *claim;
} file_call;

typedef struct file_call_class {
    core_class core;
    unsigned takes;
    /* On a worker. Gives a negated errno, or anything else for success. */
    int64_t (*run)(file_call *self);
} file_call_class;

int pro__file_call_prepare(pro_op *prepared);
void pro__file_call_start(pro_op *started);
void pro__file_call_cancel(pro_op *cancelled);
void pro__file_call_dispose(pro_op *finished);

/* Ends the op with the outcome, and with what is in `progress`. */
bool pro__file_call_step(op *self, int64_t outcome);

/* The members of a pro_class that nearly all file_calls share. */
#define FILE_CALL_HOOKS                                                                            \
    .start = pro__file_call_start, .cancel = pro__file_call_cancel,                                \
    .dispose = pro__file_call_dispose

#define FILE_CALL_CLASS(name_, flags_, takes_, run_)                                               \
    {                                                                                              \
        .core = {.request = {.name = (name_),                                                      \
                             .state_size = sizeof(file_call),                                      \
                             .flags = (flags_),                                                    \
                             .prepare = pro__file_call_prepare,                                    \
                             FILE_CALL_HOOKS},                                                     \
                 .step = pro__file_call_step},                                                     \
        .takes = (takes_), .run = (run_)                                                           \
    }

/* A request with a path and two arguments of its own, or with three and no path. */
static inline pro_request file_call_request(const file_call_class *kind, pro_handle *handle,
                                            pro_arg first, pro_arg second, pro_arg third) {
    return (pro_request){
        .kind = &kind->core.request, .handle = handle, .args = {first, second, third}};
}

static inline pro_arg pointer_arg(const void *pointer) {
    return (pro_arg){.constant = pointer};
}

static inline pro_arg size_arg(uint64_t size) {
    return (pro_arg){.size = size};
}

#define NO_ARG size_arg(0)

/* A request with two places, and `flags` as its argument 1. */
static inline pro_request file_call_between(const file_call_class *kind, pro_handle *directory,
                                            const char *path, pro_handle *other_directory,
                                            const char *other_path, unsigned flags) {
    pro_request request =
        file_call_request(kind, directory, pointer_arg(path), size_arg(flags), NO_ARG);
    request.args[FILE_CALL_OTHER_PATH].constant = other_path;
    request.args[FILE_CALL_OTHER_HANDLE].pointer = other_directory;
    return request;
}

#endif
