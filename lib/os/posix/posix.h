/* What the POSIX files share with each other and with the backends that run on them. */
#ifndef PROACTOR_OS_POSIX_POSIX_H
#define PROACTOR_OS_POSIX_POSIX_H

#include "os/call.h"
#include "os/path.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* Newer than some C libraries' headers. */
#define LINUX_RWF_NOSIGNAL 0x100

static inline int64_t posix_outcome(int64_t returned) {
    return returned < 0 ? -errno : returned;
}

static inline int posix_status(int returned) {
    return returned < 0 ? -errno : 0;
}

/* Closes a file that was written, and gives `error` or else the close's own. */
static inline int posix_close_after(int fd, int error) {
    bool failed = close(fd) < 0 && errno != EINTR;
    return error || !failed ? error : -errno;
}

static inline int posix_directory_fd(const os_descriptor *directory) {
    return directory ? (int)directory->fd : AT_FDCWD;
}

/* With MSG_TRUNC, Linux returns the whole length of a datagram that did not fit. */
static inline int posix_receive_flags(const os_descriptor *socket) {
    return socket->type == PRO_HANDLE_DATAGRAM_SOCKET ? MSG_TRUNC : 0;
}

/* Fills in and returns the header inside the call's os_message. */
struct msghdr *pro__posix_message_header(const os_call *call);

/* Fills in and returns the struct open_how inside `open`. */
void *pro__posix_open_how(os_open *open);

int64_t pro__posix_open(const os_call *call, bool may_block);

/* May block. Gives a descriptor or a negated errno. `flags` are pro_open_flags. */
int pro__posix_open_place(os_place place, unsigned flags, unsigned permissions);

pro_file_type pro__posix_file_type(mode_t mode);

void pro__posix_learn_alignment(os_descriptor *file, mode_t mode);

/* pro__os_find_data, but it moves the descriptor's position. */
int pro__posix_seek_data(int fd, uint64_t offset, os_extent *data);

/* pro__os_copy_range between files that are known to differ. */
int pro__posix_copy(os_copy *copy, os_progress *progress);

/* Adds what it wrote to `progress`. */
int pro__posix_write_all(int fd, const void *data, size_t size, uint64_t offset,
                         os_progress *progress);

/* openat with RESOLVE_BENEATH, for systems that lack it. */
int pro__posix_open_beneath(int directory, const char *path, int flags, mode_t permissions);

int64_t pro__posix_send_file(const os_call *call, bool may_block);

/* Sets the type, and the traits that follow from it, of anything but a socket. */
void pro__posix_classify(os_descriptor *descriptor, mode_t mode, int status_flags);

unsigned pro__posix_events_to_poll(unsigned events);
unsigned pro__posix_events_from_poll(unsigned polled);

/* Keeps a write that has no flag for it from raising SIGPIPE, without changing its disposition. */
typedef struct sigpipe_guard {
    bool was_blocked;
    bool was_pending;
} sigpipe_guard;

sigpipe_guard pro__posix_sigpipe_block(void);
void pro__posix_sigpipe_unblock(sigpipe_guard guard, bool may_have_raised);

#endif
