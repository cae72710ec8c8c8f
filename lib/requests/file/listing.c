/* Listing a directory: a worker reads a batch of entries, and the loop hands them out. */
#include "requests/file/file_call.h"

#include <string.h>

enum {
    ARG_FLAGS = 1,
    BATCH_ENTRIES = 256
};

/* It knows its allocator, so that it can be freed anywhere and after the loop. */
typedef struct listed {
    pro_entry entry;
    struct listed *next;
    pro_allocator allocator;
    size_t size;
    char name[];
} listed;

/* All but `file_call` are the worker's while the op is calling. */
typedef struct listing {
    file_call file_call;
    os_listing *directory;
    listed *batch;
    bool ended;
    int64_t end; /* the outcome of the call that ended it */
} listing;

static void free_entry(void *entry) {
    listed *block = entry;
    allocator_give(&block->allocator, block, block->size);
}

static listed *copy_entry(const pro_allocator *allocator, const pro_entry *entry) {
    size_t name_size = strlen(entry->name) + 1;
    listed *block = allocator_take(allocator, sizeof *block + name_size);
    if (!block)
        return NULL;
    *block = (listed){.entry = *entry, .allocator = *allocator, .size = sizeof *block + name_size};
    block->entry.name = memcpy(block->name, entry->name, name_size);
    return block;
}

/* Gives 1 if there may be more, and 0 at the end. */
static int64_t read_batch(file_call *base) {
    listing *self = CONTAINER_OF(base, listing, file_call);
    unsigned flags = (unsigned)base->args[ARG_FLAGS].size;
    if (!self->directory) {
        int error = pro__os_listing_open(base->place, flags & ~PRO_LIST_INFO, &self->directory);
        if (error)
            return error;
    }
    listed **tail = &self->batch;
    for (int i = 0; i < BATCH_ENTRIES && !atomic_load(&base->progress.stopping); i++) {
        pro_entry entry;
        int outcome = pro__os_listing_next(self->directory, flags & PRO_LIST_INFO, &entry);
        if (outcome <= 0)
            return outcome;
        *tail = copy_entry(pro_loop_allocator(base->op->loop), &entry);
        if (!*tail)
            return -ENOMEM;
        tail = &(*tail)->next;
    }
    return 1;
}

static bool batch_step(op *self, int64_t outcome) {
    listing *state = self->state;
    state->ended = outcome <= 0;
    state->end = outcome;
    if (self->cancel_reason)
        pro__op_end(self, PRO_ECANCELED);
    else
        pro_op_offer(op_public(self));
    return false;
}

static void start_listing(pro_op *started) {
    op *self = op_of(started);
    const listing *state = self->state;
    if (self->calling)
        return;
    if (state->batch)
        pro_op_offer(started);
    else if (!state->ended)
        pro__file_call_start(started);
    else if (state->end == 0 || state->end == -EXDEV)
        pro__op_end(self, state->end ? PRO_EOUTSIDE : PRO_EOF);
    else
        pro__op_end_native(self, state->end);
}

static bool take_entry(pro_op *offering, pro_result *result) {
    const op *self = op_of(offering);
    listing *state = self->state;
    if (self->calling || !state->batch)
        return false;
    *result = (pro_result){
        .type = PRO_VALUE_POINTER, .pointer = &state->batch->entry, .destroy = free_entry};
    state->batch = state->batch->next;
    return true;
}

static void dispose_listing(pro_op *finished) {
    listing *state = op_of(finished)->state;
    for (listed *unread; (unread = state->batch);) {
        state->batch = unread->next;
        free_entry(unread);
    }
    if (state->directory)
        pro__os_listing_close(state->directory);
    pro__file_call_dispose(finished);
}

pro_request pro_list(pro_handle *directory, const char *path, unsigned flags) {
    static const file_call_class kind = {.core = {.request = {.name = "list",
                                                              .state_size = sizeof(listing),
                                                              .prepare = pro__file_call_prepare,
                                                              .start = start_listing,
                                                              .cancel = pro__file_call_cancel,
                                                              .dispose = dispose_listing,
                                                              .take = take_entry},
                                                  .step = batch_step},
                                         .takes = TAKES_PATH,
                                         .run = read_batch};
    if (flags & ~(unsigned)(PRO_LIST_INFO | PRO_OPEN_NO_FOLLOW | PRO_OPEN_BENEATH))
        return pro_fail(PRO_EINVAL);
    return file_call_request(&kind, directory, pointer_arg(path), size_arg(flags), NO_ARG);
}
