/* The little that proactor-cp asks of the operating system directly. None of it is I/O. */
#ifndef CP_HOST_H
#define CP_HOST_H

#include <stdbool.h>

/* Call it first. False if the standard streams cannot be made safe to use. */
bool host_prepare(void);

/* How many more descriptors can be opened, up to `wanted`. Call it before any thread starts. */
unsigned host_reserve_descriptors(unsigned wanted);

/* Whether standard error is a terminal. */
bool host_has_terminal(void);

/* Its width, or 0 while the process is in the background. */
unsigned host_terminal_width(void);

/* Those of a set of PRO_SIG* that the process was not told to ignore, as nohup does. */
unsigned host_heeded_signals(unsigned signals);

/* Ends the process by that PRO_SIG*, so that a shell stops its script too. */
_Noreturn void host_die_by(unsigned signal);

#endif
