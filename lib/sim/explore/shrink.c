/* Finding the few faults that a failure needs, by leaving out ever smaller runs of them. */
#include "sim/explore/search.h"

enum {
    TRIALS_MAX = 400
};

/* Trials end early where runs are long, so that a report never takes very long to come. */
#define STEPS_MAX UINT64_C(200000000)

bool pro__sim_is_same_failure(const pro_sim *first, const pro_sim *second) {
    static const char digits[] = "-0123456789";
    const char *one = first->message;
    const char *other = second->message;
    for (;; one++, other++) {
        one += strspn(one, digits);
        other += strspn(other, digits);
        if (!*one || *one != *other)
            return *one == *other && first->error == second->error;
    }
}

static fault_ids all_but(const fault_ids *faults, size_t start, size_t count) {
    fault_ids rest = {0};
    for (size_t i = 0; i < faults->count; i++)
        if (i < start || i - start >= count)
            ARRAY_PUSH(rest, faults->items[i]);
    return rest;
}

typedef struct shrinking {
    const search *search;
    const pro_sim *failed;
    replay best;
    size_t trials;
    uint64_t steps;
} shrinking;

static bool has_time(const shrinking *self) {
    return self->trials < TRIALS_MAX && self->steps < STEPS_MAX;
}

static bool still_fails_without(shrinking *self, size_t start, size_t count) {
    replay trial = self->best;
    trial.faults = all_but(&self->best.faults, start, count);
    pro_sim *sim = pro__sim_search_run(self->search, &trial, NULL);
    /* A scripted recovery or signal happens even if it is left out. */
    bool fails = pro__sim_is_same_failure(self->failed, sim) &&
                 sim->faults.happened.count < self->best.faults.count;
    self->trials++;
    self->steps += sim->steps;
    if (fails) { /* some that were allowed may not have happened */
        fault_ids *kept = &self->best.faults;
        kept->count = sim->faults.happened.count;
        for (size_t i = 0; i < kept->count; i++)
            kept->items[i] = sim->faults.happened.items[i];
    }
    pro_sim_destroy(sim);
    free(trial.faults.items);
    return fails;
}

void pro__sim_shrink(const search *owner, replay *run, const pro_sim *failed) {
    shrinking self = {owner, failed, *run, 0, 0};
    self.best.selects_faults = true;
    self.best.faults = all_but(&failed->faults.happened, 0, 0);
    size_t size = self.best.faults.count;
    while (size && has_time(&self)) {
        size_t before = self.best.faults.count;
        for (size_t start = 0; start < self.best.faults.count && has_time(&self);)
            start += still_fails_without(&self, start, size) ? 0 : size;
        size = size > 1 ? (size + 1) / 2 : self.best.faults.count < before;
    }
    char text[sizeof((pro_sim_outcome *)0)->replay];
    if (self.best.faults.count < failed->faults.happened.count &&
        pro__sim_replay_format(&self.best, text, sizeof text))
        *run = self.best;
    else
        free(self.best.faults.items);
}
