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

/* The context in which the job was submitted, borrowed while it runs. On the job's thread. */
PRO_API const pro_context *pro_job_context(const pro_job *job);

PRO_END_DECLS

#endif
