/* POSIX announces a child's end only with SIGCHLD, which belongs to the program. */
#include "os/child.h"

int pro__os_child_watch(int64_t id, os_descriptor *watch) {
    (void)id, (void)watch;
    return -ENOSYS;
}
