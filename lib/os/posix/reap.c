/* Ending and reaping a child. Only its own id is waited for, so other children are left alone.
 *
 * A process group has its leader's id, which may be reused once the leader is reaped and the last
 * member is gone. To reach the group later takes a descriptor for it, or an unreaped leader. */
#include "os/child.h"
#include "os/parent.h"
#include "os/posix/posix.h"

#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

/* Leaves the child unreaped. */
static int peek(const os_child *child, pro_exit_status *status) {
    siginfo_t info = {0};
    if (waitid(P_PID, (id_t)child->id, &info, WEXITED | WNOHANG | WNOWAIT) != 0)
        return -ESRCH;
    bool killed = info.si_code == CLD_KILLED || info.si_code == CLD_DUMPED;
    if (!info.si_pid || (!killed && info.si_code != CLD_EXITED)) /* a traced child reports stops */
        return -EAGAIN;
    int native = killed ? info.si_status : 0;
    *status = (pro_exit_status){.code = killed ? -1 : info.si_status & 0xff,
                                .signal = pro_signal_from_native(native),
                                .native_signal = native};
    return 0;
}

/* The program may have reaped it, against the advice in the manual. */
static bool is_still_zombie(const os_child *child) {
    return child->is_zombie && peek(child, &(pro_exit_status){0}) == 0;
}

static void reap(os_child *child) {
    waitpid((pid_t)child->id, NULL, WNOHANG);
    child->is_zombie = false;
}

int pro__os_child_check(os_child *child, pro_exit_status *status) {
    int outcome = peek(child, status);
    if (outcome == -EAGAIN)
        return outcome;
    child->has_ended = true;
    child->is_zombie = !outcome;
    pro__os_parent_remove_child(child->parent);
    if (child->is_zombie && (!child->reaches_group || child->group >= 0))
        reap(child);
    bool has_members = child->group >= 0 ? pro__posix_group_signal((int)child->group, 0) != -ESRCH
                                         : child->is_zombie;
    if (!has_members)
        pro__os_child_forget_group(child);
    return outcome;
}

static int signal_group(const os_child *child, int native) {
    if (child->group >= 0)
        return pro__posix_group_signal((int)child->group, native);
    if (child->has_ended && !is_still_zombie(child))
        return -ESRCH;
    return posix_status(kill((pid_t)-child->id, native));
}

int pro__os_child_signal(const os_child *child, unsigned signal) {
    int native = pro_signal_to_native(signal);
    pid_t id = (pid_t)child->id;
    if (!child->reaches_group)
        return child->has_ended ? -ESRCH : posix_status(kill(id, native));
    int error = signal_group(child, native);
    pid_t its_group = child->has_ended ? -1 : getpgid(id);
    bool has_left_group = its_group >= 0 && its_group != id;
    return has_left_group ? posix_status(kill(id, native)) : error;
}

void pro__os_child_forget_group(os_child *child) {
    if (!child->reaches_group)
        return;
    if (child->group >= 0)
        close((int)child->group);
    if (is_still_zombie(child))
        reap(child);
    child->group = -1;
    child->reaches_group = false;
}

typedef struct reaper_start {
    const os_child *child;
    atomic_bool copied;
} reaper_start;

static void *await_end(void *arg) {
    reaper_start *start = arg;
    os_child child = *start->child;
    start->copied = true;
    while (waitpid((pid_t)child.id, NULL, 0) < 0 && errno == EINTR) {
    }
    pro__os_parent_remove_child(child.parent);
    return NULL;
}

/* With no thread to be had it stays a zombie until this process ends, which beats killing it. */
void pro__os_child_abandon(const os_child *child) {
    os_thread reaper;
    reaper_start start = {.child = child};
    if (pro__os_thread_start(&reaper, "proactor-reap", await_end, &start) != 0)
        return;
    pro__os_thread_detach(reaper);
    while (!start.copied)
        pro__os_thread_yield();
}
