/* Blocking or long-running work, as a request that runs on another thread. */
#ifndef PROACTOR_WORK_H
#define PROACTOR_WORK_H

#include <proactor/context.h>
#include <proactor/request.h>

PRO_BEGIN_DECLS

/* A job while it runs. */
typedef struct pro_job pro_job;

/* Runs on a worker thread, with all signals blocked. It must not touch the loop or its handles. */
typedef pro_result pro_work_fn(pro_job *job, void *arg);

/* Runs `work` on a worker thread, and completes with what it returns. A job that is cancelled while
 * it waits for a thread never runs. If it is already running, pro_job_stopping becomes true and the
 * job's own result is reported; PRO_ECANCELED becomes PRO_ETIMEDOUT if the cause was a deadline.
 * File calls use separate threads. */
PRO_API pro_request pro_work(pro_work_fn *work, void *arg);

/* Whether the job was cancelled or its deadline has passed. On the job's thread. */
PRO_API bool pro_job_stopping(const pro_job *job);

/* Interrupts what a job is blocked in, for example with sqlite3_interrupt or PQcancel. It runs on
 * the thread that stops the job, inside pro_cancel, pro_pool_close or the loop's turn. So it must
 * be quick, must not wait for the job, and must not touch a loop or its ops. */
typedef void pro_interrupt_fn(void *arg);

/* Has `interrupt` called once, when pro_job_stopping becomes true. It replaces the job's earlier
 * function, and NULL withdraws that. When this returns, the earlier function is not running and
 * will not be called, so its argument may be freed. Withdraw it before the job frees that argument
 * or returns from the frame that holds it. A function that is left is withdrawn just after the job
 * returns, before the op completes.
 *
 * Gives PRO_ECANCELED if the job is already stopping; `interrupt` is then never called. On the
 * job's thread. */
PRO_API int pro_job_on_cancel(pro_job *job, pro_interrupt_fn *interrupt, void *arg);

/* The context in which the job was submitted, borrowed while it runs. On the job's thread. */
PRO_API const pro_context *pro_job_context(const pro_job *job);

PRO_END_DECLS

#endif
