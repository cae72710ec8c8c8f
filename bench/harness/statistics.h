#ifndef BENCH_STATISTICS_H
#define BENCH_STATISTICS_H

typedef struct estimate {
    double median, low, high;
} estimate;

/* The median and its 95% confidence interval, which assumes no distribution. Fewer than six samples
 * cannot give 95%, and give their range. Sorts `samples`. With none, every field is NaN. */
estimate estimate_median(double *samples, int count);

#endif
