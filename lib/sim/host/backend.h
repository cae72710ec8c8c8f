/* The backend of a simulated host's loops. */
#ifndef PROACTOR_SIM_HOST_BACKEND_H
#define PROACTOR_SIM_HOST_BACKEND_H

#include "sim/host/process.h"

void pro__sim_backend_init_loopless(process *owner);

/* Frees the backends of a process that has ended, and their calls. */
void pro__sim_backends_abandon(process *owner);

/* The loop of a link in a process's `loops`. */
const pro_loop *pro__sim_loop_of(list_link *link);

/* perform.c. Makes a call on the calling thread. */
int64_t pro__sim_perform(process *owner, const os_call *call);

#endif
