/* Copies, replacements and runs of zeros in a named queue. A worker makes such a call in many
 * steps, here through a backend that asks the loop before each step that moves data.
 *
 * Each queue has workers of its own for this. If they were the file threads, they could all be
 * waiting for transfers to end that in turn wait for a thread. */
#include "backend/compound.h"
#include "queues/queues.h"
#include "threads/loop_threads.h"

typedef struct step_wish {
    uint64_t size;
    uint16_t tag;
    uint8_t passes;
    bool divisible;
} step_wish;

typedef struct paced_call {
    call_tracker tracker;
    op *op;
    pro_job job;
    int64_t outcome;
    backend pacer;
    struct {
        pro_fd fd;
        uint16_t tag; /* 0 if the entry is unused */
    } files[2];

    /* The worker sets `wish` before it posts `ask`, and `step_outcome` before it posts `report`. */
    step_wish wish;
    int64_t step_outcome;
    pro_task ask;
    pro_task report;

    transfer step; /* the loop's */
    pro_time waits_since;

    os_mutex mutex;
    os_condition answered;
    int64_t answer; /* the bytes that the step may move, -ECANCELED, or CALL_PENDING */
} paced_call;

bool pro__call_is_paced(const io_queue *queue, const os_call *call) {
    return queue->number != PRO_QUEUE_DEFAULT && call->code >= CALL_REPLACE_FILE &&
           call->code <= CALL_WRITE_ZEROS && call->code != CALL_COPY_PERMISSIONS;
}

/* On the worker */

static backend *real_backend(const paced_call *self) {
    return self->op->loop->backend;
}

/* A step's descriptor says no more than its number. */
static uint16_t device_of(paced_call *self, os_descriptor *file, bool is_written) {
    if (!self->files[is_written].tag || self->files[is_written].fd != file->fd) {
        pro_file_info info = {0};
        os_file_args args = {.place.descriptor = file, .data = &info};
        BACKEND_CALL(real_backend(self), CALL_STAT, .data = &args);
        self->files[is_written].fd = file->fd;
        self->files[is_written].tag = os_device_tag(
            info.type == PRO_FILE_BLOCK_DEVICE ? info.represented_device : info.device);
    }
    return self->files[is_written].tag;
}

static int64_t wait_for_turn(paced_call *self, step_wish wish) {
    self->wish = wish;
    pro_post_task(self->job.inbox, &self->ask);
    pro__os_lock(&self->mutex);
    while (self->answer == CALL_PENDING)
        pro__os_condition_wait(&self->answered, &self->mutex);
    int64_t answer = self->answer;
    self->answer = CALL_PENDING;
    pro__os_unlock(&self->mutex);
    return answer;
}

static int64_t make_step(paced_call *self, const os_call *call) {
    int64_t outcome = self->step_outcome = backend_perform(real_backend(self), call);
    pro_post_task(self->job.inbox, &self->report);
    return outcome;
}

/* Between two devices the copy goes through memory, so that each device sees its own part. */
static int64_t pace_copy(paced_call *self, os_call piece) {
    os_file_args args = *(const os_file_args *)piece.data;
    uint16_t tag = device_of(self, args.other.descriptor, true);
    if (tag != device_of(self, args.place.descriptor, false))
        return 0;
    int64_t allowed = wait_for_turn(self, (step_wish){args.size, tag, 2, true});
    if (allowed < 0)
        return allowed;
    args.size = (uint64_t)allowed;
    piece.data = &args;
    return make_step(self, &piece);
}

static int64_t perform_step(backend *pacer, const os_call *call) {
    paced_call *self = CONTAINER_OF(pacer, paced_call, pacer);
    if (call->code == CALL_COPY_IN_KERNEL)
        return pace_copy(self, *call);
    if (call->code == CALL_CLOSE) /* the next file may get the same number */
        self->files[0].tag = self->files[1].tag = 0;
    if (call->code > CALL_WRITE_MESSAGE)
        return backend_perform(real_backend(self), call);
    uint16_t tag = device_of(self, call->descriptor, os_call_writes(call));
    int64_t allowed =
        wait_for_turn(self, (step_wish){call->size, tag, 1, call->code <= CALL_WRITE});
    if (allowed < 0)
        return allowed;
    os_call piece = *call;
    piece.size = (size_t)allowed;
    return make_step(self, &piece);
}

