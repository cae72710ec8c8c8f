#include "verdict.h"

#include <math.h>

bool are_tied(const contest *results, const record *subject, const record *rival,
              int metric_index) {
    estimate noise = {1, 1, 1};
    if (results->twin && results->twin->outcome == OUTCOME_OK)
        noise = contest_estimate(results, results->twin, results->baseline, metric_index);
    return is_tie(contest_estimate(results, subject, rival, metric_index), noise);
}

static bool satisfies(bound kind, double value, double limit) {
    return kind == AT_LEAST || kind == NOT_BELOW ? value >= limit : value <= limit;
}

static verdict judge_against(const contest *results, const target *goal, const record *subject,
                             const record *rival) {
    verdict self = {.goal = goal, .rival = rival};
    self.value = goal->bound == AT_MOST_MORE
                     ? contest_difference(results, subject, rival, goal->metric)
                     : contest_estimate(results, subject, rival, goal->metric);
    self.tied = rival && (goal->bound == NOT_BELOW || goal->bound == NOT_ABOVE) &&
                are_tied(results, subject, rival, goal->metric);
    double widest = results->workload->lockstep ? 1 + LOCKSTEP_TOLERANCE : WIDEST_TIE;
    double lenient = goal->bound == NOT_BELOW ? goal->limit / widest : goal->limit * widest;
    if (isnan(self.value.median))
        self.ruling = TARGET_NOT_MEASURED;
    else if (satisfies(goal->bound, self.value.median, self.tied ? lenient : goal->limit))
        self.ruling = TARGET_MET;
    else
        self.ruling = self.tied ? TARGET_UNCLEAR : TARGET_MISSED;
    return self;
}

static bool is_worse(const verdict *next, const verdict *worst) {
    if (next->ruling == worst->ruling)
        return !satisfies(next->goal->bound, next->value.median, worst->value.median);
    return next->ruling > worst->ruling;
}

static verdict judge(const contest *results, const target *goal) {
    verdict worst = {.goal = goal, .ruling = TARGET_NOT_MEASURED, .value = {NAN, NAN, NAN}};
    const record *subject = contest_find(results, goal->contestant);
    if (subject && !goal->rivals[0])
        return judge_against(results, goal, subject, NULL);
    int rivals = 0;
    for (int i = 0; subject && i < MAX_RIVALS && goal->rivals[i]; i++) {
        const record *rival = contest_find(results, goal->rivals[i]);
        if (!rival)
            continue;
        verdict next = judge_against(results, goal, subject, rival);
        if (is_worse(&next, &worst))
            worst = next;
        worst.rivals = ++rivals;
    }
    return worst;
}

static bool was_chosen(const target *goal, const char *only) {
    bool has_rival = !goal->rivals[0];
    for (int i = 0; i < MAX_RIVALS && goal->rivals[i]; i++)
        has_rival |= list_contains(only, goal->rivals[i]);
    return has_rival && list_contains(only, goal->contestant);
}

int judge_targets(const contest *results, verdict verdicts[MAX_VERDICTS]) {
    const char *only = results->settings.only;
    int count = 0;
    for (const target *goal = results->workload->targets; goal && goal->contestant; goal++)
        if (count < MAX_VERDICTS && (!only || was_chosen(goal, only)))
            verdicts[count++] = judge(results, goal);
    return count;
}
