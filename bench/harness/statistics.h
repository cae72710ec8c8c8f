#ifndef BENCH_STATISTICS_H
#define BENCH_STATISTICS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct estimate {
    double median, low, high;
} estimate;

/* The median and its 95% confidence interval, which assumes no distribution. Fewer than six samples
 * cannot give 95%, and give their range. Sorts `samples`. With none, every field is NaN. */
estimate estimate_median(double *samples, int count);

/* Whether a ratio cannot be told from 1: its interval holds 1, or its median is no further from 1
 * than the interval of `noise`, a contestant's ratio to itself, reaches. */
bool is_tie(estimate ratio, estimate noise);

/* Stores for each of `count` fractions the least sample that so many do not exceed. Sorts
 * `samples`, of which there must be some. */
void percentiles(double *samples, size_t size, const double *fractions, double *results, int count);

#endif
