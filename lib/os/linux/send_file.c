/* sendfile, which waits for the disk even on a non-blocking socket. */
#include "os/posix/posix.h"
#include "os/splice.h"

#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* cachestat has this number on every architecture, and is newer than some C libraries. */
enum {
    LINUX_SYS_CACHESTAT = 451
};

/* How far one call goes when only the ends of its range could be looked at. */
enum {
    PROBED_SIZE_MAX = 256 << 10
};

enum {
    WHOLE_SENDS_BEFORE_PIPE = 16
};

static bool byte_is_cached(int file, int64_t offset) {
    char byte;
    return pro__posix_transfer(file, &(struct iovec){&byte, 1}, 1, offset, TRANSFER_NO_WAIT) >= 0;
}

/* How much of the range can probably be sent without the disk. It is a hint: cachestat counts pages
 * that are still being read, hence the look at the last byte, and pages can leave at any time. */
static size_t cached_size(int file, int64_t offset, size_t size) {
    uint64_t range[2] = {(uint64_t)offset, size};
    uint64_t counts[5]; /* cached pages come first */
    if (syscall(LINUX_SYS_CACHESTAT, file, range, counts, 0) == 0) {
        uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
        if (counts[0] < (range[0] + size - 1) / page - range[0] / page + 1)
            return 0;
    } else {
        size = size < PROBED_SIZE_MAX ? size : PROBED_SIZE_MAX;
        if (!byte_is_cached(file, offset))
            return 0;
    }
    return byte_is_cached(file, offset + (int64_t)size - 1) ? size : 0;
}

/* What the socket does not take is dropped with the pipe, and read again by the next call. */
static int64_t send_through_pipe(int socket, int file, off_t offset, size_t size,
                                 os_send_pipe *pipe) {
    int64_t taken = posix_outcome(splice(file, &offset, (int)pipe->ends[1].fd, NULL, size, 0));
    if (taken <= 0)
        return taken;
    int64_t sent = posix_outcome(
        splice((int)pipe->ends[0].fd, NULL, socket, NULL, (size_t)taken, SPLICE_F_NONBLOCK));
    pipe->was_used = true;
    if (sent != taken) {
        pro__os_close(&pipe->ends[0]);
        pro__os_close(&pipe->ends[1]);
        pipe->is_open = false;
    }
    return sent;
}

/* sendfile goes through a pipe of 64 KiB, and a larger one saves a tenth of the CPU time. But
 * filling it for a slow peer is wasted, so it is used only while sockets take everything. */
static int64_t send_cached(int socket, int file, off_t offset, size_t size, os_send_pipe *pipe) {
    bool suits_pipe = pipe && size >= OS_SEND_PIPE_LEAST;
    if (suits_pipe && pipe->whole_sends == WHOLE_SENDS_BEFORE_PIPE) {
        pipe->whole_sends = 0;
        pipe->is_open = pro__os_splice_pipe(pipe->ends, CALL_INLINE_SIZE_MAX) == 0;
    }
    if (suits_pipe && pipe->is_open)
        return send_through_pipe(socket, file, offset, size, pipe);
    int64_t sent = posix_outcome(sendfile(socket, file, &offset, size));
    if (suits_pipe)
        pipe->whole_sends = sent == (int64_t)size ? pipe->whole_sends + 1 : 0;
    return sent;
}

int64_t pro__posix_send_file(const os_call *call, bool may_block) {
    int socket = (int)call->descriptor->fd;
    const os_file_source *source = call->data;
    int file = (int)source->file->fd;
    off_t offset = call->offset;
    size_t size = call->size < CALL_INLINE_SIZE_MAX ? call->size : CALL_INLINE_SIZE_MAX;
    if (may_block) /* on a worker, where SIGPIPE is blocked for good */
        return posix_outcome(sendfile(socket, file, &offset, size));

    size = cached_size(file, offset, size);
    if (!size)
        return CALL_OFFLOAD;
    sigpipe_guard guard = pro__posix_sigpipe_block(socket);
    int64_t outcome = send_cached(socket, file, offset, size, source->pipe);
    /* It sends in several steps, so the one that failed can hide behind a short count. */
    pro__posix_sigpipe_unblock(guard, outcome != (int64_t)size && outcome != -EAGAIN);
    return outcome;
}
