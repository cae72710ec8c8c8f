/* One durable write at a time, against blocking write and fdatasync on the same kind of file. */
#include "storage/stage.h"
#include "workloads/workloads.h"

#include <stdio.h>

typedef struct appender {
    const char *method;
    const char *backend;
} appender;

static const contestant contestants[] = {
    {"durable-uring", &(const appender){"durable", "uring"}},
    {"durable-epoll", &(const appender){"durable", "epoll"}},
    {"future-uring", &(const appender){"future", "uring"}},
    {"sync-uring", &(const appender){"sync", "uring"}},
    {"separate-uring", &(const appender){"separate", "uring"}},
    {"blocking", &(const appender){"blocking", NULL}},
    {0},
};

static const char *const kinds_of_file[] = {"growing", "prepared", "direct"};

enum {
    KINDS = sizeof kinds_of_file / sizeof *kinds_of_file
};

static outcome append_for_a_round(entrant *self, double *figures) {
    const appender *kind = self->contestant->config;
    char program[PATH_MAX], log[PATH_MAX], milliseconds[24];
    snprintf(milliseconds, sizeof milliseconds, "%d",
             (int)(self->settings->round_ns / 1000000 / KINDS));
    outcome result = OUTCOME_OK;
    for (int i = 0; i < KINDS && result == OUTCOME_OK; i++) {
        const char *argv[] = {stage_program(program, "bench/appends_proactor"),
                              stage_path(log, "log"),
                              milliseconds,
                              kinds_of_file[i],
                              kind->method,
                              kind->backend,
                              NULL};
        result = stage_measure(self, argv, &figures[i], 1);
    }
    return result;
}

static const metric metrics[] = {{.heading = "growing/s", .paired = true},
                                 {.heading = "prepared/s", .paired = true},
                                 {.heading = "direct/s", .paired = true},
                                 {0}};

static const target targets[] = {
    {"durable-uring", 0, AT_LEAST, 0.9, {"blocking"}},
    {"durable-uring", 1, AT_LEAST, 0.9, {"blocking"}},
    {"durable-uring", 2, AT_LEAST, 0.9, {"blocking"}},
    {0},
};

const workload appends_workload = {
    .name = "appends",
    .summary = "one durable write at a time, to three kinds of file",
    .contestants = contestants,
    .metrics = metrics,
    .targets = targets,
    .baseline = "blocking",
    .ours = "*-uring,*-epoll",
    .seconds = 16,
    .usual_rounds = 31,
    .start = stage_enter,
    .round = append_for_a_round,
    .stop = stage_leave,
};
