#include "os/splice.h"
#include "os/posix/posix.h"

#include <sys/resource.h>

int pro__os_splice_pipe(os_descriptor ends[2], size_t size) {
    int error = pro__os_pipe(ends);
    if (error)
        return error;
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) < 0 || (rlim_t)ends[1].fd > files.rlim_cur / 2)
        error = -EMFILE;
    else
        error = posix_status(fcntl((int)ends[1].fd, F_SETPIPE_SZ, (int)size));
    if (error) {
        pro__os_close(&ends[0]);
        pro__os_close(&ends[1]);
    }
    return error;
}

static int64_t move_pages(pro_fd from, pro_fd to, size_t size) {
    return posix_outcome(splice((int)from, NULL, (int)to, NULL, size, SPLICE_F_NONBLOCK));
}

int64_t pro__os_splice(const os_call *call) {
    pro_fd socket = call->descriptor->fd;
    const os_descriptor *pipe = call->data;
    if (call->code == CALL_SPLICE_IN) {
        int64_t outcome = move_pages(socket, pipe[1].fd, call->size);
        return outcome == -EAGAIN ? 0 : outcome;
    }
    sigpipe_guard guard = pro__posix_sigpipe_block((int)socket);
    int64_t outcome = move_pages(pipe[0].fd, socket, call->size);
    /* It sends in several steps, so the one that failed can hide behind a short count. */
    pro__posix_sigpipe_unblock(guard, outcome != (int64_t)call->size && outcome != -EAGAIN);
    return outcome;
}
