/* A thread as the parent of child processes. Linux sends a child's PR_SET_PDEATHSIG signal when the
 * thread that started it ends, so that thread has to stay for as long as its children run. */
#ifndef PROACTOR_OS_PARENT_H
#define PROACTOR_OS_PARENT_H

#include "os/system.h"

typedef struct os_parent {
    os_mutex mutex;
    os_condition childless;
    size_t children;
} os_parent;

/* A thread that may start children calls these first and last. The second waits for them to end. */
void pro__os_parent_begin(os_parent *parent);
void pro__os_parent_end(os_parent *parent);

bool pro__os_parent_has_children(os_parent *parent);

/* Counts a child of the calling thread. Gives NULL on a thread that is not the library's. */
os_parent *pro__os_parent_add_child(void);

/* From any thread. NULL is ignored. */
void pro__os_parent_remove_child(os_parent *parent);

#endif
