/* The program's own functions, run on the loop's workers or on a pool's. */
#include "os/substitute.h"
#include "threads/loop_threads.h"
#include "threads/thread_pool.h"

enum {
    ARG_FUNCTION,
    ARG_ARGUMENT,
    ARG_POOL,
    ARG_PRIORITY
};

typedef struct work_job {
    pro_job job;
    op *op;
    worker_set *workers;
    pro_result result;
} work_job;

static void run_work(pro_job *job) {
    work_job *work = CONTAINER_OF(job, work_job, job);
    const pro_arg *args = work->op->request.args;
    work->result = ((pro_work_fn *)args[ARG_FUNCTION].function)(job, args[ARG_ARGUMENT].pointer);
}

static void work_done(pro_task *task) {
    const work_job *work = CONTAINER_OF(task, work_job, job.done);
    if (work->job.refusal)
        pro__op_end(work->op, work->job.refusal);
    else
        pro_op_finish(op_public(work->op), work->result);
}

static int prepare_work(pro_op *prepared) {
    op *self = op_of(prepared);
    work_job *work = self->state;
    work->op = self;
    work->workers = &self->loop->threads->for_work;
    return self->request.args[ARG_FUNCTION].function ? 0 : PRO_EINVAL;
}

static int prepare_pool_work(pro_op *prepared) {
    const op *self = op_of(prepared);
    pro_pool *pool = pro_pool_retain(self->request.args[ARG_POOL].pointer);
    int64_t priority = self->request.args[ARG_PRIORITY].number;
    if (!pool || prepare_work(prepared) || priority < PRO_PRIORITY_LOW ||
        priority > PRO_PRIORITY_HIGH)
        return PRO_EINVAL;
    ((work_job *)self->state)->workers = &pool->workers;
    return os_has_forked(&pool->fork_guard) ? PRO_EFORKED : 0;
}

static void start_work(pro_op *started) {
    op *self = op_of(started);
    work_job *work = self->state;
    work->job.run = run_work;
    work->job.done.run = work_done;
    work->job.inbox = self->loop->inbox;
    work->job.priority = (pro_priority)self->request.args[ARG_PRIORITY].number;
    int outcome = pro__workers_submit(work->workers, &work->job);
    if (outcome)
        pro__op_end_native(self, outcome);
}

static void cancel_work(pro_op *cancelled) {
    op *self = op_of(cancelled);
    work_job *work = self->state;
    if (pro__workers_withdraw(work->workers, &work->job))
        pro__op_end(self, PRO_ECANCELED);
    else
        pro__workers_stop(work->workers, &work->job);
}

static void release_pool(pro_op *finished) {
    pro_pool_release(op_of(finished)->request.args[ARG_POOL].pointer);
}

pro_request pro_work(pro_work_fn *work, void *arg) {
    static const pro_class kind = {.name = "work",
                                   .state_size = sizeof(work_job),
                                   .prepare = prepare_work,
                                   .start = start_work,
                                   .cancel = cancel_work};
    return (pro_request){.kind = &kind,
                         .args = {{.function = (void (*)(void))work}, {.pointer = arg}}};
}

pro_request pro_pool_run_with_priority(pro_pool *pool, pro_priority priority, pro_work_fn *work,
                                       void *arg) {
    static const pro_class kind = {.name = "pool_run",
                                   .state_size = sizeof(work_job),
                                   .prepare = prepare_pool_work,
                                   .start = start_work,
                                   .cancel = cancel_work,
                                   .dispose = release_pool};
    pro_request request = pro_work(work, arg);
    request.kind = &kind;
    request.args[ARG_POOL].pointer = pool;
    request.args[ARG_PRIORITY].number = priority;
    return request;
}

pro_request pro_pool_run(pro_pool *pool, pro_work_fn *work, void *arg) {
    return pro_pool_run_with_priority(pool, PRO_PRIORITY_NORMAL, work, arg);
}

bool pro_job_stopping(const pro_job *job) {
    if (os_is_simulated())
        pro__os_substitute->poll();
    return atomic_load(&job->stopping);
}

int pro_job_on_cancel(pro_job *job, pro_interrupt_fn *interrupt, void *arg) {
    if (!job)
        return PRO_EINVAL;
    worker_set *workers = CONTAINER_OF(job, work_job, job)->workers;
    return pro__workers_set_interrupt(workers, job, interrupt, arg) ? 0 : PRO_ECANCELED;
}

const pro_context *pro_job_context(const pro_job *job) {
    return CONTAINER_OF(job, work_job, job)->op->context;
}
