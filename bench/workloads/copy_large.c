/* proactor-cp against cp on one large file. */
#include "storage/race.h"
#include "workloads/workloads.h"

static outcome copy_file(entrant *self, double *figures) {
    return race_round(self, (source_shape){1, 1, 512 << 20}, figures);
}

static const target targets[] = {
    {"proactor-cp", COLD_RATE, NOT_BELOW, 1, {"cp"}},
    {"proactor-cp", WARM_RATE, NOT_BELOW, 1, {"cp"}},
    {0},
};

const workload copy_large_workload = {
    .name = "copy-large",
    .summary = "copying one file of 512 MiB",
    .targets = targets,
    .usual_rounds = 7,
    .round = copy_file,
    RACE_AGAINST_CP,
};
