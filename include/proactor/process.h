/* Child processes.
 *
 * A child starts with no signal blocked or ignored, and with no descriptor but its three standard
 * streams and the `handles` that it is given. Its loop reaps it when it ends, without using
 * SIGCHLD, even if the program never waits for it or has released it. A child that outlives its
 * loop is reaped by a dedicated thread. The thread that started a child stays alive until the child
 * ends, so PR_SET_PDEATHSIG fires only when this process ends.
 */
#ifndef PROACTOR_PROCESS_H
#define PROACTOR_PROCESS_H

#include <proactor/handle.h>
#include <proactor/signal.h>

PRO_BEGIN_DECLS

/* Belongs to the loop that started it, and is used on that loop's thread. */
typedef struct pro_process pro_process;

typedef enum pro_stdio_mode {
    PRO_STDIO_INHERIT, /* the same as this process has */
    PRO_STDIO_NULL,    /* the null device */
    PRO_STDIO_PIPE,   /* a new pipe; get the other end from pro_process_input, _output or _errors */
    PRO_STDIO_HANDLE, /* `handle` */
    PRO_STDIO_OUTPUT  /* for `errors` only: wherever `output` goes */
} pro_stdio_mode;

/* The target of one of a child's standard streams. A `handle` is handed over to the child. It must
 * be idle (else PRO_EBUSY) and not layered (else PRO_ENOTSUP). Submitting a valid request closes it
 * in this process, and the child gets it in blocking mode unless its descriptor was borrowed. The
 * caller keeps its reference. Several streams may use the same handle. */
typedef struct pro_stdio {
    pro_stdio_mode mode;
    pro_handle *handle;
} pro_stdio;

/* Zero means the default in every field. */
typedef struct pro_process_options {
    const char *directory; /* the child's working directory; default: this process's */
    /* Changes to this process's environment, ending with NULL. "NAME=value" sets a variable and
     * "NAME" removes one. If a name appears more than once, the last entry wins. */
    const char *const *environment;
    pro_stdio input;
    pro_stdio output;
    pro_stdio errors;
    bool empty_environment; /* start from an empty environment instead of this process's */
    /* The child leads a new process group. pro_process_kill and `kill_on_release` signal the whole
     * group, even after the child has ended. To keep the group's id reserved, systems other than
     * Linux 6.9 and later reap the child only when it is released. Like a shell's background job,
     * the child does not get the terminal's Ctrl-C, and is stopped if it reads from the
     * terminal. */
    bool own_process_group;
    bool kill_on_release; /* it gets PRO_SIGKILL when it is released or its loop destroyed */
    uint8_t reserved_flags[5];
    union {
        /* Handles that the child gets as descriptors 3, 4 and so on, ending with NULL. Unlike a
         * stream's, they stay open here and keep their blocking mode: they are shared, with the
         * rules and errors of pro_send_handles (socket.h), but in any number. One that is also a
         * stream's gives PRO_EINVAL. */
        pro_handle *const *handles;
        uint64_t reserved_for_handles; /* so that it takes 8 bytes on every target */
    };
    uint64_t reserved[7];
} pro_process_options;

/* Starts a program, and completes with a `pointer` to its pro_process once that runs. `arguments`
 * ends with NULL, and no shell reads it. The first names the program: without a slash it is looked
 * up in the child's PATH, and a relative path starts at the child's directory. `options` may be
 * NULL. Starting does not block the loop.
 *
 * A program that cannot be run is this request's error, such as PRO_ENOENT, PRO_EACCES, PRO_ENOEXEC
 * or PRO_E2BIG. A `directory` that is missing or is not a directory gives PRO_ENOTDIR. */
PRO_API pro_request pro_process_start(const char *const *arguments,
                                      const pro_process_options *options);

/* This process's end of a PRO_STDIO_PIPE, borrowed; NULL for any other mode. Close the input to
 * give the child end of file. A pro_reader (buffered.h) reads the other two line by line. */
PRO_API pro_handle *pro_process_input(const pro_process *process);
PRO_API pro_handle *pro_process_output(const pro_process *process);
PRO_API pro_handle *pro_process_errors(const pro_process *process);

/* The child's process id. Once the child has ended, the system may reuse it. */
PRO_API int64_t pro_process_id(const pro_process *process);

/* Sends one of the pro_signals to the child, and never to a process or group that has reused its
 * id. Gives PRO_ESRCH once the child has ended, but with `own_process_group` the group's remaining
 * members still get the signal. Gives PRO_ECLOSED if the child has outlived its loop. */
PRO_API int pro_process_kill(pro_process *process, unsigned signal);

typedef struct pro_exit_status {
    int code;          /* what it exited with, or -1 if a signal ended it */
    unsigned signal;   /* that signal; 0 if there was none, or the library has no number for it */
    int native_signal; /* the system's number for it */
    uint32_t reserved[5];
} pro_exit_status;

/* Completes once the child has ended, and fills `status` unless that is NULL. Its `number` is what
 * a shell would report: the exit code, or 128 plus the native signal. Any number of these may wait,
 * before or after the end, and a cancel or deadline ends only the wait. Gives PRO_ESRCH if the
 * status was lost because the program ignores SIGCHLD or reaped the child itself.
 *
 * A child that fills a pipe waits for it to be read, so read its output first or meanwhile. */
PRO_API pro_request pro_process_wait(pro_process *process, pro_exit_status *status);

/* Releases the process object and its references to the pipes, as pro_result_release does. The
 * child keeps running unless `kill_on_release` is set, and pending waits continue. Call it once,
 * before or after the loop is destroyed. NULL is ignored. */
PRO_API void pro_process_release(pro_process *process);

PRO_END_DECLS

#endif