static pro_time tell_time(backend *pacer, bool coarse) {
    backend *real = real_backend(CONTAINER_OF(pacer, paced_call, pacer));
    return real->methods.now(real, coarse);
}

static void perform(pro_job *job) {
    paced_call *self = CONTAINER_OF(job, paced_call, job);
    self->outcome = backend_perform(&self->pacer, &self->op->call.os);
}

/* On the loop. The worker's tasks arrive in the order in which it posted them. */

static void answer(paced_call *self, int64_t allowed) {
    pro__os_lock(&self->mutex);
    self->answer = allowed;
    pro__os_unlock(&self->mutex);
    pro__os_condition_signal(&self->answered);
}

static void allow_step(paced_call *self) {
    self->step.queue->stats.started++;
    call_set_held_back(self->op, false);
    answer(self, (int64_t)self->step.size);
}

static void allow_after_wait(transfer *step) {
    paced_call *self = CONTAINER_OF(step, paced_call, step);
    pro__queue_end_wait(self->op->loop->queues, step->queue, self->waits_since, true);
    allow_step(self);
}

static void hold_step_back(paced_call *self) {
    self->waits_since = pro__queue_begin_wait(self->op->loop->queues, self->step.queue);
    call_set_held_back(self->op, true);
}

static void step_asked(pro_task *task) {
    paced_call *self = CONTAINER_OF(task, paced_call, ask);
    loop_queues *queues = self->op->loop->queues;
    self->step.size = at_most(self->wish.size, CALL_SIZE_MAX);
    self->step.passes = self->wish.passes;
    self->step.divisible = self->wish.divisible;
    if (self->op->cancel_reason)
        answer(self, -ECANCELED);
    else if (pro__transfer_ask(queues, &self->step, self->wish.tag))
        allow_step(self);
    else
        hold_step_back(self);
}

static void step_reported(pro_task *task) {
    paced_call *self = CONTAINER_OF(task, paced_call, report);
    pro__transfer_end(self->op->loop->queues, &self->step, self->step_outcome);
}

static void free_call(paced_call *self) {
    pro__os_condition_destroy(&self->answered);
    pro__os_mutex_destroy(&self->mutex);
    call_untrack(self->op);
    pro_loop_free(self->op->loop, self, sizeof *self);
}

static void performed(pro_task *task) {
    paced_call *self = CONTAINER_OF(task, paced_call, job.done);
    op *caller = self->op;
    int64_t outcome = self->outcome;
    free_call(self);
    pro__call_report(&caller->call, outcome);
}

static bool withdraw(op *caller) {
    paced_call *self = CONTAINER_OF(caller->tracker, paced_call, tracker);
    if (pro__workers_withdraw(self->step.queue->copiers, &self->job)) {
        free_call(self);
        return true;
    }
    if (list_is_linked(&self->step.link)) {
        pro__queue_end_wait(caller->loop->queues, self->step.queue, self->waits_since, false);
        pro__transfer_withdraw(caller->loop->queues, &self->step);
        answer(self, -ECANCELED);
    }
    return false;
}

int64_t pro__paced_start(op *self, io_queue *queue) {
    static const tracker_methods methods = {.state = "on worker", .withdraw = withdraw};
    if (!queue->copiers)
        queue->copiers = pro__file_workers_create(self->loop, "proactor-copy");
    paced_call *call = queue->copiers ? pro_loop_allocate(self->loop, sizeof *call) : NULL;
    if (!call)
        return -ENOMEM;
    *call = (paced_call){.op = self,
                         .job = {.run = perform, .done.run = performed, .inbox = self->loop->inbox},
                         .pacer.methods = {.perform = perform_step, .now = tell_time},
                         .ask.run = step_asked,
                         .report.run = step_reported,
                         .step = {.queue = queue, .start = allow_after_wait},
                         .answer = CALL_PENDING};
    pro__os_mutex_init(&call->mutex);
    pro__os_condition_init(&call->answered);
    call_track(self, &call->tracker, &methods);
    int error = pro__workers_submit(queue->copiers, &call->job);
    if (error)
        free_call(call);
    else /* until its first step, since slow copies may have all of the queue's threads */
        call_set_held_back(self, true);
    return error ? error : CALL_PENDING;
}
