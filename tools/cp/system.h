/* The system calls that proactor-cp makes directly. None of them is I/O. */
#ifndef CP_SYSTEM_H
#define CP_SYSTEM_H

#include <stdbool.h>

/* Call it first. False if the standard streams cannot be made safe to use. */
bool system_prepare(void);

/* If a standard stream is closed, keeps files from getting its descriptor. Writing to it still
 * fails, and reading finds the end. */
bool system_guard_stream(int fd);

bool system_is_root(void);

/* How many more descriptors can be opened, up to `wanted`. Call it before any thread starts. */
unsigned system_reserve_descriptors(unsigned wanted);

/* Whether standard error is a terminal. */
bool system_has_terminal(void);

/* The terminal's width, or 0 while the process is in the background. */
unsigned system_terminal_width(void);

/* Removes from a set of PRO_SIG* those that the process ignores, as it does under nohup. */
unsigned system_unignored_signals(unsigned signals);

/* Raises a PRO_SIG* to end the process, so that a calling shell script stops too. */
_Noreturn void system_exit_by_signal(unsigned signal);

#endif
