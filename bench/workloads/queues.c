/* Small reads beside a copy that would fill the disk's queue, with and without I/O queues. */
#include "storage/readers.h"
#include "workloads/workloads.h"

#include <stdio.h>

typedef struct sharing {
    const char *program;
    const char *arguments[3];
} sharing;

/* The backend, the copy's shares against 100 for the reads, and the spin in microseconds. */
#define LIBRARY(...) (&(const sharing){"bench/reads_beside_copy", {__VA_ARGS__}})
/* The KiB of a piece, the pieces in flight, and whether it spins. */
#define BY_HAND(...) (&(const sharing){"bench/reads_beside_copy_liburing", {__VA_ARGS__}})

static const contestant contestants[] = {
    {"queues-uring", LIBRARY("uring", "15", "-1")},
    {"queues-spin", LIBRARY("uring", "15", "1000")},
    {"queues-epoll", LIBRARY("epoll", "15", "-1")},
    {"equal-shares", LIBRARY("uring", "100", "-1")},
    {"no-queues", LIBRARY("uring", "0", "-1")},
#ifdef LIBURING_VERSION
    {"liburing-64k", BY_HAND("64", "1", "0")},
    {"liburing-2x64k", BY_HAND("64", "2", "0")},
    {"liburing-128k", BY_HAND("128", "1", "0")},
    {"liburing-192k", BY_HAND("192", "1", "0")},
    {"liburing-spin", BY_HAND("128", "1", "1")},
#endif
    {0},
};

enum {
    P99_RATIO,
    COPY_RATIO,
    IDLE_P99,
    BUSY_P99,
    COPY_ALONE,
    COPY_BESIDE
};

static outcome share_for_a_round(entrant *self, double *figures) {
    const sharing *kind = self->contestant->config;
    char program[PATH_MAX], source[PATH_MAX], copy[PATH_MAX], milliseconds[24];
    snprintf(milliseconds, sizeof milliseconds, "%d", (int)(self->settings->round_ns / 1000000));
    const char *argv[] = {stage_program(program, kind->program),
                          stage_path(source, "blocks"),
                          stage_path(copy, "copy"),
                          milliseconds,
                          kind->arguments[0],
                          kind->arguments[1],
                          kind->arguments[2],
                          NULL};
    outcome result = stage_measure(self, argv, &figures[IDLE_P99], 4);
    if (result != OUTCOME_OK)
        return result;
    figures[P99_RATIO] = figures[BUSY_P99] / figures[IDLE_P99];
    figures[COPY_RATIO] = figures[COPY_BESIDE] / figures[COPY_ALONE];
    return result;
}

static const metric metrics[] = {[P99_RATIO] = {"p99 / idle", .decimals = 2},
                                 [COPY_RATIO] = {"copy / alone", .decimals = 2},
                                 [IDLE_P99] = {"idle p99 us"},
                                 [BUSY_P99] = {"p99 us"},
                                 [COPY_ALONE] = {"alone MB/s"},
                                 [COPY_BESIDE] = {"copy MB/s"},
                                 {0}};

static const target targets[] = {
    {"queues-uring", P99_RATIO, AT_MOST, 2, {0}},
    {"queues-uring", COPY_RATIO, AT_LEAST, 0.5, {0}},
    {0},
};

const workload queues_workload = {
    .name = "queues",
    .summary = "4 KiB direct reads beside a copy that would fill the disk's queue",
    .contestants = contestants,
    .metrics = metrics,
    .targets = targets,
    .baseline = "no-queues",
    .ours = "queues-*,equal-shares",
    .seconds = 50,
    .usual_rounds = 7,
    .start = reader_start_direct,
    .round = share_for_a_round,
    .stop = stage_leave,
};
