/* Simulated threads. Each has a stack of its own, and runs until it waits. */
#ifndef PROACTOR_SIM_HOST_THREAD_H
#define PROACTOR_SIM_HOST_THREAD_H

#include "sim/host/process.h"

typedef struct thread {
    list_link link; /* in its process's `threads` */
    process *process;
    char name[PRO_NAME_SIZE];
    const char *state; /* for a report, such as "waits in its loop" */
    uint64_t id;
    void *(*run)(void *arg); /* NULL for the main thread */
    void *arg;
    int status; /* of the main thread */

    event wake;
    bool is_due; /* it was woken during a pause */
    bool is_halted;
    bool has_ended;
    bool is_detached;
    struct thread *joiner;
    const os_condition *condition; /* that it waits for */
    list_link condition_link;
    unsigned locks;       /* it is not suspended while it holds one, so they need do nothing else */
    unsigned clock_reads; /* since it last waited */

    thread_state saved;
    int saved_errno;
    char *stack;
    continuation continuation;
} thread;

/* NULL while no simulated thread runs. */
extern _Thread_local thread *pro__sim_current_thread;

/* The process whose states are being released, or NULL. */
extern _Thread_local process *pro__sim_ending_process;

pro_sim_host *pro__sim_current_host(void);

void pro__sim_thread_start_main(process *owner);

/* Suspends the calling thread until it is woken, or `timeout` has passed. */
void pro__sim_thread_wait(pro_time timeout, const char *state);

/* Ends a wait shortly, at a drawn time. */
void pro__sim_thread_wake(thread *self);

/* Lets `duration` pass for the calling thread, if there is one. */
void pro__sim_thread_sleep(pro_time duration, const char *state);

/* Counts a look at the clock. A thread that keeps looking is waiting for it to move, so it does. */
void pro__sim_thread_read_clock(void);

/* The calling thread never runs again. */
_Noreturn void pro__sim_thread_halt(const char *state);

/* After a pause. */
void pro__sim_threads_resume(process *owner);

/* Frees them all, wherever they are. Returns whether `main` was among those that had not ended. */
bool pro__sim_threads_end(process *owner);

thread_state pro__sim_thread_state_for(process *owner);

void pro__sim_stacks_free(pro_sim *sim);

/* For substitute.c. NULL if there is no stack to be had. */
thread *pro__sim_thread_create(process *owner, const char *name);
void pro__sim_thread_free(thread *self);

extern const os_substitute pro__sim_substitute;

#endif
