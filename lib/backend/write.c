/* Writes that take more than one step. */
#include "backend/compound.h"

enum {
    WRITE_SIZE_MAX = 16 << 20, /* between looks at the stop flag */
    ZEROS_SIZE = 64 << 10,
    ZEROS_ALIGNMENT = 4096,
    ZEROS_PER_CALL = 16
};

int pro__write_all(compound *job, os_descriptor *file, const void *data, size_t size,
                   uint64_t offset) {
    for (size_t done = 0; done < size;) {
        if (atomic_load(&job->stopping))
            return -ECANCELED;
        int64_t written = step_transfer(job, CALL_WRITE, file, (const char *)data + done,
                                        at_most(size - done, WRITE_SIZE_MAX), offset + done);
        if (written <= 0)
            return written ? (int)written : -EIO;
        done += (size_t)written;
        job->bytes += (uint64_t)written;
    }
    return 0;
}

size_t pro__size_to_write(const os_call *call) {
    if (call->events == CALL_WRITE)
        return call->size;
    const os_message *message = call->data;
    size_t size = 0;
    for (size_t i = 0; i < message->count; i++)
        size += message->pieces[i].size;
    return size;
}

int64_t pro__write_and_sync(backend *self, const os_call *call) {
    os_call write = *call;
    write.code = call->events;
    write.events = 0;
    size_t size = pro__size_to_write(call);
    int64_t written = size ? backend_perform(self, &write) : 0;
    if (written < 0 || (size_t)written < size)
        return written;
    int64_t synced;
    do /* the core would answer EINTR by writing again */
        synced =
            BACKEND_CALL(self, CALL_SYNC, .descriptor = call->descriptor, .flags = CALL_DATA_ONLY);
    while (synced == -EINTR);
    return synced < 0 ? ONLY_SYNC_FAILED + synced : written;
}

int pro__write_zeros(compound *job) {
    _Alignas(ZEROS_ALIGNMENT) char zeros[ZEROS_SIZE] = {0};
    os_descriptor *file = job->args.place.descriptor;
    job->side = PRO_COPY_DESTINATION;
    while (job->bytes < job->args.size) {
        if (atomic_load(&job->stopping))
            return -ECANCELED;
        pro_iovec pieces[ZEROS_PER_CALL];
        os_message message = {.pieces = pieces};
        size_t size = at_most(job->args.size - job->bytes, ZEROS_PER_CALL * sizeof zeros);
        for (size_t at = 0; at < size; at += sizeof zeros)
            pieces[message.count++] = (pro_iovec){zeros, at_most(size - at, sizeof zeros)};
        int64_t written = step_transfer(job, CALL_WRITE_MESSAGE, file, &message, size,
                                        job->args.offset + job->bytes);
        if (written <= 0)
            return written ? (int)written : -EIO;
        job->bytes += (uint64_t)written;
    }
    return 0;
}
