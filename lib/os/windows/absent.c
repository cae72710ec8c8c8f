/* What the library does not offer on Windows. pro_capabilities says so. */
#include "os/child.h"
#include "os/path.h"
#include "os/socket.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */

/* Windows can only set a file's size or its allocation, and either would cut off what a write has
 * just put beyond it. */
int pro__os_change_space(const os_descriptor *file, uint64_t offset, uint64_t size,
                         os_space_change change) {
    return -EOPNOTSUPP;
}

int pro__os_make_special(os_place place, pro_file_type type, unsigned permissions,
                         uint64_t device) {
    return type >= PRO_FILE_PIPE && type <= PRO_FILE_BLOCK_DEVICE ? -EOPNOTSUPP : -EINVAL;
}

/* It takes a privilege, and knowing whether the target will be a directory. */
int pro__os_symlink(const char *target, os_place place) {
    return -EOPNOTSUPP;
}

int64_t pro__os_read_link(os_place place, char *target, size_t size) {
    return -EOPNOTSUPP;
}

int pro__os_take_inherited(os_descriptor *socket) {
    return -EOPNOTSUPP;
}

/* No child is ever started, so the calls on one are never reached. */

const char *const *pro__os_environment(void) {
    static const char *const empty[] = {NULL};
    return empty;
}

void pro__os_child_stream_block(pro_fd stream) {
}

int pro__os_child_start(const os_command *command, os_child *child) {
    return -EOPNOTSUPP;
}

int pro__os_child_watch(int64_t id, os_descriptor *watch) {
    return -EOPNOTSUPP;
}

int pro__os_child_check(os_child *child, pro_exit_status *status) {
    return -ESRCH;
}

int pro__os_child_signal(const os_child *child, unsigned signal) {
    return -ESRCH;
}

void pro__os_child_forget_group(os_child *child) {
}

void pro__os_child_abandon(const os_child *child) {
}

/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
