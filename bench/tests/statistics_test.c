/* The ranks that bound the median, against the sign test's table at 95%. */
#include "../harness/statistics.h"

#include <stdio.h>
#include <stdlib.h>

int main(void) {
    static const struct {
        int count;
        estimate ranks;
    } cases[] = {
        {1, {1, 1, 1}}, {6, {3.5, 1, 6}}, {9, {5, 2, 8}}, {21, {11, 6, 16}}, {100, {50.5, 40, 61}}};
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        double samples[100];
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
