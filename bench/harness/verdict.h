/* What a contest's figures mean: who ties with whom, and which targets are met. */
#ifndef BENCH_VERDICT_H
#define BENCH_VERDICT_H

#include "contest.h"

/* How far behind a median may be for a tie to count as keeping up. */
#define WIDEST_TIE 1.10

/* How far from 1 the control of a lockstep run may be. It is also the widest tie there. */
#define LOCKSTEP_TOLERANCE 0.015

/* Whether the paired ratio of the two is within the noise. False if it was not measured. */
bool are_tied(const contest *results, const record *subject, const record *rival, int metric_index);

/* Against several rivals, the last of these that applies stands. */
typedef enum ruling {
    TARGET_NOT_MEASURED,
    TARGET_MET,
    TARGET_UNCLEAR, /* a tie, but only because the run was very noisy */
    TARGET_MISSED
} ruling;

typedef struct verdict {
    const target *goal;
    ruling ruling;
    const record *rival; /* the one against whom the contestant looks worst, or NULL */
    int rivals;          /* how many of them ran */
    estimate value;
    bool tied; /* which this target accepts */
} verdict;

enum {
    MAX_VERDICTS = 32
};

/* Judges the targets whose contestant and a rival were chosen, and returns how many that is. */
int judge_targets(const contest *results, verdict verdicts[MAX_VERDICTS]);

#endif
