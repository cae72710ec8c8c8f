/* What the storage workloads share: a scratch folder, and programs that may use both CPUs. */
#ifndef BENCH_STORAGE_STAGE_H
#define BENCH_STORAGE_STAGE_H

#include "harness/workload.h"

#include <limits.h>

enum {
    OUTPUT_SIZE = 8192
};

/* Rounds this short only show that a workload runs, so it makes its files small. */
bool stage_is_trial(const settings *options);

/* TMPDIR, or else /var/tmp, which unlike /tmp is on a disk. */
const char *stage_parent(void);

/* Makes the scratch folder, unless another entrant has. Call stage_leave whatever the outcome, with
 * the entrant's `state` still not NULL. */
outcome stage_enter(entrant *self);

/* The last entrant to leave removes the folder. */
void stage_leave(entrant *self);

/* Both give `path`: of a file in the scratch folder, and of one relative to proactor-bench. */
__attribute__((format(printf, 2, 3))) char *stage_path(char path[PATH_MAX], const char *format,
                                                       ...);
char *stage_program(char path[PATH_MAX], const char *name);

/* Runs a program to its end, and keeps the start of what it printed. One that is missing is
 * skipped. */
outcome stage_run(entrant *self, const char *const *argv, char output[OUTPUT_SIZE]);

/* Runs a program that prints `count` numbers and then a note. */
outcome stage_measure(entrant *self, const char *const *argv, double *numbers, int count);

/* A failure, with errno as the reason. */
outcome stage_blame(entrant *self, const char *path);

#endif
