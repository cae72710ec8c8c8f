/* Reading and writing a whole file: open, transfer, close, with one child op in turn. */
#include <proactor/buffered.h>
#include <proactor/file.h>
#include <proactor/io.h>

#include "async/result.h"
#include "base/list.h"

#include <string.h>

#define DEFAULT_LIMIT ((size_t)64 * 1024 * 1024)
#define FIRST_CAPACITY ((size_t)4096)
#define NEW_FILE_PERMISSIONS 0666

/* It knows its allocator, so that it can be freed anywhere and after the loop. */
typedef struct contents {
    pro_allocator allocator;
    size_t capacity; /* not counting the NUL */
    max_align_t data[];
} contents;

typedef struct transfer {
    pro_op child;
    pro_op *op;
    pro_handle *file;
    pro_file_info info;
    contents *read;
    size_t limit;
    pro_result outcome; /* its `bytes` counts along */
    char byte_past_limit;
    bool writes;
    bool started;
    bool open_ended_early; /* while held: the loop is being destroyed */
} transfer;

enum {
    ARG_PATH,
    ARG_SIZE,
    ARG_DATA,
    ARG_WRITES
};

static void contents_free(void *data) {
    contents *block = CONTAINER_OF(data, contents, data);
    block->allocator.release(block->allocator.state, block, sizeof *block + block->capacity + 1);
}

/* One byte more than is expected, so that the read which finds the end has room. */
static bool grow(transfer *job) {
    uint64_t wanted = job->read ? (uint64_t)job->read->capacity * 2 : job->info.size;
    if (wanted < FIRST_CAPACITY)
        wanted = FIRST_CAPACITY;
    size_t capacity = (wanted < job->limit ? (size_t)wanted : job->limit) + 1;
    const pro_allocator *allocator = pro_loop_allocator(pro_op_loop(job->op));
    contents *block = allocator->allocate(allocator->state, sizeof *block + capacity + 1);
    if (!block)
        return false;
    block->allocator = *allocator;
    block->capacity = capacity;
    if (job->read) {
        memcpy(block->data, job->read->data, (size_t)job->outcome.bytes);
        contents_free(job->read->data);
    }
    job->read = block;
    return true;
}

static void run(transfer *job, pro_request request, pro_handler *handler) {
    pro_submit(pro_op_loop(job->op), &job->child, pro_background(request), handler, job);
}

static void on_closed(pro_op *op, pro_result result, void *arg) {
    (void)op;
    transfer *job = arg;
    if (job->writes && !job->outcome.error) {
        job->outcome.error = result.error;
        job->outcome.native = result.native;
    }
    if (job->read) {
        ((char *)job->read->data)[job->outcome.bytes] = '\0';
        job->outcome.type = PRO_VALUE_POINTER;
        job->outcome.pointer = job->read->data;
        job->outcome.destroy = contents_free;
    }
    pro_op_finish(job->op, job->outcome);
}

static void end(transfer *job, int error, int native) {
    job->outcome.error = error;
    job->outcome.native = native;
    if (job->file)
        run(job, pro_close(job->file), on_closed);
    else
        on_closed(&job->child, (pro_result){0}, job);
}

static pro_handler on_moved;

static void read_on(transfer *job) {
    size_t have = (size_t)job->outcome.bytes;
    if (have > job->limit)
        end(job, PRO_ETOOLONG, 0);
    else if (pro_op_cancelled(job->op))
        end(job, PRO_ECANCELED, 0);
    else if ((!job->read || have == job->read->capacity) && !grow(job))
        end(job, PRO_ENOMEM, 0);
    else
        run(job,
            pro_read(job->file ? job->file : pro_op_request(job->op)->handle,
                     (char *)job->read->data + have, job->read->capacity - have),
            on_moved);
}

static void on_moved(pro_op *op, pro_result result, void *arg) {
    (void)op;
    transfer *job = arg;
    job->outcome.bytes += result.bytes;
    if (job->writes || result.error)
        end(job, result.error == PRO_EOF ? 0 : result.error, result.native);
    else
        read_on(job);
}

/* The size is a hint, so it takes a byte past the limit to show that a file is too long. */
static void on_limit_probed(pro_op *op, pro_result result, void *arg) {
    (void)op;
    transfer *job = arg;
    job->info.size = 0;
    if (result.bytes)
        end(job, PRO_ETOOLONG, 0);
    else
        read_on(job);
}

