/* Advisory locks. A blocking lock call cannot be cancelled and would keep its thread for as long as
 * the holder likes, so a waiter tries again on a timer instead. A loop's waiters for one lock take
 * turns at that, so that their cost does not grow with their number. */
#include "requests/file/file_call.h"
#include "requests/stream/stream.h"

#include <string.h>

#define FIRST_PAUSE PRO_MILLISECOND
#define LONGEST_PAUSE (50 * PRO_MILLISECOND)

enum {
    BUCKETS = 61 /* a prime, since offsets are often multiples of a page */
};

/* What its waiters want. All are 64 bits wide, so that two can be compared as memory. */
typedef struct lock_key {
    uint64_t device;
    uint64_t inode;
    uint64_t code;
    uint64_t offset;
    uint64_t size;
    uint64_t flags;
} lock_key;

typedef struct lock_queue {
    list_link link; /* in its bucket */
    list *bucket;
    lock_key key;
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
    const pro_arg *args = self->request.args;
    lock_key key = {.device = info->device,
                    .inode = info->inode,
                    .code = ((const file_call_class *)self->request.kind)->code,
                    .offset = args[ARG_OFFSET].size,
                    .size = args[ARG_SIZE].size,
                    .flags = args[ARG_FLAGS].size};
    list *bucket = &buckets[(key.inode + key.offset) % BUCKETS];
    LIST_FOR_EACH (link, bucket) {
        lock_queue *queue = CONTAINER_OF(link, lock_queue, link);
        if (info->inode && !memcmp(&queue->key, &key, sizeof key))
            return queue;
    }
    lock_queue *queue = pro_loop_allocate(self->loop, sizeof *queue);
    if (queue) {
        *queue = (lock_queue){.bucket = bucket, .key = key, .pause = FIRST_PAUSE};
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

#define LOCK_CLASS(name_, code_, takes_)                                                           \
    {                                                                                              \
        .core = {.request = {CALL_CLASS(name_, PRO_CLASS_HANDLE, pro__file_call_prepare,           \
                                        pro__file_call_start, pro__file_call_cancel),              \
                             .state_size = sizeof(lock_state), .dispose = leave_queue},            \
                 .step = lock_step,                                                                \
                 .alarm = try_again},                                                              \
        .code = (code_), .takes = (takes_)                                                         \
    }

static pro_request lock(const file_call_class *kind, pro_handle *file, uint64_t offset,
                        uint64_t size, unsigned flags) {
    if (flags & ~(unsigned)(PRO_LOCK_SHARED | PRO_LOCK_WAIT))
        return pro_fail(PRO_EINVAL);
    return file_call_on_range(kind, file, offset, size, flags);
}

pro_request pro_lock_file(pro_handle *file, unsigned flags) {
    static const file_call_class kind = LOCK_CLASS("lock_file", CALL_LOCK, 0);
    return lock(&kind, file, 0, 0, flags);
}

pro_request pro_lock_range(pro_handle *file, uint64_t offset, uint64_t size, unsigned flags) {
    static const file_call_class kind = LOCK_CLASS("lock_range", CALL_LOCK_RANGE, TAKES_RANGE);
    return lock(&kind, file, offset, size, flags);
}

pro_request pro_test_lock_range(pro_handle *file, uint64_t offset, uint64_t size, unsigned flags) {
    static const file_call_class kind = LOCK_CLASS("test_lock_range", CALL_LOCK_RANGE, TAKES_RANGE);
    if (flags & ~(unsigned)PRO_LOCK_SHARED)
        return pro_fail(PRO_EINVAL);
    return file_call_on_range(&kind, file, offset, size, flags | RANGE_TEST);
}

/* Unlocking, like closing, ignores cancels and works without memory or threads. */

static void issue_unlock(op *self, os_call_code code) {
    /* A shielded op starts even on a closed handle, whose number may be another file's by now. */
    if (self->request.handle->state != HANDLE_OPEN) {
        pro__op_end(self, PRO_ECLOSED);
        return;
    }
    call_describe(self, code)->data = self->request.args;
    pro__call_issue(self);
}

static void start_unlock(pro_op *started) {
    issue_unlock(op_of(started), CALL_UNLOCK);
}

/* The first two arguments are the call's os_extent. */
static void start_unlock_range(pro_op *started) {
    op *self = op_of(started);
    const pro_arg *args = self->request.args;
    int error = pro__check_range(self->request.handle, args[0].size, args[1].size);
    if (error)
        pro__op_end(self, error);
    else
        issue_unlock(self, CALL_UNLOCK_RANGE);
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

pro_request pro_unlock_range(pro_handle *file, uint64_t offset, uint64_t size) {
    _Static_assert(sizeof(os_extent) == 2 * sizeof(pro_arg), "the arguments are laid out as one");
    static const core_class kind = {.request = {.name = "unlock_range",
                                                .flags = PRO_CLASS_HANDLE | PRO_CLASS_SHIELDED,
                                                .start = start_unlock_range},
                                    .step = unlock_step};
    return (pro_request){
        .kind = &kind.request, .handle = file, .args = {{.size = offset}, {.size = size}}};
}
