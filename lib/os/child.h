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
    pro_fd streams[STREAM_COUNT]; /* a duplicate of a pipe or handle; else -1 */
    /* The child gets these from STREAM_COUNT on. Each lies above all of those numbers. */
    pro_fd *extras;
    size_t extra_count;
    bool own_process_group;
} os_command;

typedef struct os_child {
    int64_t id;
    struct os_parent *parent;
    pro_fd group;       /* a descriptor for its process group, or negative */
    bool reaches_group; /* it leads a group, or led one that may have members left */
    bool has_ended;
    bool is_zombie; /* left unreaped, so that its group's id is not reused */
} os_child;

/* This process's "NAME=value" strings, ending with NULL. */
const char *const *pro__os_environment(void);

void pro__os_child_stream_block(pro_fd stream);

/* Blocks until the program runs. */
int pro__os_child_start(const os_command *command, os_child *child);

/* A descriptor that becomes readable when the child ends, or just before. Not every system has one
 * to give, and some have none for a child that has ended already. */
int pro__os_child_watch(int64_t id, os_descriptor *watch);

/* Gives -EAGAIN while the child runs, and -ESRCH if its status is lost. Call it until it gives
 * something else than -EAGAIN. The child is then reaped, now or by pro__os_child_forget_group. */
int pro__os_child_check(os_child *child, pro_exit_status *status);

/* Signals the child if it runs, and its group while `reaches_group` is set. */
int pro__os_child_signal(const os_child *child, unsigned signal);

/* Gives up what it takes to reach the group. It is idempotent. */
void pro__os_child_forget_group(os_child *child);

/* Sees to it that a running child is reaped some day, without a loop. */
void pro__os_child_abandon(const os_child *child);

#endif
