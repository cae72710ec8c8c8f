/* Copying a range between two open files. */
#include "backend/compound.h"

enum {
    STEP_SIZE = 16 << 20, /* between looks at the stop flag */
    CHUNK_SIZE = 64 << 10,
    CHUNK_ALIGNMENT = 4096
};

/* Shares blocks where the file system can, and gives how far it got. It gives up in silence, since
 * the copy through memory then meets the same error and knows whose it is. Nor is a 0 from it proof
 * of the end: some kernels say that of every file in /proc. */
static uint64_t copy_in_kernel(const compound *job, range_copy *copy) {
    uint64_t done = 0;
    while (done < copy->size && !atomic_load(&job->stopping)) {
        int64_t copied =
            FILE_STEP(job, CALL_COPY_IN_KERNEL, {&copy->from, NULL}, {&copy->to, NULL},
                      .offset = copy->from_offset + done, .other_offset = copy->to_offset + done,
                      .size = at_most(copy->size - done, STEP_SIZE));
        if (copied <= 0)
            break;
        done += (uint64_t)copied;
    }
    return done;
}

static int copy_through_memory(compound *job, range_copy *copy, uint64_t done) {
    _Alignas(CHUNK_ALIGNMENT) char chunk[CHUNK_SIZE];
    while (done < copy->size) {
        int64_t got =
            step_transfer(job, CALL_READ, &copy->from, chunk,
                          at_most(copy->size - done, sizeof chunk), copy->from_offset + done);
        copy->failed = got < 0 ? PRO_COPY_SOURCE : PRO_COPY_DESTINATION;
        if (got <= 0)
            return (int)got;
        int error = pro__write_all(job, &copy->to, chunk, (size_t)got, copy->to_offset + done);
        if (error)
            return error;
        done += (uint64_t)got;
    }
    return 0;
}

int pro__copy_distinct(compound *job, range_copy *copy) {
    uint64_t further = copy->from_offset > copy->to_offset ? copy->from_offset : copy->to_offset;
    if (copy->size > INT64_MAX - further)
        copy->size = INT64_MAX - further;
    uint64_t done = copy->through_memory ? 0 : copy_in_kernel(job, copy);
    job->bytes += done;
    return done < copy->size ? copy_through_memory(job, copy, done) : 0;
}

static int copy_checked(compound *job, range_copy *copy) {
    pro_file_info from;
    pro_file_info to;
    int error = step_stat(job, (os_place){&copy->from, NULL}, &from);
    if (!error)
        error = step_stat(job, (os_place){&copy->to, NULL}, &to);
    if (error)
        return error;
    if (from.device != to.device || from.inode != to.inode)
        return pro__copy_distinct(job, copy);

    /* Within one file, the copy must not go on to read what it has itself appended. */
    uint64_t end = from.type == PRO_FILE_REGULAR ? from.size : INT64_MAX;
    if (copy->from_offset >= end)
        return 0;
    if (copy->size > end - copy->from_offset)
        copy->size = end - copy->from_offset;
    bool overlap = copy->from_offset < copy->to_offset + copy->size &&
                   copy->to_offset < copy->from_offset + copy->size;
    return overlap ? -EINVAL : pro__copy_distinct(job, copy);
}

int pro__copy_range(compound *job) {
    const os_file_args *args = &job->args;
    const os_descriptor *to = args->other.descriptor;
    range_copy copy = {.from = step_file(args->place.descriptor->fd),
                       .to = step_file(to->fd),
                       .from_offset = args->offset,
                       .to_offset = args->other_offset,
                       .size = args->size,
                       .through_memory = to->syncs_writes};
    int error = copy_checked(job, &copy);
    job->side = copy.failed;
    if (!error && copy.size && !job->bytes)
        job->error = PRO_EOF;
    /* The source ended inside a block, which a direct write cannot do. */
    if (error == -EINVAL && copy.failed == PRO_COPY_DESTINATION && os_is_direct(to))
        job->error = PRO_EALIGN;
    return error;
}
