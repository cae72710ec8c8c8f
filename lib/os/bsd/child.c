/* Watching a child through a kqueue of its own, which is readable while it holds an event. */
#include "os/child.h"
#include "os/posix/posix.h"

#include <sys/types.h>

#include <fcntl.h>
#include <sys/event.h>
#include <unistd.h>

/* With no room for events, kevent does not wait, and reports a refused change in errno. */
int pro__os_child_watch(int64_t id, os_descriptor *watch) {
    int queue = posix_new_fd(kqueue());
    if (queue < 0)
        return queue;
    fcntl(queue, F_SETFD, FD_CLOEXEC);
    struct kevent change = {
        .ident = (uintptr_t)id, .filter = EVFILT_PROC, .flags = EV_ADD, .fflags = NOTE_EXIT};
    if (kevent(queue, &change, 1, NULL, 0, NULL) < 0) {
        int error = -errno;
        close(queue);
        return error;
    }
    *watch = (os_descriptor){.fd = queue, .traits = TRAIT_OWNED, .type = PRO_HANDLE_OTHER};
    return 0;
}
