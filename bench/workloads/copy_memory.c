/* Whether a copier's memory grows with the number of files. */
#include "storage/race.h"
#include "workloads/workloads.h"

enum {
    PEAK_FEW,
    PEAK_MANY,
    GROWTH
};

static outcome measure_peaks(entrant *self, double *figures) {
    double few[RACE_FIGURES], many[RACE_FIGURES];
    outcome result = race_run(self, (source_shape){100, 200, 0}, false, few);
    if (result == OUTCOME_OK)
        result = race_run(self, (source_shape){100, 2000, 0}, false, many);
    if (result != OUTCOME_OK)
        return result;
    figures[PEAK_FEW] = few[RACE_PEAK_KIB];
    figures[PEAK_MANY] = many[RACE_PEAK_KIB];
    figures[GROWTH] = many[RACE_PEAK_KIB] / few[RACE_PEAK_KIB];
    return OUTCOME_OK;
}

static const metric metrics[] = {[PEAK_FEW] = {.heading = "KiB at 20,000"},
                                 [PEAK_MANY] = {.heading = "KiB at 200,000"},
                                 [GROWTH] = {.heading = "growth", .decimals = 2},
                                 {0}};

static const target targets[] = {{"proactor-cp", GROWTH, AT_MOST, 1.1, {0}}, {0}};

const workload copy_memory_workload = {
    .name = "copy-memory",
    .summary = "peak resident memory while copying empty files in 100 folders",
    .contestants = race_contestants,
    .metrics = metrics,
    .targets = targets,
    .regulars = "proactor-cp",
    .start = stage_enter,
    .inspect = measure_peaks,
    .stop = stage_leave,
};
