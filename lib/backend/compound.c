/* Dispatching compound calls, and the short ones. */
#include "backend/compound.h"

#include <string.h>

enum {
    BATCH_ENTRIES = 256
};

/* Copies from the file itself, which unlike a pro_file_info has its access control lists. */
static int64_t copy_permissions(const compound *job) {
    const os_file_args *args = &job->args;
    pro_file_info from;
    pro_file_info to;
    int error = step_stat(job, args->place, &from);
    if (!error)
        error = step_stat(job, args->other, &to);
    if (error)
        return error;
    if (from.type == PRO_FILE_SYMLINK || to.type == PRO_FILE_SYMLINK)
        return -ELOOP;
    os_attributes wanted = os_attributes_like(&from, PRO_COPY_PERMISSIONS);
    wanted.model = &args->place;
    wanted.is_directory &= to.type == PRO_FILE_DIRECTORY;
    return FILE_STEP(job, CALL_SET_ATTRIBUTES, args->other, .data = &wanted,
                     .flags = args->other.path ? PRO_OPEN_NO_FOLLOW : 0);
}

static listed_entry *copy_entry(const pro_allocator *allocator, const pro_entry *entry) {
    size_t name_size = strlen(entry->name) + 1;
    listed_entry *block = allocator_take(allocator, sizeof *block + name_size);
    if (!block)
        return NULL;
    *block =
        (listed_entry){.entry = *entry, .allocator = *allocator, .size = sizeof *block + name_size};
    block->entry.name = memcpy(block->name, entry->name, name_size);
    return block;
}

static int64_t read_batch(const compound *job, list_batch *batch) {
    unsigned flags = job->args.flags;
    if (!batch->directory) {
        int64_t error = FILE_STEP(job, CALL_OPEN_DIRECTORY, job->args.place,
                                  .data = &batch->directory, .flags = flags & ~PRO_LIST_INFO);
        if (error)
            return error;
    }
    listed_entry **tail = &batch->entries;
    for (int i = 0; i < BATCH_ENTRIES && !atomic_load(&job->stopping); i++) {
        pro_entry entry;
        os_exchange next = {batch->directory, &entry};
        int64_t outcome = BACKEND_CALL(job->backend, CALL_READ_DIRECTORY, .data = &next,
                                       .value = flags & PRO_LIST_INFO);
        if (outcome <= 0)
            return outcome;
        *tail = copy_entry(batch->allocator, &entry);
        if (!*tail)
            return -ENOMEM;
        tail = &(*tail)->next;
    }
    return 1;
}

/* It has no `compound`, so that it needs no memory. Its `data` is an os_extent. */
static int64_t unlock_range(backend *self, const os_call *call) {
    const os_extent *range = call->data;
    os_file_args args = {.place.descriptor = call->descriptor,
                         .offset = range->offset,
                         .size = range->size,
                         .flags = RANGE_UNLOCK};
    return BACKEND_CALL(self, CALL_LOCK_RANGE, .data = &args);
}

int64_t pro__perform_compound(backend *self, const os_call *call) {
    if (call->code == CALL_WRITE_AND_SYNC)
        return pro__write_and_sync(self, call);
    if (call->code == CALL_UNLOCK_RANGE)
        return unlock_range(self, call);
    compound *job = call->data;
    job->backend = self;
    switch (call->code) {
    case CALL_REPLACE_FILE:
        return pro__replace_file(job);
    case CALL_COPY_FILE:
        return pro__copy_file(job);
    case CALL_COPY_FILES:
        return pro__copy_files(job);
    case CALL_COPY_RANGE:
        return pro__copy_range(job);
    case CALL_WRITE_ZEROS:
        return pro__write_zeros(job);
    case CALL_COPY_PERMISSIONS:
        return copy_permissions(job);
    default:
        return read_batch(job, job->args.data);
    }
}
