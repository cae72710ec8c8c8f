/* Trying seeds and power cuts until a world fails. */
#include "sim/explore/search.h"
#include "sim/host/host.h"
#include "sim/host/thread.h"

#include <inttypes.h>

/* Ends the hosts, so that the next run finds nothing of theirs in the state that it shares. */
static void stop_hosts(pro_sim *sim) {
    for (size_t i = 0; i < sim->hosts.count; i++)
        pro__sim_host_stop(sim->hosts.items[i], true);
}

pro_sim *pro__sim_search_run(const search *self, const replay *run, const timeline *recording) {
    pro_sim_options options = self->plan.world;
    options.seed = run->seed;
    options.timeline = options.timeline || (recording && !recording->keep_digests);
    pro_sim *sim;
    if (pro_sim_create(&sim, &options))
        abort(); /* pro_sim_explore has tried these options */
    sim->timeline = recording ? *recording : sim->timeline;
    if (run->selects_faults)
        pro__sim_faults_select(&sim->faults, &run->faults);
    sim->power_point = (power_point){
        .host = self->plan.cut_power_of, .chosen = run->point, .variation = run->variation};
    pro_sim *outer = pro__sim_current_world;
    pro__sim_current_world = sim;
    sim->is_explored = true;
    self->scenario(sim, self->arg);
    if (!sim->has_run && sim->hosts.count && !sim->hosts_awaited)
        pro__sim_fail(sim, PRO_EINVAL,
                      "every host is a daemon, so none would run: call pro_sim_run_for");
    else if (!sim->has_run)
        pro_sim_run(sim);
    if (!sim->error) /* an exit function may yet fail it */
        stop_hosts(sim);
    sim->is_explored = false;
    pro__sim_current_world = outer;
    if (self->plan.cut_power_of && !pro__sim_host_named(sim, self->plan.cut_power_of))
        pro__sim_fail(sim, PRO_EINVAL,
                      "the plan cuts the power of %.63s, and there is no such host",
                      self->plan.cut_power_of);
    return sim;
}

static void explain_failure(const search *self, const replay *found, pro_sim *failed,
                            pro_sim_outcome *outcome) {
    replay run = *found;
    if (!found->selects_faults && !self->plan.replay)
        pro__sim_shrink(self, &run, failed);
    pro_sim *shown = pro__sim_search_run(self, &run, &(timeline){0});
    pro__sim_report_failure(self, failed, shown);
    if (pro__sim_is_same_failure(failed, shown))
        pro_sim_get_outcome(shown, outcome);
    pro_sim_destroy(shown);
    if (run.faults.items != found->faults.items)
        free(run.faults.items);
}

static pro_sim *run_and_stop(const search *self, const replay *run, const timeline *recording) {
    pro_sim *sim = pro__sim_search_run(self, run, recording);
    stop_hosts(sim);
    return sim;
}

/* Runs a seed again, and fails `first` if it then goes another way. */
static void check_repeats(const search *self, const replay *run, pro_sim *first) {
    pro_sim *second = run_and_stop(self, run, &(timeline){.keep_digests = true});
    const timeline *one = &first->timeline;
    const timeline *other = &second->timeline;
    size_t same = 0;
    while (same < one->digests.count && same < other->digests.count &&
           one->digests.items[same] == other->digests.items[same])
        same++;
    bool differs = same < one->digests.count || same < other->digests.count;
    pro_sim_destroy(second);
    if (!differs)
        return;
    pro_sim *shown[2];
    for (size_t i = 0; i < 2; i++)
        shown[i] = run_and_stop(self, run, &(timeline){.stop_at = same + 1});
    first->error = 0;
    pro__sim_fail(first, PRO_EDIVERGED, "two runs of seed %" PRIu64 " differ at event %zu",
                  run->seed, same + 1);
    pro__sim_report_divergence(self, first, shown);
    pro_sim_destroy(shown[0]);
    pro_sim_destroy(shown[1]);
}

/* Gives how many points the run passed at which the power could be cut. */
static uint64_t try_run(search *self, const replay *run, pro_sim_outcome *outcome) {
    bool repeats = self->plan.twice && !run->point;
    pro_sim *sim = run_and_stop(self, run, repeats ? &(timeline){.keep_digests = true} : NULL);
    self->runs++;
    if (repeats)
        check_repeats(self, run, sim);
    pro_sim_get_outcome(sim, outcome);
    if (sim->error && sim->error != PRO_EDIVERGED)
        explain_failure(self, run, sim, outcome);
    outcome->runs = self->runs;
    uint64_t points = sim->power_point.passed;
    pro_sim_destroy(sim);
    return points;
}

static void try_seed(search *self, uint64_t seed, pro_sim_outcome *outcome) {
    uint64_t points = try_run(self, &(replay){.seed = seed}, outcome);
    for (uint64_t point = 1; point <= points; point++)
        for (uint64_t variation = 0; variation < self->plan.runs_per_point && !outcome->error;
             variation++)
            try_run(self, &(replay){.seed = seed, .point = point, .variation = variation}, outcome);
}

static void try_replay(search *self, pro_sim_outcome *outcome) {
    replay run;
    if (!pro__sim_replay_parse(&run, self->plan.replay))
        pro__sim_report_bad_plan(
            self, "the replay is not SEED[@POINT.VARIATION][:RULE.OCCURRENCE,...]", outcome);
    else if (run.point && !self->plan.cut_power_of)
        pro__sim_report_bad_plan(
            self, "the replay has a power cut, and the plan has no cut_power_of", outcome);
    else
        try_run(self, &run, outcome);
    free(run.faults.items);
}

static void fill_defaults(pro_sim_plan *plan) {
    plan->seeds = plan->seeds ? plan->seeds : 1;
    plan->runs_per_point = plan->runs_per_point ? plan->runs_per_point : 4;
    plan->replay = plan->replay ? plan->replay : getenv("PROACTOR_SIM_REPLAY");
    plan->replay = plan->replay && *plan->replay ? plan->replay : NULL;
    plan->folder = plan->folder ? plan->folder : getenv("PROACTOR_SIM_FOLDER");
    plan->folder = plan->folder ? plan->folder : ".";
}

int pro_sim_explore(pro_sim_scenario *scenario, void *arg, const pro_sim_plan *plan,
                    pro_sim_outcome *outcome) {
    pro_sim_outcome unwanted;
    outcome = outcome ? outcome : &unwanted;
    *outcome = (pro_sim_outcome){0};
    if (pro__sim_current_thread || pro__sim_ending_process)
        return outcome->error = PRO_ENESTED;
    search self = {.scenario = scenario, .arg = arg};
    if (plan)
        self.plan = *plan;
    fill_defaults(&self.plan);
    pro_sim *trial;
    int error = pro_sim_create(&trial, &self.plan.world);
    pro_sim_destroy(trial);
    if (error || !scenario)
        return pro__sim_report_bad_plan(&self,
                                        !scenario ? "there is no scenario"
                                        : error == PRO_EINVAL
                                            ? "a time in its options is out of range"
                                            : "libproactor is of another release",
                                        outcome);
    void *signal_stack = pro__sim_signal_stack_open();
    if (self.plan.replay)
        try_replay(&self, outcome);
    else
        for (uint64_t i = 0; i < self.plan.seeds && !outcome->error; i++)
            try_seed(&self, self.plan.world.seed + i, outcome);
    pro__sim_signal_stack_close(signal_stack);
    return outcome->error;
}
