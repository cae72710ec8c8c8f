/* Running a loop inside another one: libuv's, a GUI toolkit's, a game's frame loop.
 *
 * Create the loop with the option `embedded`. The host then repeats three steps, all on one thread:
 *
 * 1. pro_loop_timeout: how long may I sleep? 2. Sleep, until that has passed or the loop's
 * descriptor is readable. 3. pro_loop_run_ready.
 *
 * Between runs the host's own code may submit, cancel and close as it likes, and other threads may
 * post. The descriptor becomes readable whenever that creates work for the loop or shortens its
 * timeout.
 */
#ifndef PROACTOR_EMBED_H
#define PROACTOR_EMBED_H

#include <proactor/loop.h>
#include <proactor/ready.h>

PRO_BEGIN_DECLS

/* The descriptor to watch for reading, level-triggered. It is the same for the loop's whole life.
 * Never read or close it, and stop watching it before the loop is destroyed. The calling thread
 * becomes the loop's owner.
 *
 * Gives PRO_EINVAL if the loop is not embedded, PRO_ENOTSUP on the poll backend, which has no such
 * descriptor (see pro_loop_watches), or the errors of pro_loop_run. `*fd` is then -1. */
PRO_API int pro_loop_fd(pro_loop *loop, pro_fd *fd);

typedef struct pro_watch {
    pro_fd fd;
    unsigned events; /* PRO_READABLE, PRO_WRITABLE or both */
} pro_watch;

/* Like pro_loop_fd, but it works on every backend, for a host that can watch a changing set of
 * descriptors. It stores at most `capacity` of them, and sets `*count` to the total; if that is
 * larger, call it again with more room. The poll backend has one descriptor for each handle that is
 * waited on, plus one, so call it before every sleep. Other backends have just one. Errors are
 * those of pro_loop_fd, except PRO_ENOTSUP. */
PRO_API int pro_loop_watches(pro_loop *loop, pro_watch *watches, size_t capacity, size_t *count);

/* How long the host may sleep: 0 if a run has work now, PRO_FOREVER if no timer is armed. It is 0
 * for a loop that is not embedded, and PRO_FOREVER for NULL and for one that was destroyed. */
PRO_API pro_time pro_loop_timeout(const pro_loop *loop);

/* pro_loop_timeout in the form that poll takes: milliseconds, rounded up, and -1 for
 * PRO_FOREVER. */
PRO_API int pro_loop_timeout_ms(const pro_loop *loop);

/* Calls the handlers that are ready and hands the kernel what they submit. It never blocks, and
 * runs at most four turns, so a busy loop cannot starve its host; the descriptor stays readable if
 * work remains. Errors are those of pro_loop_run, and PRO_EINVAL if it is not embedded. */
PRO_API int pro_loop_run_ready(pro_loop *loop);

/* Whether pro_loop_run would keep running: a foreground op, a task or a post remains. */
PRO_API bool pro_loop_has_work(const pro_loop *loop);

PRO_END_DECLS

#endif
