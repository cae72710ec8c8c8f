/* A compound call is a sequence of file calls that a worker makes in one trip. The backend gets
 * each step separately, so it can fail any of them, or stop between two. */
#ifndef PROACTOR_BACKEND_COMPOUND_H
#define PROACTOR_BACKEND_COMPOUND_H

#include "backend/backend.h"
#include "base/memory.h"
#include "os/path.h"

#include <stdatomic.h>

/* The `data` of a compound call: its arguments, and what it reports besides its outcome. */
typedef struct compound {
    os_file_args args;
    backend *backend;
    uint64_t bytes;
    bool has_side;
    pro_copy_side side;   /* which file a failed copy blames */
    int error;            /* a PRO_E* that says more than the outcome, or 0 */
    atomic_bool stopping; /* makes it give -ECANCELED between two steps */
} compound;

/* It has its own allocator, so that it can be freed on any thread and after the loop. */
typedef struct listed_entry {
    pro_entry entry;
    struct listed_entry *next;
    pro_allocator allocator;
    size_t size;
    char name[];
} listed_entry;

/* The `args.data` of a CALL_LIST_BATCH, whose outcome is 1 if there may be more entries. */
typedef struct list_batch {
    const pro_allocator *allocator;
    os_directory *directory; /* opened by the first call */
    listed_entry *entries;
} list_batch;

int pro__replace_file(compound *job);
int pro__copy_file(compound *job);
int pro__copy_files(compound *job); /* `args.data` and `args.size` are its pro_copy_items */
int pro__copy_range(compound *job);
int pro__write_zeros(compound *job);

/* CALL_WRITE_AND_SYNC has no `compound`. It is described as the write whose code is in `events`,
 * and has that write's outcome. A CALL_SYNC of the data follows only if the write was not short. If
 * that fails, the outcome is the sync's plus ONLY_SYNC_FAILED. */
#define ONLY_SYNC_FAILED INT64_C(-0x100000)
int64_t pro__write_and_sync(backend *self, const os_call *call);

/* How many bytes such a call is to write. */
size_t pro__size_to_write(const os_call *call);

/* Steps */

static inline size_t at_most(uint64_t left, size_t most) {
    return left < most ? (size_t)left : most;
}

/* Makes a file call. The arguments are members of an os_file_args. */
#define FILE_STEP(job, code, ...)                                                                  \
    BACKEND_CALL((job)->backend, code, .data = &(os_file_args){__VA_ARGS__})

/* Describes `fd` as a plain file, whatever else is known about it. */
static inline os_descriptor step_file(pro_fd fd) {
    return (os_descriptor){
        .fd = fd, .traits = TRAIT_OWNED | TRAIT_UNPOLLABLE, .type = PRO_HANDLE_FILE};
}

/* `flags` are pro_open_flags. After a failure, the `fd` of `opened` is negative. */
static inline int step_open(const compound *job, os_place place, unsigned flags,
                            unsigned permissions, os_descriptor *opened) {
    os_open open = {.path = place.path, .flags = flags, .permissions = permissions};
    *opened = step_file((pro_fd)BACKEND_CALL(job->backend, CALL_OPEN,
                                             .descriptor = place.descriptor, .data = &open));
    if (flags & PRO_OPEN_DIRECTORY)
        opened->type = PRO_HANDLE_DIRECTORY;
    return opened->fd < 0 ? (int)opened->fd : 0;
}

/* Does not follow a symlink. */
static inline int step_stat(const compound *job, os_place place, pro_file_info *info) {
    return (int)FILE_STEP(job, CALL_STAT, place, .data = info, .flags = PRO_OPEN_NO_FOLLOW);
}

static inline int64_t step_transfer(const compound *job, os_call_code code, os_descriptor *file,
                                    const void *data, size_t size, uint64_t offset) {
    return backend_perform(job->backend,
                           &(os_call){file, (void *)data, size, (int64_t)offset, .code = code});
}

static inline int step_sync(const compound *job, os_descriptor *file) {
    return (int)BACKEND_CALL(job->backend, CALL_SYNC, .descriptor = file);
}

/* Closes a file that was written, and gives `error` or else the close's own. */
static inline int step_close(const compound *job, const os_descriptor *file, int error) {
    int closed = backend_close(job->backend, file);
    return error ? error : closed;
}

/* Adds what it wrote to `job->bytes`. */
int pro__write_all(compound *job, os_descriptor *file, const void *data, size_t size,
                   uint64_t offset);

typedef struct range_copy {
    os_descriptor from;
    os_descriptor to;
    uint64_t from_offset;
    uint64_t to_offset;
    uint64_t size;
    bool through_memory;  /* so that no write is tried twice */
    pro_copy_side failed; /* set along with an error */
} range_copy;

/* Copies between two files that differ, and adds the count to `job->bytes`. */
int pro__copy_distinct(compound *job, range_copy *copy);

#endif
