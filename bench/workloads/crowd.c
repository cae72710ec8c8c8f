/* What each of very many sleeping fibers costs, with default, guarded stacks. */
#include "workloads/workloads.h"

#include <proactor/proactor.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    RESIDENT,
    WITH_TABLES,
    MAPPINGS,
    PARK_US,
    END_US
};

typedef struct crowd {
    int size;
    int spawned;
    int asleep;
} crowd;

/* The figure after `label` in a file such as /proc/self/status, or 0. */
static double read_kibibytes(const char *path, const char *label) {
    double value = 0;
    char line[256];
    FILE *file = fopen(path, "r");
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, label, strlen(label)) == 0)
            value = strtod(line + strlen(label), NULL);
    if (file)
        fclose(file);
    return value;
}

static double count_mappings(void) {
    int count = 0;
    FILE *file = fopen("/proc/self/maps", "r");
    for (int byte; file && (byte = getc(file)) != EOF;)
        count += byte == '\n';
    if (file)
        fclose(file);
    return count;
}

static pro_result sleep_long(void *arg) {
    crowd *all = arg;
    all->asleep++;
    pro_result result = pro_await(pro_sleep(3600 * PRO_SECOND));
    all->asleep--;
    return result;
}

static int park(pro_loop *loop, crowd *all) {
    int error = 0;
    while (!error && all->spawned < all->size) {
        error = pro_spawn(loop, sleep_long, all, NULL, NULL);
        all->spawned += !error;
    }
    while (!error && all->asleep < all->size)
        error = pro_loop_run_once(loop, 0);
    return error;
}

static outcome inspect(entrant *self, double *figures) {
    crowd all = {.size = *(const int *)self->contestant->config};
    if (read_kibibytes("/proc/meminfo", "MemAvailable:") < 6.0 * all.size)
        return explain(self, OUTCOME_SKIPPED, "needs %d MiB of free memory", all.size / 1024 * 6);
    pro_loop *loop;
    pro_reason why;
    if (pro_loop_create(&loop, NULL, &why))
        return explain(self, OUTCOME_FAILED, "%s", why.text);

    double resident = read_kibibytes("/proc/self/status", "VmRSS:");
    double tables = read_kibibytes("/proc/self/status", "VmPTE:");
    int64_t began = now_ns();
    int error = park(loop, &all);
    figures[PARK_US] = (double)(now_ns() - began) / 1000 / all.size;
    resident = read_kibibytes("/proc/self/status", "VmRSS:") - resident;
    tables = read_kibibytes("/proc/self/status", "VmPTE:") - tables;
    figures[RESIDENT] = resident * 1024 / all.size;
    figures[WITH_TABLES] = (resident + tables) * 1024 / all.size;
    figures[MAPPINGS] = count_mappings();

    began = now_ns();
    pro_loop_destroy(loop);
    figures[END_US] = (double)(now_ns() - began) / 1000 / all.size;
    if (error == PRO_ENOMEM)
        return explain(self, OUTCOME_SKIPPED,
                       "no room after %d fibers; before Linux 6.13, raise vm.max_map_count",
                       all.spawned);
    if (error || all.asleep)
        return explain(self, OUTCOME_FAILED, "%d still asleep: %s", all.asleep,
                       pro_strerror(error));
    return OUTCOME_OK;
}

static const contestant contestants[] = {
    {"100k-fibers", &(const int){100000}},
    {"1m-fibers", &(const int){1000000}},
    {0},
};

static const metric metrics[] = {
    [RESIDENT] = {.heading = "resident bytes"},
    [WITH_TABLES] = {.heading = "with page tables"},
    [MAPPINGS] = {.heading = "mappings in all"},
    [PARK_US] = {.heading = "us to park", .decimals = 2},
    [END_US] = {.heading = "us to end", .decimals = 2},
    {0},
};

/* "Flat" allows for the noise of a time that is measured once. */
static const target targets[] = {
    {"1m-fibers", WITH_TABLES, AT_MOST, 5 * 1024, {0}},
    {"1m-fibers", MAPPINGS, AT_MOST, 65530, {0}}, /* the default vm.max_map_count */
    {"1m-fibers", WITH_TABLES, AT_MOST, 1.05, {"100k-fibers"}},
    {"1m-fibers", PARK_US, AT_MOST, 1.25, {"100k-fibers"}},
    {0},
};

const workload crowd_workload = {
    .name = "crowd",
    .summary = "the cost of each guarded, sleeping fiber",
    .contestants = contestants,
    .metrics = metrics,
    .targets = targets,
    .inspect = inspect,
};
