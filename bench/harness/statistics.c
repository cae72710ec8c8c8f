#include "statistics.h"

#include <math.h>
#include <stdlib.h>

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The number of samples below the true median is binomial, so drop as many from each end as leaves
 * at most a 2.5% chance that the median lies beyond that end. */
static int samples_to_drop(int count) {
    double log_exactly = -count * M_LN2; /* the chance itself underflows beyond 1,074 samples */
    double at_most = exp(log_exactly);
    for (int dropped = 0;; dropped++) {
        log_exactly += log((double)(count - dropped) / (dropped + 1));
        at_most += exp(log_exactly);
        if (at_most > 0.025)
            return dropped;
    }
}

estimate estimate_median(double *samples, int count) {
    if (count == 0)
        return (estimate){NAN, NAN, NAN};
    qsort(samples, (size_t)count, sizeof *samples, ascending);
    int dropped = samples_to_drop(count);
    return (estimate){.median = (samples[(count - 1) / 2] + samples[count / 2]) / 2,
                      .low = samples[dropped],
                      .high = samples[count - 1 - dropped]};
}

bool is_tie(estimate ratio, estimate noise) {
    double reach = fmax(fabs(log(noise.low)), fabs(log(noise.high)));
    return (ratio.low <= 1 && 1 <= ratio.high) || fabs(log(ratio.median)) <= reach;
}

void percentiles(double *samples, size_t size, const double *fractions, double *results,
                 int count) {
    qsort(samples, size, sizeof *samples, ascending);
    for (int i = 0; i < count; i++)
        results[i] = samples[(size_t)ceil(fractions[i] * (double)size) - 1];
}
