/* proactor-cp against cp on a tree of small files. */
#include "storage/race.h"
#include "workloads/workloads.h"

static outcome copy_tree(entrant *self, double *figures) {
    return race_round(self, (source_shape){100, 200, 8 << 10}, figures);
}

static const target targets[] = {
    {"proactor-cp", COLD_RATE, AT_LEAST, 3, {"cp"}},
    {"proactor-cp", WARM_RATE, AT_LEAST, 1, {"cp"}},
    {0},
};

const workload copy_files_workload = {
    .name = "copy-files",
    .summary = "copying 20,000 files of 8 KiB in 100 folders",
    .targets = targets,
    .usual_rounds = 3,
    .round = copy_tree,
    RACE_AGAINST_CP,
};
