/* The steps, all of which may block, that a worker takes to copy or replace a file. */
#ifndef PROACTOR_OS_STEPS_H
#define PROACTOR_OS_STEPS_H

#include "os/call.h"
#include "os/path.h"

/* All that a step needs to know of a file. */
static inline os_descriptor step_file(pro_fd fd) {
    return (os_descriptor){
        .fd = fd, .traits = TRAIT_OWNED | TRAIT_UNPOLLABLE, .type = PRO_HANDLE_FILE};
}

/* `flags` are pro_open_flags. After a failure, the `fd` of `opened` is negative. */
static inline int step_open(os_place place, unsigned flags, unsigned permissions,
                            os_descriptor *opened) {
    os_open open = {.path = place.path, .flags = flags, .permissions = permissions};
    os_call call = {.descriptor = place.descriptor, .data = &open, .code = CALL_OPEN};
    *opened = step_file((pro_fd)pro__os_perform(&call));
    if (flags & PRO_OPEN_DIRECTORY)
        opened->type = PRO_HANDLE_DIRECTORY;
    return opened->fd < 0 ? (int)opened->fd : 0;
}

static inline int64_t step_transfer(os_call_code code, pro_fd fd, const void *data, size_t size,
                                    uint64_t offset) {
    os_descriptor file = step_file(fd);
    return pro__os_perform(&(os_call){&file, (void *)data, size, (int64_t)offset, .code = code});
}

static inline int step_sync(os_descriptor *file) {
    return (int)pro__os_perform(&(os_call){.descriptor = file, .code = CALL_SYNC});
}

/* Closes a file that was written, and gives `error` or else the close's own. */
static inline int step_close(const os_descriptor *file, int error) {
    int closed = pro__os_let_go(file);
    return error ? error : closed;
}

/* Adds what it wrote to `progress`. */
int pro__os_write_all(pro_fd fd, const void *data, size_t size, uint64_t offset,
                      os_progress *progress);

/* pro__os_copy_range between files that are known to differ. */
int pro__os_copy_distinct(os_copy *copy, os_progress *progress);

/* Gives the bytes copied, or 0 or less where the kernel will not. */
int64_t pro__os_copy_in_kernel(pro_fd from, int64_t from_offset, pro_fd to, int64_t to_offset,
                               size_t size);

#endif
