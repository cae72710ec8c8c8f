/* Starting, watching and reaping child processes. */
#ifndef PROACTOR_OS_CHILD_H
#define PROACTOR_OS_CHILD_H

#include "os/descriptor.h"

#include <proactor/process.h>

enum {
    STREAM_INPUT,
    STREAM_OUTPUT,
    STREAM_ERRORS,
    STREAM_COUNT
};

typedef struct os_command {
    char **arguments;
    char **environment;
    const char *directory; /* or NULL */
    pro_stdio_mode modes[STREAM_COUNT];
    pro_fd streams[STREAM_COUNT]; /* from pro__os_child_stream for a pipe or handle; else -1 */
    bool own_process_group;
} os_command;

/* This process's "NAME=value" strings, ending with NULL. */
const char *const *pro__os_environment(void);

/* A copy of `fd` that can be one of a command's streams. Returns it, or a negated errno. */
pro_fd pro__os_child_stream(pro_fd fd);
void pro__os_child_stream_block(pro_fd stream);
void pro__os_child_stream_close(pro_fd stream);

/* Blocks until the program runs. Returns its process id, or a negated errno. */
int64_t pro__os_child_start(const os_command *command);

/* A descriptor that becomes readable when the child ends, or just before. Not every system has one
 * to give, and some have none for a child that has ended already. */
int pro__os_child_watch(int64_t id, os_descriptor *watch);

/* Reaps the child if it has ended. Gives -EAGAIN if it has not, and -ESRCH if it is gone. */
int pro__os_child_reap(int64_t id, pro_exit_status *status);

int pro__os_child_signal(int64_t id, bool whole_group, unsigned signal);

/* Sees to it that the child is reaped some day, without a loop. */
void pro__os_child_abandon(int64_t id);

#endif
