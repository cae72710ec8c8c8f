/* The way into a loop from other threads. */
#ifndef PROACTOR_INBOX_H
#define PROACTOR_INBOX_H

#include <proactor/error.h>
#include <proactor/types.h>

PRO_BEGIN_DECLS

/* Reference-counted, and safe to use after its loop is gone. */
typedef struct pro_inbox pro_inbox;

/* A new reference to the loop's inbox. Any thread, while the loop exists. */
PRO_API pro_inbox *pro_loop_inbox(pro_loop *loop);

/* Any thread. Release takes NULL. */
PRO_API pro_inbox *pro_inbox_retain(pro_inbox *inbox);
PRO_API void pro_inbox_release(pro_inbox *inbox);

typedef void pro_post_fn(pro_loop *loop, void *arg);

/* Has the loop's thread call `function`. Any thread. A post that returns 0 runs exactly once, at
 * the latest while the loop is destroyed, and in order with the same thread's other posts. Gives
 * PRO_EFULL at the inbox's limit and PRO_ECLOSED once the loop is being destroyed. Only the first
 * post allocates, two pointers for each that may wait, and so can give PRO_ENOMEM. Posts that may
 * yet come do not keep a loop running; pro_never does. */
PRO_API int pro_post(pro_inbox *inbox, pro_post_fn *function, void *arg);

/* A function call that waits for its turn, in storage that the caller provides. */
typedef struct pro_task pro_task;
struct pro_task {
    void (*run)(pro_task *task); /* set by the caller; may free or queue the task again */
    pro_task *next;              /* the library's */
};

/* pro_post for a task. It is never refused for room, and works until the last op of a loop that is
 * being destroyed has ended; after that it gives PRO_ECLOSED. Any thread. */
PRO_API int pro_post_task(pro_inbox *inbox, pro_task *task);

PRO_END_DECLS

#endif
