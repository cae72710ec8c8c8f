/* Ending and reaping a child. Only its own id is waited for, so other children are left alone. */
#include "os/child.h"
#include "os/posix/posix.h"
#include "os/system.h"

#include <sys/wait.h>
#include <unistd.h>

int pro__os_child_reap(int64_t id, pro_exit_status *status) {
    int ending;
    pid_t reaped = waitpid((pid_t)id, &ending, WNOHANG);
    if (reaped < 0)
        return -ESRCH;
    if (reaped == 0 || WIFSTOPPED(ending)) /* a traced child reports its stops unasked */
        return -EAGAIN;
    int native = WIFSIGNALED(ending) ? WTERMSIG(ending) : 0;
    *status = (pro_exit_status){.code = native ? -1 : WEXITSTATUS(ending),
                                .signal = pro_signal_from_native(native),
                                .native_signal = native};
    return 0;
}

int pro__os_child_signal(int64_t id, bool whole_group, unsigned signal) {
    return (int)posix_outcome(kill((pid_t)(whole_group ? -id : id), pro_signal_to_native(signal)));
}

static void *await_end(void *id) {
    while (waitpid((pid_t)(intptr_t)id, NULL, 0) < 0 && errno == EINTR) {
    }
    return NULL;
}

/* With no thread to be had it stays a zombie until this process ends, which beats killing it. */
void pro__os_child_abandon(int64_t id) {
    os_thread reaper;
    if (pro__os_thread_start(&reaper, "proactor-reap", await_end, (void *)(intptr_t)id) == 0)
        pro__os_thread_detach(reaper);
}
