/* Listing a directory: a worker reads a batch of entries, and the loop hands them out. */
#include "requests/file/file_call.h"

/* `call.batch` is the worker's while the op is calling. */
typedef struct list_state {
    file_call call;
    bool ended;
    int64_t end; /* the outcome of the call that ended it */
} list_state;

static void free_entry(void *entry) {
    listed_entry *block = entry;
    allocator_give(&block->allocator, block, block->size);
}

static bool batch_step(op *self, int64_t outcome) {
    list_state *state = self->state;
    state->ended = outcome <= 0;
    state->end = outcome;
    if (self->cancel_reason)
        pro__op_end(self, PRO_ECANCELED);
    else
        pro_op_offer(op_public(self));
    return false;
}

static void start_list(pro_op *started) {
    op *self = op_of(started);
    list_state *state = self->state;
    if (self->calling)
        return;
    state->call.batch.allocator = pro_loop_allocator(self->loop);
    state->call.job.args.data = &state->call.batch;
    if (state->call.batch.entries)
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
    list_state *state = self->state;
    if (self->calling || !state->call.batch.entries)
        return false;
    *result = (pro_result){.type = PRO_VALUE_POINTER,
                           .pointer = &state->call.batch.entries->entry,
                           .destroy = free_entry};
    state->call.batch.entries = state->call.batch.entries->next;
    return true;
}

static void dispose_list(pro_op *finished) {
    list_state *state = op_of(finished)->state;
    for (listed_entry *unread; (unread = state->call.batch.entries);) {
        state->call.batch.entries = unread->next;
        free_entry(unread);
    }
    if (state->call.batch.directory)
        BACKEND_CALL(op_of(finished)->loop->backend, CALL_CLOSE_DIRECTORY,
                     .data = state->call.batch.directory);
    pro__file_call_dispose(finished);
}

pro_request pro_list(pro_handle *directory, const char *path, unsigned flags) {
    static const file_call_class kind = {.core = {.request = {.name = "list",
                                                              .state_size = sizeof(list_state),
                                                              .prepare = pro__file_call_prepare,
                                                              .start = start_list,
                                                              .cancel = pro__file_call_cancel,
                                                              .dispose = dispose_list,
                                                              .take = take_entry},
                                                  .step = batch_step},
                                         .code = CALL_LIST_BATCH,
                                         .takes = TAKES_PATH};
    if (flags & ~(unsigned)(PRO_LIST_INFO | PRO_OPEN_NO_FOLLOW | PRO_OPEN_BENEATH))
        return pro_fail(PRO_EINVAL);
    return file_call_at(&kind, directory, path, flags, NULL, 0, 0);
}
