/* One start of a host: its descriptors, its signal subscriptions and all that it must give back. */
#ifndef PROACTOR_SIM_HOST_PROCESS_H
#define PROACTOR_SIM_HOST_PROCESS_H

#include "os/signal.h"
#include "sim/base/resources.h"
#include "sim/host/object.h"
#include "sim/world.h"

typedef struct exit_function {
    void (*function)(void *arg);
    void *arg;
} exit_function;

typedef struct process {
    backend loopless;
    pro_allocator allocator;
    pro_sim_host *host;
    bool is_ending; /* so nothing that it asks for is done */
    list threads;
    list condition_waiters;
    uint64_t threads_started;
    list loops;

    char id_text[16];
    bool has_inherited;

    ARRAY(object *) descriptors;
    ARRAY(size_t) free_descriptors;
    size_t descriptors_open;
    _Atomic(os_subscriber *) subscribers;

    ARRAY(exit_function) exit_functions;
    resource_set states; /* released first, while the memory that they use is still there */
    size_t states_made;
    resource_set memory;
    resource_set mappings;
    resource_set program_memory; /* see leaks.c */
} process;

static inline int process_id(const process *self) {
    return (int)(1000 * (self->host->index + 1) + self->host->starts);
}

void pro__sim_process_start(pro_sim_host *host);

/* Never from one of its own threads. */
void pro__sim_process_end(process *self);

/* False if it has not subscribed to the signal. */
bool pro__sim_process_signal(process *self, unsigned signal);

/* Whether that many more descriptors may be opened. */
bool pro__sim_has_descriptors(const process *self, size_t count);

/* Gives a descriptor, which holds a reference. There must be room. */
pro_fd pro__sim_descriptor_open(process *self, object *opened);

/* The same, described as the library's own. */
os_descriptor pro__sim_descriptor_describe(process *self, object *opened);

/* NULL unless it is open. */
object *pro__sim_object_at(const process *self, pro_fd fd);

int pro__sim_descriptor_close(process *self, pro_fd fd);

/* stdio.c. Opens descriptors 0 to 2. */
void pro__sim_open_standard_streams(process *self);

/* inherit.c */
void pro__sim_inherit_prepare(process *heir);
const char *pro__sim_inherit_variable(const process *heir, const char *name);
int pro__sim_inherit_take(process *heir, os_descriptor *taken);

/* waker.c */
int pro__sim_waker_open(process *self, os_waker *waker);
void pro__sim_waker_set(process *self, const os_waker *waker, bool signalled);

/* leaks.c. Keeps a leak checker from reporting what a killed program had allocated. */
void pro__sim_leaks_watch(void);
void pro__sim_leaks_forget(process *self, bool was_killed);

#endif
