#include "../harness/statistics.h"

#include <stdio.h>
#include <stdlib.h>

/* The ranks that bound the median, against the sign test's table at 95%. */
static int check_medians(void) {
    static const struct {
        int count;
        estimate ranks;
    } cases[] = {{1, {1, 1, 1}},    {6, {3.5, 1, 6}},      {9, {5, 2, 8}},
                 {21, {11, 6, 16}}, {100, {50.5, 40, 61}}, {2001, {1001, 957, 1045}}};
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        double samples[2001];
        for (int rank = 0; rank < cases[i].count; rank++)
            samples[rank] = cases[i].count - rank;
        estimate got = estimate_median(samples, cases[i].count);
        estimate want = cases[i].ranks;
        if (got.median != want.median || got.low != want.low || got.high != want.high) {
            printf("%d samples gave %g (%g-%g)\n", cases[i].count, got.median, got.low, got.high);
            status = EXIT_FAILURE;
        }
    }
    return status;
}

static int check_ties(void) {
    static const struct {
        estimate ratio, noise;
        bool tie;
    } cases[] = {{{1.20, 1.15, 1.25}, {1, 0.98, 1.03}, false},
                 {{0.90, 0.85, 0.95}, {1, 0.98, 1.03}, false},
                 {{1.02, 1.01, 1.04}, {1, 0.99, 1.03}, true},
                 {{0.98, 0.97, 0.99}, {1, 0.99, 1.03}, true},
                 {{1.20, 0.95, 1.40}, {1, 1, 1}, true}};
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (is_tie(cases[i].ratio, cases[i].noise) != cases[i].tie) {
            printf("a ratio of %g was misjudged\n", cases[i].ratio.median);
            status = EXIT_FAILURE;
        }
    return status;
}

static int check_percentiles(void) {
    double samples[2000];
    for (int i = 0; i < 2000; i++)
        samples[i] = 2000 - i;
    double got[3];
    percentiles(samples, 2000, (const double[]){0.5, 0.99, 0.999}, got, 3);
    if (got[0] == 1000 && got[1] == 1980 && got[2] == 1998)
        return EXIT_SUCCESS;
    printf("the percentiles are %g, %g and %g\n", got[0], got[1], got[2]);
    return EXIT_FAILURE;
}

int main(void) {
    return check_medians() | check_ties() | check_percentiles();
}
