/* Posting function calls to a loop from other threads. */
#ifndef PROACTOR_INBOX_H
#define PROACTOR_INBOX_H

#include <proactor/error.h>
#include <proactor/types.h>

PRO_BEGIN_DECLS

/* Reference-counted, and safe to use after its loop is gone. */
typedef struct pro_inbox pro_inbox;

/* A new reference to the loop's inbox. Any thread, while the loop exists. */
PRO_API pro_inbox *pro_loop_inbox(pro_loop *loop);

/* Adds or drops a reference. Any thread. Release ignores NULL. */
PRO_API pro_inbox *pro_inbox_retain(pro_inbox *inbox);
PRO_API void pro_inbox_release(pro_inbox *inbox);

typedef void pro_post_fn(pro_loop *loop, void *arg);

/* Queues a call of `function` on the loop's thread. Any thread. If this returns 0, the function
 * runs exactly once, at the latest while the loop is being destroyed. Posts from one thread run in
 * order.
 *
 * Gives PRO_EFULL at the inbox's limit and PRO_ECLOSED once the loop is being destroyed. The first
 * post allocates the queue (two pointers for each of `inbox_limit` entries), so it can give
 * PRO_ENOMEM; later posts do not allocate. Holding an inbox does not keep its loop running: submit
 * pro_never for that. */
PRO_API int pro_post(pro_inbox *inbox, pro_post_fn *function, void *arg);

/* A queued function call, in storage that the caller provides. */
typedef struct pro_task pro_task;
struct pro_task {
    void (*run)(pro_task *task); /* set by the caller; may free or queue the task again */
    pro_task *next;              /* used by the library */
};

/* Like pro_post, for a task. The inbox's limit does not apply. While the loop is being destroyed it
 * still works, until the last op has ended; after that it gives PRO_ECLOSED. Any thread. */
PRO_API int pro_post_task(pro_inbox *inbox, pro_task *task);

PRO_END_DECLS

#endif
