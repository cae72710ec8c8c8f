/* One call of pro_sim_explore. */
#ifndef PROACTOR_SIM_EXPLORE_SEARCH_H
#define PROACTOR_SIM_EXPLORE_SEARCH_H

#include "sim/explore/replay.h"

typedef struct search {
    pro_sim_scenario *scenario;
    void *arg;
    pro_sim_plan plan; /* with the defaults filled in */
    uint64_t runs;     /* not counting those that shrink or describe a failure */
} search;

/* Runs the scenario in a new world, which the caller destroys before it changes `run`. `recording`
 * has the timeline's settings, and NULL leaves them to the plan. */
pro_sim *pro__sim_search_run(const search *self, const replay *run, const timeline *recording);

/* shrink.c. Leaves the faults out of `run` that `failed` does not need. */
void pro__sim_shrink(const search *owner, replay *run, const pro_sim *failed);

/* Whether two worlds failed for one reason, apart from the numbers in it. */
bool pro__sim_is_same_failure(const pro_sim *first, const pro_sim *second);

/* report.c */

/* `first` is the run that was found, and `shown` the same with a timeline, and perhaps shrunk. */
void pro__sim_report_failure(const search *self, const pro_sim *first, pro_sim *shown);

/* `shown` are two more runs of the seed, with timelines up to where the first two differed. */
void pro__sim_report_divergence(const search *self, const pro_sim *failed, pro_sim *const shown[2]);

/* Gives PRO_EINVAL. */
int pro__sim_report_bad_plan(const search *self, const char *problem, pro_sim_outcome *outcome);

#endif
