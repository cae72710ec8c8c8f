/* Reading and writing a whole file: open, transfer, close, one child op after another. */
#include <proactor/buffered.h>
#include <proactor/file.h>
#include <proactor/io.h>

#include "async/result.h"
#include "base/list.h"

#include <string.h>

#define DEFAULT_LIMIT ((size_t)64 * 1024 * 1024)
#define FIRST_CAPACITY ((size_t)4096)
#define NEW_FILE_PERMISSIONS 0666

/* It stores its allocator, so that it can be freed on any thread and after the loop is gone. */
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
    pro_result outcome; /* its `bytes` is the count so far */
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
static bool grow(transfer *self) {
    uint64_t wanted = self->read ? (uint64_t)self->read->capacity * 2 : self->info.size;
    if (wanted < FIRST_CAPACITY)
        wanted = FIRST_CAPACITY;
    size_t capacity = (wanted < self->limit ? (size_t)wanted : self->limit) + 1;
    const pro_allocator *allocator = pro_loop_allocator(pro_op_loop(self->op));
    contents *block = allocator->allocate(allocator->state, sizeof *block + capacity + 1);
    if (!block)
        return false;
    block->allocator = *allocator;
    block->capacity = capacity;
    if (self->read) {
        memcpy(block->data, self->read->data, (size_t)self->outcome.bytes);
        contents_free(self->read->data);
    }
    self->read = block;
    return true;
}

static void start_child(transfer *self, pro_request request, pro_handler *handler) {
    pro_submit(pro_op_loop(self->op), &self->child, pro_background(request), handler, self);
}

static void on_closed(pro_op *op, pro_result result, void *arg) {
    (void)op;
    transfer *self = arg;
    if (self->writes && !self->outcome.error) {
        self->outcome.error = result.error;
        self->outcome.native = result.native;
    }
    if (self->read) {
        ((char *)self->read->data)[self->outcome.bytes] = '\0';
        self->outcome.type = PRO_VALUE_POINTER;
        self->outcome.pointer = self->read->data;
        self->outcome.destroy = contents_free;
    }
    pro_op_finish(self->op, self->outcome);
}

static void close_and_finish(transfer *self, int error, int native) {
    self->outcome.error = error;
    self->outcome.native = native;
    if (self->file)
        start_child(self, pro_close(self->file), on_closed);
    else
        on_closed(&self->child, (pro_result){0}, self);
}

static pro_handler on_transferred;

static void read_more(transfer *self) {
    size_t have = (size_t)self->outcome.bytes;
    if (have > self->limit)
        close_and_finish(self, PRO_ETOOLONG, 0);
    else if (pro_op_cancelled(self->op))
        close_and_finish(self, PRO_ECANCELED, 0);
    else if ((!self->read || have == self->read->capacity) && !grow(self))
        close_and_finish(self, PRO_ENOMEM, 0);
    else
        start_child(self,
                    pro_read(self->file ? self->file : pro_op_request(self->op)->handle,
                             (char *)self->read->data + have, self->read->capacity - have),
                    on_transferred);
}

static void on_transferred(pro_op *op, pro_result result, void *arg) {
    (void)op;
    transfer *self = arg;
    self->outcome.bytes += result.bytes;
    if (self->writes || result.error)
        close_and_finish(self, result.error == PRO_EOF ? 0 : result.error, result.native);
    else
        read_more(self);
}

/* The size is a hint, so it takes a byte past the limit to show that a file is too long. */
static void on_limit_probed(pro_op *op, pro_result result, void *arg) {
    (void)op;
    transfer *self = arg;
    self->info.size = 0;
    if (result.bytes)
        close_and_finish(self, PRO_ETOOLONG, 0);
    else
        read_more(self);
}

static void on_opened(pro_op *op, pro_result result, void *arg) {
    (void)op;
    transfer *self = arg;
    const pro_arg *args = pro_op_request(self->op)->args;
    if (!self->started) {
        self->open_ended_early = true;
        self->outcome = result;
        return;
    }
    self->file = result.error ? NULL : result.handle;
    if (self->info.type != PRO_FILE_REGULAR)
        self->info.size = 0;
    if (result.error)
        close_and_finish(self, result.error, result.native);
    else if (self->writes) /* even if cancelled meanwhile: the old contents are gone already */
        start_child(self,
                    pro_write(self->file, args[ARG_DATA].constant, (size_t)args[ARG_SIZE].size),
                    on_transferred);
    else if (self->info.type == PRO_FILE_DIRECTORY)
        close_and_finish(self, PRO_EISDIR, 0);
    else if (self->info.size > self->limit)
        start_child(self, pro_read_at(self->file, &self->byte_past_limit, 1, self->limit),
                    on_limit_probed);
    else
        read_more(self);
    /* A pipe, unlike a file, may never take the data. */
    if (self->writes && pro_op_cancelled(self->op) && self->info.type != PRO_FILE_REGULAR)
        pro_cancel(&self->child);
}

static int transfer_prepare(pro_op *op) {
    transfer *self = pro_op_state(op);
    uint64_t limit = pro_op_request(op)->args[ARG_SIZE].size;
    self->op = op;
    self->limit = limit > SIZE_MAX / 4 ? SIZE_MAX / 4 : (size_t)limit;
    if (!limit)
        self->limit = DEFAULT_LIMIT;
    return 0;
}

static int path_prepare(pro_op *op) {
    transfer *self = pro_op_state(op);
    const pro_arg *args = pro_op_request(op)->args;
    transfer_prepare(op);
    self->writes = args[ARG_WRITES].number;
    unsigned flags =
        self->writes ? PRO_OPEN_WRITE | PRO_OPEN_CREATE | PRO_OPEN_TRUNCATE : PRO_OPEN_READ;
    pro_request open =
        pro_open_at(NULL, args[ARG_PATH].constant, flags, NEW_FILE_PERMISSIONS, &self->info);
    return pro_hold(pro_op_loop(op), &self->child, pro_background(open), on_opened, self);
}

static void path_start(pro_op *op) {
    transfer *self = pro_op_state(op);
    self->started = true;
    if (self->open_ended_early)
        pro_op_finish(op, self->outcome);
    else if (!pro_op_cancelled(op))
        pro_launch(&self->child);
}

static void handle_start(pro_op *op) {
    read_more(pro_op_state(op));
}

static void transfer_cancel(pro_op *op) {
    transfer *self = pro_op_state(op);
    pro_cancel_with(&self->child, pro_op_cancelled(op));
}

static void transfer_dispose(pro_op *op) {
    transfer *self = pro_op_state(op);
    pro_handle_release(self->file);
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
