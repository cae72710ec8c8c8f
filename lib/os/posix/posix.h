/* What the POSIX files share with each other and with the backends that run on them. */
#ifndef PROACTOR_OS_POSIX_POSIX_H
#define PROACTOR_OS_POSIX_POSIX_H

#include "os/call.h"
#include "os/path.h"
#include "os/posix/spelling.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

static inline int64_t posix_outcome(int64_t returned) {
    return returned < 0 ? -errno : returned;
}

static inline int posix_status(int returned) {
    return returned < 0 ? -errno : 0;
}

static inline int posix_directory_fd(const os_descriptor *directory) {
    return directory ? (int)directory->fd : AT_FDCWD;
}

/* The outcome of a call that makes a descriptor. */
static inline int posix_new_fd(int64_t returned) {
    return (int)pro__os_above_stdio(posix_outcome(returned));
}

/* pro__os_above_stdio for two descriptors. After a failure, neither is open. */
int pro__posix_pair_above_stdio(int ends[2]);

/* Fills in and returns the header inside the call's os_message. */
struct msghdr *pro__posix_message_header(const os_call *call);

/* Sends or receives a message, or receives a plain datagram, without blocking. */
int64_t pro__posix_try_message(const os_call *call);

/* From pro_open_flags to those of openat. */
int pro__posix_open_flags(unsigned flags);

int64_t pro__posix_open(const os_call *call, bool may_block);

/* These make descriptors that close on exec. Sockets are also non-blocking, and a pipe's ends are
 * if `status_flags` is O_NONBLOCK. The first two give the descriptor. */
int pro__posix_socket(int domain, int type);
int pro__posix_accept(int listener);
int pro__posix_socket_pair(int ends[2]);
int pro__posix_pipe(int ends[2], int status_flags);

bool pro__posix_is_listening(int socket);

/* Copies those of the listener's options that the system does not pass on. */
void pro__posix_inherit_options(int listener, int accepted);

enum transfer_flags {
    TRANSFER_WRITES = 1 << 0,
    TRANSFER_NO_WAIT = 1 << 1,
    TRANSFER_NO_SIGNAL = 1 << 2,
    TRANSFER_DURABLE = 1 << 3,
    TRANSFER_UNCACHED = 1 << 4
};

static inline unsigned posix_transfer_flags(const os_call *call) {
    unsigned flags = os_call_write_flags(call);
    return (os_call_writes(call) ? TRANSFER_WRITES : 0) |
           (flags & PRO_WRITE_DURABLE ? TRANSFER_DURABLE : 0) |
           (flags & PRO_WRITE_NO_WAIT ? TRANSFER_NO_WAIT : 0) |
           (flags & PRO_WRITE_UNCACHED ? TRANSFER_UNCACHED : 0);
}

/* Whether a write to a file waits for the device, whatever else it is told. */
static inline bool posix_write_syncs(const os_call *call) {
    return call->descriptor->syncs_writes || os_call_write_flags(call) & PRO_WRITE_DURABLE;
}

/* One read or write, at `offset` unless that is CALL_NO_OFFSET. It gives -EOPNOTSUPP, having done
 * nothing, for a flag that the system or the descriptor lacks. */
int64_t pro__posix_transfer(int fd, const struct iovec *pieces, int count, int64_t offset,
                            unsigned flags);
int64_t pro__posix_transfer_with_flags(int fd, const struct iovec *pieces, int count,
                                       int64_t offset, unsigned flags);

/* May block. Returns once the device, and not only its cache, has the file. */
int pro__posix_sync(int fd, bool data_only);

/* May block. `flags` is one of the pro_rename_flags. */
int pro__posix_rename_with_flags(os_place from, os_place to, unsigned flags);

/* Asks that a forked child find the page zeroed. False if the system cannot. */
bool pro__posix_wipe_on_fork(void *page);
void pro__posix_prefer_huge_pages(void *pages, size_t size);

/* A descriptor that names the process group of `leader`, and never a later one with its number. */
int pro__posix_group_open(pid_t leader);
int pro__posix_group_signal(int group, int native);

void pro__posix_name_thread(pthread_t thread, const char *name);

/* May block. Gives a descriptor or a negated errno. `flags` are pro_open_flags. */
int pro__posix_open_place(os_place place, unsigned flags, unsigned permissions);

pro_file_type pro__posix_file_type(mode_t mode);

/* Adds what the system knows of a block device to `info`. If that is the `whole` subject, and not
 * just under a file system, this includes its size. */
void pro__posix_describe_device(dev_t device, bool whole, pro_volume_info *info);

/* Enough for common disks, where the kernel does not say (Linux before 6.1, tmpfs, NFS). */
#define ASSUMED_ALIGNMENT ((pro_alignment){4096, 4096})

/* Does what O_DIRECT leaves to do for a file to bypass the cache, and changes `needed` if the
 * system knows better. */
int pro__posix_bypass_cache(int fd, mode_t mode, pro_alignment *needed);

/* pro__posix_bypass_cache, noted in the descriptor. */
int pro__posix_make_direct(os_descriptor *file, mode_t mode);

/* openat with RESOLVE_BENEATH, for systems that lack it. */
int pro__posix_open_beneath(int directory, const char *path, int flags, mode_t permissions);

/* Gives -EINVAL where the kernel cannot send this file. */
int64_t pro__posix_send_file(const os_call *call, bool may_block);

/* Sets the type, and the traits that follow from it, of anything but a socket. */
void pro__posix_classify(os_descriptor *descriptor, const struct stat *status, int status_flags);

/* Keeps a write that has no flag for it from raising SIGPIPE, without changing its disposition. */
typedef struct sigpipe_guard {
    int fd;
    bool was_blocked;
    bool was_pending;
} sigpipe_guard;

sigpipe_guard pro__posix_sigpipe_block(int fd);
void pro__posix_sigpipe_unblock(sigpipe_guard guard, bool may_have_raised);

#endif