static void on_opened(pro_op *op, pro_result result, void *arg) {
    (void)op;
    transfer *job = arg;
    const pro_arg *args = pro_op_request(job->op)->args;
    if (!job->started) {
        job->open_ended_early = true;
        job->outcome = result;
        return;
    }
    job->file = result.error ? NULL : result.handle;
    if (job->info.type != PRO_FILE_REGULAR)
        job->info.size = 0;
    if (result.error)
        end(job, result.error, result.native);
    else if (job->writes) /* even if cancelled meanwhile: the old contents are gone already */
        run(job, pro_write(job->file, args[ARG_DATA].constant, (size_t)args[ARG_SIZE].size),
            on_moved);
    else if (job->info.type == PRO_FILE_DIRECTORY)
        end(job, PRO_EISDIR, 0);
    else if (job->info.size > job->limit)
        run(job, pro_read_at(job->file, &job->byte_past_limit, 1, job->limit), on_limit_probed);
    else
        read_on(job);
    /* A pipe, unlike a file, may never take the data. */
    if (job->writes && pro_op_cancelled(job->op) && job->info.type != PRO_FILE_REGULAR)
        pro_cancel(&job->child);
}

static int transfer_prepare(pro_op *op) {
    transfer *job = pro_op_state(op);
    uint64_t limit = pro_op_request(op)->args[ARG_SIZE].size;
    job->op = op;
    job->limit = limit > SIZE_MAX / 4 ? SIZE_MAX / 4 : (size_t)limit;
    if (!limit)
        job->limit = DEFAULT_LIMIT;
    return 0;
}

static int path_prepare(pro_op *op) {
    transfer *job = pro_op_state(op);
    const pro_arg *args = pro_op_request(op)->args;
    transfer_prepare(op);
    job->writes = args[ARG_WRITES].number;
    unsigned flags =
        job->writes ? PRO_OPEN_WRITE | PRO_OPEN_CREATE | PRO_OPEN_TRUNCATE : PRO_OPEN_READ;
    pro_request open =
        pro_open_at(NULL, args[ARG_PATH].constant, flags, NEW_FILE_PERMISSIONS, &job->info);
    return pro_hold(pro_op_loop(op), &job->child, pro_background(open), on_opened, job);
}

static void path_start(pro_op *op) {
    transfer *job = pro_op_state(op);
    job->started = true;
    if (job->open_ended_early)
        pro_op_finish(op, job->outcome);
    else if (!pro_op_cancelled(op))
        pro_launch(&job->child);
}

static void handle_start(pro_op *op) {
    read_on(pro_op_state(op));
}

static void transfer_cancel(pro_op *op) {
    transfer *job = pro_op_state(op);
    pro_cancel_with(&job->child, pro_op_cancelled(op));
}

static void transfer_dispose(pro_op *op) {
    transfer *job = pro_op_state(op);
    pro_handle_release(job->file);
}

static const pro_class path_class = {.name = "whole_file",
                                     .state_size = sizeof(transfer),
                                     .flags = PRO_CLASS_ALWAYS_STARTS,
                                     .prepare = path_prepare,
                                     .start = path_start,
                                     .cancel = transfer_cancel,
                                     .dispose = transfer_dispose};

static const pro_class to_end_class = {.name = "read_to_end",
                                       .state_size = sizeof(transfer),
                                       .flags = PRO_CLASS_HANDLE,
                                       .prepare = transfer_prepare,
                                       .start = handle_start,
                                       .cancel = transfer_cancel};

pro_request pro_read_to_end(pro_handle *handle, size_t limit) {
    return (pro_request){
        .kind = &to_end_class, .handle = handle, .args = {[ARG_SIZE] = {.size = limit}}};
}

pro_request pro_read_file(const char *path, size_t limit) {
    return (pro_request){.kind = &path_class,
                         .args = {[ARG_PATH] = {.constant = path}, [ARG_SIZE] = {.size = limit}}};
}

pro_request pro_write_file(const char *path, const void *data, size_t size) {
    if (size && !data)
        return pro_fail(PRO_EINVAL);
    return (pro_request){.kind = &path_class,
                         .args = {[ARG_PATH] = {.constant = path},
                                  [ARG_SIZE] = {.size = size},
                                  [ARG_DATA] = {.constant = data},
                                  [ARG_WRITES] = {.number = true}}};
}
