/* The processes of a rig. */
#ifndef BENCH_HTTP_CHILD_H
#define BENCH_HTTP_CHILD_H

#include "rig.h"

#define LONGEST_EMPTY_RUN_NS INT64_C(30000000000)

typedef struct child_plan {
    const char *const *argv;
    const char *output; /* the file in the folder that takes its standard output and error */
    int cpu;
    const char *variable; /* one to set in its environment, or NULL */
    const char *value;
} child_plan;

/* Skipped if the program is not installed. The child dies with this process. */
outcome child_start(rig *self, child_plan plan, pid_t *pid);

/* Leaves it to be reaped. */
bool child_has_ended(pid_t pid);

/* Reads the start of a file in the folder as a string, which is empty if there is no such file. */
char *rig_read(const rig *self, const char *name, char *text, size_t size);

/* Gives `result`, with the first line of the file `output` as the reason. */
outcome rig_blame(rig *self, outcome result, const char *output);

/* Starts the rig's server, and waits until the file `sign` holds `text`. */
outcome rig_start_server(rig *self, child_plan plan, const char *sign, const char *text);

void sleep_ns(int64_t duration);

#endif
