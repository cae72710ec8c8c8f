/* What counters, the stall hook and tracing cost, against a library built without them. */
#include "workloads/workloads.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NOP,
    TRANSFER
};

typedef struct subject {
    const char *program; /* in bin/bench */
    const char *hook;
} subject;

/* Runs the subject to its end, with `output` as its standard output. */
static bool run_subject(const subject *which, int64_t duration_ns, FILE *output) {
    char path[PATH_MAX];
    char duration[24];
    if (!realpath("/proc/self/exe", path))
        return false;
    char *file = strrchr(path, '/') + 1;
    snprintf(file, (size_t)(path + sizeof path - file), "bench/%s", which->program);
    snprintf(duration, sizeof duration, "%" PRId64, duration_ns);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    char *argv[] = {path, (char *)which->hook, duration, NULL};
    pid_t pid;
    int status = posix_spawn(&pid, path, &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    return status == 0 && TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid && status == 0;
}

static outcome run_round(entrant *self, double *figures) {
    const subject *which = self->contestant->config;
    FILE *output = tmpfile();
    if (!output)
        return explain(self, OUTCOME_FAILED, "tmpfile: %s", strerror(errno));
    char line[128];
    bool ran = run_subject(which, self->settings->round_ns, output) &&
               fseek(output, 0, SEEK_SET) == 0 && fgets(line, sizeof line, output);
    fclose(output);
    if (!ran)
        return explain(self, OUTCOME_FAILED, "bench/%s did not run to its end", which->program);
    char *rest;
    figures[NOP] = strtod(line, &rest);
    figures[TRANSFER] = strtod(rest, NULL);
    return OUTCOME_OK;
}

static const contestant contestants[] = {
    {"compiled-out", &(const subject){"unhooked", "none"}},
    {"hooks-off", &(const subject){"hooked", "none"}},
    {"measuring", &(const subject){"hooked", "measure"}},
    {"stall-hook", &(const subject){"hooked", "stall"}},
    {"tracing", &(const subject){"hooked", "trace"}},
    {0},
};

static const metric metrics[] = {
    [NOP] = {"ns/nop", .decimals = 1, .paired = true},
    [TRANSFER] = {"ns/socket op", .paired = true},
    {0},
};

/* "Nothing measurable" is the 2% by which a contestant differs from itself. */
static const target targets[] = {
    {"hooks-off", TRANSFER, AT_MOST, 1.02, {"compiled-out"}},
    {0},
};

const workload hooks_workload = {
    .name = "hooks",
    .summary = "the cost of counters, the stall hook and tracing, off and on",
    .contestants = contestants,
    .metrics = metrics,
    .targets = targets,
    .baseline = "compiled-out",
    .round = run_round,
};
