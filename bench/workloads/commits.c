/* The group commit of the wal sample, against a sync for each record. */
#include "storage/stage.h"
#include "workloads/workloads.h"

#include <stdio.h>

typedef struct committer {
    const char *writers; /* NULL for one that sends lines through a pipe */
    const char *backend;
    const char *command;
} committer;

static const contestant contestants[] = {
    {"wal-64-uring", &(const committer){"64", "uring", NULL}},
    {"wal-64-epoll", &(const committer){"64", "epoll", NULL}},
    {"wal-1-uring", &(const committer){"1", "uring", NULL}},
    {"wal-1-epoll", &(const committer){"1", "epoll", NULL}},
    {"sync-each", &(const committer){"0", NULL, NULL}},
    {"wal-append", &(const committer){NULL, NULL, "wal"}},
    {"sync-each-line", &(const committer){NULL, NULL, NULL}},
    {0},
};

static outcome commit_for_a_round(entrant *self, double *figures) {
    const committer *kind = self->contestant->config;
    char program[PATH_MAX], log[PATH_MAX], command[PATH_MAX], milliseconds[24];
    snprintf(milliseconds, sizeof milliseconds, "%d", (int)(self->settings->round_ns / 1000000));
    stage_program(program, kind->writers ? "bench/commits_wal" : "bench/commits_piped");
    const char *writer = kind->command ? stage_program(command, kind->command) : kind->writers;
    const char *argv[] = {program, stage_path(log, "log"), milliseconds,
                          writer,  kind->backend,          NULL};
    return stage_measure(self, argv, figures, 1);
}

static const metric metrics[] = {{.heading = "commits/s", .paired = true}, {0}};

static const target targets[] = {
    {"wal-64-uring", 0, AT_LEAST, 20, {"sync-each", "wal-1-uring"}},
    {"wal-64-epoll", 0, AT_LEAST, 20, {"sync-each", "wal-1-uring"}},
    {"wal-1-uring", 0, AT_LEAST, 1.2, {"sync-each"}},
    {"wal-append", 0, AT_LEAST, 1.2, {"sync-each-line"}},
    {0},
};

const workload commits_workload = {
    .name = "commits",
    .summary = "durable appends of 100 bytes to a log",
    .contestants = contestants,
    .metrics = metrics,
    .targets = targets,
    .baseline = "sync-each",
    .ours = "wal*",
    .seconds = 20,
    .usual_rounds = 15,
    .start = stage_enter,
    .round = commit_for_a_round,
    .stop = stage_leave,
};
