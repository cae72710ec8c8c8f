/* The program's own functions, run on workers. */
#include "core/op.h"

enum {
    ARG_FUNCTION,
    ARG_ARGUMENT
};

typedef struct work_job {
    pro_job job;
    op *op;
    atomic_bool stopping;
    pro_result result;
} work_job;

static void run_work(pro_job *job) {
    work_job *work = CONTAINER_OF(job, work_job, job);
    const pro_arg *args = work->op->request.args;
    work->result = ((pro_work_fn *)args[ARG_FUNCTION].function)(job, args[ARG_ARGUMENT].pointer);
}

static void work_done(pro_task *task) {
    const work_job *work = CONTAINER_OF(task, work_job, job.done);
    pro_op_finish(op_public(work->op), work->result);
}

static int check_function(pro_op *prepared) {
    return op_of(prepared)->request.args[ARG_FUNCTION].function ? 0 : PRO_EINVAL;
}

static void start_work(pro_op *started) {
    op *self = op_of(started);
    work_job *work = self->state;
    work->job = (pro_job){.run = run_work, .done.run = work_done};
    work->op = self;
    int outcome = pro__workers_submit(&self->loop->work_workers, &work->job);
    if (outcome)
        pro__op_end_native(self, outcome);
}

static void cancel_work(pro_op *cancelled) {
    op *self = op_of(cancelled);
    work_job *work = self->state;
    if (pro__workers_withdraw(&self->loop->work_workers, &work->job))
        pro__op_end(self, PRO_ECANCELED);
    else
        atomic_store(&work->stopping, true);
}

pro_request pro_work(pro_work_fn *work, void *arg) {
    static const pro_class kind = {.name = "work",
                                   .state_size = sizeof(work_job),
                                   .prepare = check_function,
                                   .start = start_work,
                                   .cancel = cancel_work};
    return (pro_request){.kind = &kind,
                         .args = {{.function = (void (*)(void))work}, {.pointer = arg}}};
}

bool pro_job_stopping(const pro_job *job) {
    return atomic_load(&CONTAINER_OF(job, work_job, job)->stopping);
}

const pro_context *pro_job_context(const pro_job *job) {
    return CONTAINER_OF(job, work_job, job)->op->context;
}
