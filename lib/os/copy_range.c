/* Copying a range between two open files. */
#include "os/steps.h"

enum {
    STEP_SIZE = 16 << 20, /* between looks at the stop flag */
    CHUNK_SIZE = 64 << 10,
    CHUNK_ALIGNMENT = 4096
};

static size_t at_most(uint64_t left, size_t most) {
    return left < most ? (size_t)left : most;
}

int pro__os_write_all(pro_fd fd, const void *data, size_t size, uint64_t offset,
                      os_progress *progress) {
    for (size_t done = 0; done < size;) {
        if (atomic_load(&progress->stopping))
            return -ECANCELED;
        int64_t written = step_transfer(CALL_WRITE, fd, (const char *)data + done,
                                        at_most(size - done, STEP_SIZE), offset + done);
        if (written <= 0)
            return written ? (int)written : -EIO;
        done += (size_t)written;
        progress->bytes += (uint64_t)written;
    }
    return 0;
}

/* Shares blocks where the file system can, and gives how far it got. It gives up in silence, since
 * the copy through memory then meets the same error and knows whose it is. Nor is a 0 from it proof
 * of the end: some kernels say that of every file in /proc. */
static uint64_t copy_in_kernel(const os_copy *copy, const os_progress *progress) {
    uint64_t done = 0;
    while (done < copy->size && !atomic_load(&progress->stopping)) {
        int64_t copied = pro__os_copy_in_kernel(copy->from, (int64_t)(copy->from_offset + done),
                                                copy->to, (int64_t)(copy->to_offset + done),
                                                at_most(copy->size - done, STEP_SIZE));
        if (copied <= 0)
            break;
        done += (uint64_t)copied;
    }
    return done;
}

static int copy_through_memory(os_copy *copy, uint64_t done, os_progress *progress) {
    _Alignas(CHUNK_ALIGNMENT) char chunk[CHUNK_SIZE];
    while (done < copy->size) {
        int64_t got =
            step_transfer(CALL_READ, copy->from, chunk, at_most(copy->size - done, sizeof chunk),
                          copy->from_offset + done);
        copy->failed = got < 0 ? PRO_COPY_SOURCE : PRO_COPY_DESTINATION;
        if (got <= 0)
            return (int)got;
        int error =
            pro__os_write_all(copy->to, chunk, (size_t)got, copy->to_offset + done, progress);
        if (error)
            return error;
        done += (uint64_t)got;
    }
    return 0;
}

int pro__os_copy_distinct(os_copy *copy, os_progress *progress) {
    uint64_t further = copy->from_offset > copy->to_offset ? copy->from_offset : copy->to_offset;
    if (copy->size > INT64_MAX - further)
        copy->size = INT64_MAX - further;
    uint64_t done = copy->through_memory ? 0 : copy_in_kernel(copy, progress);
    progress->bytes += done;
    return done < copy->size ? copy_through_memory(copy, done, progress) : 0;
}

static int describe(pro_fd fd, pro_file_info *info) {
    os_descriptor file = step_file(fd);
    return pro__os_stat(&file, NULL, 0, info);
}

int pro__os_copy_range(os_copy *copy, os_progress *progress) {
    pro_file_info from;
    pro_file_info to;
    int error = describe(copy->from, &from);
    if (!error)
        error = describe(copy->to, &to);
    if (error)
        return error;
    if (from.device != to.device || from.inode != to.inode)
        return pro__os_copy_distinct(copy, progress);

    /* Within one file, the copy must not go on to read what it has itself appended. */
    uint64_t end = from.type == PRO_FILE_REGULAR ? from.size : INT64_MAX;
    if (copy->from_offset >= end)
        return 0;
    if (copy->size > end - copy->from_offset)
        copy->size = end - copy->from_offset;
    bool overlap = copy->from_offset < copy->to_offset + copy->size &&
                   copy->to_offset < copy->from_offset + copy->size;
    return overlap ? -EINVAL : pro__os_copy_distinct(copy, progress);
}
