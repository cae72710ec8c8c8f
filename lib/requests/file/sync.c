/* Syncing an open file.
 *
 * The kernel reports a failed write-back to just one sync, and may then treat the lost pages as
 * clean. A second sync, later or at the same time, would succeed. So a handle runs one at a time
 * and remembers a failure. Those that come meanwhile wait, and then share one call. */
#include "core/call.h"
#include "requests/stream/overlap.h"

#include <proactor/file.h>

enum {
    ARG_DATA_ONLY,
    ARG_STAGE,
    ARG_OVERLAP
};

typedef enum sync_stage {
    SYNC_WAITING, /* the running call began too early to cover it */
    SYNC_COVERED  /* the running call's outcome is its own */
} sync_stage;

static const core_class sync_class;

static os_descriptor *file_of(const op *self) {
    return &self->request.handle->io.descriptor;
}

static op *started_sync(list_link *link) {
    op *candidate = CONTAINER_OF(link, op, link);
    return op_class(candidate) == &sync_class && candidate->phase == OP_STARTED ? candidate : NULL;
}

/* A durable write can begin at any time during the call, and be told of a failure in its place. */
static void issue_call(op *leader, uint8_t flags) {
    pro_arg *overlap = &leader->request.args[ARG_OVERLAP];
    if (pro__overlap_join(leader, leader->request.handle, overlap)) {
        LIST_FOR_EACH (link, &leader->request.handle->queues[QUEUE_UNORDERED])
            if (started_sync(link))
                pro__op_end(started_sync(link), PRO_ENOMEM);
        return;
    }
    file_of(leader)->traits |= TRAIT_SYNCING;
    call_describe(leader, CALL_SYNC)->flags = flags;
    pro__call_issue(leader);
}

/* Makes one call for all of the handle's syncs, on the op of the first. */
static void begin_call(pro_handle *file) {
    op *leader = NULL;
    bool data_only = true;
    LIST_FOR_EACH (link, &file->queues[QUEUE_UNORDERED]) {
        op *sync = started_sync(link);
        if (!sync)
            continue;
        leader = leader ? leader : sync;
        data_only = data_only && sync->request.args[ARG_DATA_ONLY].number;
        sync->request.args[ARG_STAGE].number = SYNC_COVERED;
    }
    if (leader)
        issue_call(leader, data_only ? CALL_DATA_ONLY : 0);
}

static void start_sync(pro_op *started) {
    op *self = op_of(started);
    if (file_of(self)->traits & TRAIT_SYNC_FAILED)
        pro__op_end(self, PRO_EUNSYNCED);
    else if (!(file_of(self)->traits & TRAIT_SYNCING))
        begin_call(self->request.handle);
}

/* Tells every sync whose outcome is now known. */
static void share_outcome(const op *leader, int64_t outcome) {
    bool failed = file_of(leader)->traits & TRAIT_SYNC_FAILED;
    LIST_FOR_EACH (link, &leader->request.handle->queues[QUEUE_UNORDERED]) {
        op *sync = started_sync(link);
        bool covered = sync && sync->request.args[ARG_STAGE].number == SYNC_COVERED;
        if (covered && (outcome < 0 || !failed))
            pro__op_end_native(sync, outcome);
        else if (sync && failed)
            pro__op_end(sync, PRO_EUNSYNCED);
    }
}

/* Passes a cancelled call to the next sync. Looking at all of them would make cancelling them one
 * by one quadratic. The new call covers whatever the old one did. */
static void pass_call_on(const op *cancelled) {
    for (list_link *link = cancelled->link.next; link; link = link->next) {
        op *next = started_sync(link);
        if (!next)
            continue;
        next->request.args[ARG_STAGE].number = SYNC_COVERED;
        bool data_only = next->request.args[ARG_DATA_ONLY].number;
        issue_call(next, data_only ? cancelled->call.os.flags & CALL_DATA_ONLY : 0);
        return;
    }
}

/* A write that failed meanwhile has marked the file already. */
static void conclude_call(op *self, int64_t outcome, int failure) {
    (void)failure;
    pro_handle *file = self->request.handle;
    file_of(self)->traits &= ~TRAIT_SYNCING;
    if (outcome == -ECANCELED)
        pro__op_end(self, PRO_ECANCELED);
    else
        share_outcome(self, outcome);
    /* A close is about to cancel the rest. */
    if (file->state == HANDLE_OPEN && outcome == -ECANCELED)
        pass_call_on(self);
    else if (file->state == HANDLE_OPEN)
        begin_call(file);
}

static bool sync_step(op *self, int64_t outcome) {
    pro_arg *overlap = &self->request.args[ARG_OVERLAP];
    bool failed = outcome < 0 && outcome != -ECANCELED && outcome != -EINVAL && !self->no_worker;
    if (failed)
        pro__overlap_sync_failed(overlap, outcome);
    pro__overlap_leave(overlap, outcome, outcome >= 0, conclude_call);
    if (self->cancel_reason && pro__overlap_is_waiting(overlap))
        pro__overlap_stop_waiting(overlap);
    return false;
}

static void cancel_sync(pro_op *cancelled) {
    pro_arg *overlap = &op_of(cancelled)->request.args[ARG_OVERLAP];
    if (pro__overlap_is_waiting(overlap))
        pro__overlap_stop_waiting(overlap);
    else
        pro__call_cancel(cancelled);
}

static const core_class sync_class = {.request = {.name = "sync",
                                                  .flags = PRO_CLASS_HANDLE,
                                                  .start = start_sync,
                                                  .cancel = cancel_sync},
                                      .step = sync_step};

pro_request pro_sync(pro_handle *file) {
    return (pro_request){.kind = &sync_class.request, .handle = file};
}

pro_request pro_sync_data(pro_handle *file) {
    pro_request request = pro_sync(file);
    request.args[ARG_DATA_ONLY].number = true;
    return request;
}
