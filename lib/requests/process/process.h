/* What starting a child, and looking after it, share. */
#ifndef PROACTOR_REQUESTS_PROCESS_PROCESS_H
#define PROACTOR_REQUESTS_PROCESS_PROCESS_H

#include "base/list.h"
#include "os/child.h"

#include <proactor/extend.h>

typedef enum process_state {
    PROCESS_STARTING,
    PROCESS_RUNNING,
    PROCESS_ENDED,
    PROCESS_ABANDONED /* it outlived its loop */
} process_state;

struct pro_process {
    pro_loop *loop;
    struct backend *loopless; /* serves it once the loop is destroyed */
    size_t references;        /* the program's, the watch's and one for each wait */
    process_state state;
    os_child child;
    pro_handle *pipes[STREAM_COUNT];
    bool kill_on_release;

    pro_handle *watch; /* readable once it has ended; without one, the loop looks now and then */
    pro_time pause;    /* before the next such look */
    pro_op watching;
    list waiters;
    int error; /* why there is no `status` */
    pro_exit_status status;
};

/* process.c. A process is made before its child, so that nothing can fail once that exists. */
pro_process *pro__process_create(pro_loop *loop, const pro_process_options *options);
void pro__process_started(pro_process *process);

/* command.c. Copies the strings of `command` into one block, which the loop allocates. */
int pro__command_copy(os_command *command, size_t *block_size, pro_loop *loop,
                      const char *const *arguments, const pro_process_options *options);

#endif
