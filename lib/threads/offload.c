/* Making an op's call on a worker, because it may block. */
#include "core/call.h"
#include "threads/loop_threads.h"

typedef struct call_job {
    pro_job job;
    op *op;
    int64_t outcome;
} call_job;

static void perform(pro_job *job) {
    call_job *offloaded = CONTAINER_OF(job, call_job, job);
    offloaded->outcome = backend_perform(offloaded->op->loop->backend, &offloaded->op->call.os);
}

static void free_job(op *self) {
    pro_loop_free(self->loop, CONTAINER_OF(self->job, call_job, job), sizeof(call_job));
    self->job = NULL;
}

static void performed(pro_task *task) {
    const call_job *offloaded = CONTAINER_OF(task, call_job, job.done);
    op *self = offloaded->op;
    int64_t outcome = offloaded->outcome;
    free_job(self);
    pro__call_report(&self->call, outcome);
}

int64_t pro__offload(op *self) {
    call_job *offloaded = pro_loop_allocate(self->loop, sizeof *offloaded);
    if (!offloaded)
        return -ENOMEM;
    *offloaded = (call_job){
        .job = {.run = perform, .done.run = performed, .inbox = self->loop->inbox}, .op = self};
    self->job = &offloaded->job;
    int error = pro__workers_submit(&self->loop->threads->for_calls, self->job);
    if (error)
        free_job(self);
    return error ? error : CALL_PENDING;
}

bool pro__offload_withdraw(op *self) {
    bool withdrawn = pro__workers_withdraw(&self->loop->threads->for_calls, self->job);
    if (withdrawn)
        free_job(self);
    return withdrawn;
}
