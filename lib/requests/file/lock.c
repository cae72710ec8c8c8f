/* Advisory locks. A blocking lock call cannot be cancelled and would keep its thread for as long as
 * the holder likes, so a waiter tries again on a timer instead. A loop's waiters for one lock take
 * turns at that, so that their cost does not grow with their number. */
#include "requests/file/file_call.h"

#define FIRST_PAUSE PRO_MILLISECOND
#define LONGEST_PAUSE (50 * PRO_MILLISECOND)

enum {
    BUCKETS = 64
};

typedef struct lock_queue {
    list_link link; /* in its bucket */
    list *bucket;
    uint64_t device;
    uint64_t inode;
    uint64_t flags;
    list waiters; /* only the first tries */
    pro_time pause;
} lock_queue;

typedef struct lock_state {
    file_call call;
    pro_file_info info;
    lock_queue *queue;
    list_link link;
    op *op;
} lock_state;

static lock_queue *queue_for(op *self, const pro_file_info *info) {
    static const pro_extension extension = {.size = sizeof(list[BUCKETS])};
    list *buckets = pro_loop_extension(self->loop, &extension);
    if (!buckets)
        return NULL;
    list *bucket = &buckets[info->inode % BUCKETS];
    uint64_t flags = self->request.args[ARG_FLAGS].size;
    LIST_FOR_EACH (link, bucket) {
        lock_queue *queue = CONTAINER_OF(link, lock_queue, link);
        if (info->inode && queue->inode == info->inode && queue->device == info->device &&
            queue->flags == flags)
            return queue;
    }
    lock_queue *queue = pro_loop_allocate(self->loop, sizeof *queue);
    if (queue) {
        *queue = (lock_queue){.bucket = bucket,
                              .device = info->device,
                              .inode = info->inode,
                              .flags = flags,
                              .pause = FIRST_PAUSE};
        list_append(bucket, &queue->link);
    }
    return queue;
}

/* It may have ended already. The next is then scheduled when it leaves the queue. */
static void schedule_first(const lock_queue *queue, pro_time pause) {
    op *first = CONTAINER_OF(queue->waiters.first, lock_state, link)->op;
    if (first->phase == OP_STARTED)
        pro__op_set_alarm(first, backend_now() + pause);
}

static void wait_for_turn(op *self) {
    lock_state *state = self->state;
    if (state->queue) {
        list_remove(&state->queue->waiters, &state->link);
    } else if (!(state->queue = queue_for(self, &state->info))) {
        pro__op_end(self, PRO_ENOMEM);
        return;
    }
    lock_queue *queue = state->queue;
    bool had_turn = state->op || list_is_empty(&queue->waiters);
    state->op = self;
    list_append(&queue->waiters, &state->link);
    if (had_turn) {
        schedule_first(queue, queue->pause);
        queue->pause = queue->pause < LONGEST_PAUSE / 2 ? queue->pause * 2 : LONGEST_PAUSE;
    }
}

/* After the first refusal it asks which file this is. If that fails, it waits by itself. */
static bool lock_step(op *self, int64_t outcome) {
    lock_state *state = self->state;
    bool was_stat = self->call.os.code == CALL_STAT;
    if (outcome != -EBUSY && !was_stat) {
        pro__op_end_native(self, outcome);
    } else if (!(self->request.args[ARG_FLAGS].size & PRO_LOCK_WAIT)) {
        pro__op_end(self, PRO_ELOCKED);
    } else if (self->cancel_reason) {
        pro__op_end(self, PRO_ECANCELED);
    } else if (was_stat || state->queue) {
        wait_for_turn(self);
    } else {
        self->call.os.code = CALL_STAT;
        state->call.job.args.data = &state->info;
        state->call.job.args.flags = 0;
        return true;
    }
    return false;
}

static void try_again(op *self) {
    ((file_call *)self->state)->job.args.flags = (unsigned)self->request.args[ARG_FLAGS].size;
    pro__file_call_start(op_public(self));
}

static void leave_queue(pro_op *finished) {
    op *self = op_of(finished);
    lock_state *state = self->state;
    lock_queue *queue = state->queue;
    if (!queue)
        return;
    bool was_first = queue->waiters.first == &state->link;
    list_remove(&queue->waiters, &state->link);
    queue->pause = was_first ? FIRST_PAUSE : queue->pause;
    if (list_is_empty(&queue->waiters)) {
        list_remove(queue->bucket, &queue->link);
        pro_loop_free(self->loop, queue, sizeof *queue);
    } else if (was_first) {
        schedule_first(queue, 0);
    }
}

pro_request pro_lock_file(pro_handle *file, unsigned flags) {
    static const file_call_class kind = {
        .core = {.request = {CALL_CLASS("lock_file", PRO_CLASS_HANDLE, pro__file_call_prepare,
                                        pro__file_call_start, pro__file_call_cancel),
                             .state_size = sizeof(lock_state), .dispose = leave_queue},
                 .step = lock_step,
                 .alarm = try_again},
        .code = CALL_LOCK};
    if (flags & ~(unsigned)(PRO_LOCK_SHARED | PRO_LOCK_WAIT))
        return pro_fail(PRO_EINVAL);
    return file_call_on_range(&kind, file, 0, 0, flags);
}

/* Unlocking, like closing, ignores cancels and works without memory or threads. */

static void start_unlock(pro_op *started) {
    op *self = op_of(started);
    /* A shielded op starts even on a closed handle, whose number may be another file's by now. */
    if (self->request.handle->state != HANDLE_OPEN) {
        pro__op_end(self, PRO_ECLOSED);
        return;
    }
    call_describe(self, CALL_UNLOCK);
    pro__call_issue(self);
}

static bool unlock_step(op *self, int64_t outcome) {
    /* It may wait for a server, but blocking is better than keeping the lock. */
    if (outcome < 0 && self->no_worker)
        outcome = backend_perform(self->loop->backend, &self->call.os);
    return pro__call_step_once(self, outcome);
}

pro_request pro_unlock_file(pro_handle *file) {
    static const core_class kind = {.request = {.name = "unlock_file",
                                                .flags = PRO_CLASS_HANDLE | PRO_CLASS_SHIELDED,
                                                .start = start_unlock},
                                    .step = unlock_step};
    return (pro_request){.kind = &kind.request, .handle = file};
}
