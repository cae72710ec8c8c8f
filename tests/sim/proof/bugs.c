#include "bugs.h"

#include <stdio.h>

enum {
    SEEDS_MAX = 1000,
    SEARCHES = 5
};

void check_bug_is_found(const char *name, pro_sim_scenario *scenario, int bug,
                        const char *message) {
    uint64_t total = 0;
    uint64_t most = 0;
    for (uint64_t i = 0; i < SEARCHES; i++) {
        pro_sim_plan plan = {.world.seed = i * SEEDS_MAX,
                             .seeds = SEEDS_MAX,
                             .folder = "",
                             .report = collect_text,
                             .report_arg = test_alloc(sizeof(collected_text))};
        pro_sim_outcome found;
        CHECK(pro_sim_explore(scenario, &bug, &plan, &found));
        CHECK_CONTAINS(found.message, message);
        total += found.runs;
        most = found.runs > most ? found.runs : most;
        /* The same seeds, so it is the bug that they find. */
        plan = (pro_sim_plan){.world = plan.world, .seeds = found.runs, .folder = ""};
        CHECK_OK(pro_sim_explore(scenario, &(int){0}, &plan, NULL));
    }
    (void)fprintf(stderr, "%s: found in %.1f seeds on average, and at most %d\n", name,
                  (double)total / SEARCHES, (int)most);
}
