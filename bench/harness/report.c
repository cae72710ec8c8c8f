#include "report.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    NAME_WIDTH = 20,
    MIN_FIGURE_WIDTH = 9,
    RATIO_WIDTH = 21,
    CELL_SIZE = 64
};

static const char *name_of(const record *entry) {
    return entry->entrant.contestant->name;
}

static int width_of(const metric *column) {
    int width = (int)strlen(column->heading);
    return width > MIN_FIGURE_WIDTH ? width : MIN_FIGURE_WIDTH;
}

static void print_estimate(estimate value, int decimals, int width) {
    char cell[CELL_SIZE] = "-";
    if (value.low < value.high)
        snprintf(cell, sizeof cell, "%.*f (%.*f-%.*f)", decimals, value.median, decimals, value.low,
                 decimals, value.high);
    else if (!isnan(value.median))
        snprintf(cell, sizeof cell, "%.*f", decimals, value.median);
    printf("%*s", width, cell);
}

static void print_row(const contest *results, const record *entry) {
    const metric *metrics = results->workload->metrics;
    printf("%-*s", NAME_WIDTH, entry == results->twin ? "(noise floor)" : name_of(entry));
    for (int index = 0; metrics[index].heading; index++) {
        double median = contest_estimate(results, entry, NULL, index).median;
        print_estimate((estimate){median, median, median}, metrics[index].decimals,
                       2 + width_of(&metrics[index]));
        if (metrics[index].paired)
            print_estimate(contest_estimate(results, entry, results->baseline, index), 2,
                           RATIO_WIDTH);
    }
    putchar('\n');
}

static void print_table(const contest *results) {
    printf("\n%-*s", NAME_WIDTH, "");
    for (const metric *column = results->workload->metrics; column->heading; column++) {
        printf("  %*s", width_of(column), column->heading);
        if (column->paired)
            printf("%*s", RATIO_WIDTH, "ratio");
    }
    putchar('\n');
    for (int i = 0; i < results->count; i++)
        if (results->records[i].outcome == OUTCOME_OK)
            print_row(results, &results->records[i]);
    if (results->twin)
        printf("\nRatios are to %s: the median of %d paired rounds, and its %s.\n"
               "The noise floor is a second entry of the same contestant.\n",
               name_of(results->baseline), results->settings->rounds,
               results->settings->rounds >= 6 ? "95% interval" : "range");
}

static void print_notes(const contest *results) {
    static const char *const prefixes[] = {
        [OUTCOME_OK] = "", [OUTCOME_SKIPPED] = "skipped: ", [OUTCOME_FAILED] = "FAILED: "};
    const metric *metrics = results->workload->metrics;
    putchar('\n');
    for (int i = 0; i < results->count; i++) {
        const record *entry = &results->records[i];
        bool ran = entry->outcome == OUTCOME_OK;
        if (ran && entry == results->twin)
            continue;
        if (!ran || entry->entrant.note[0])
            printf("%-*s  %s%s\n", NAME_WIDTH, name_of(entry), prefixes[entry->outcome],
                   entry->entrant.note);
        for (int index = 0; ran && metrics[index].heading; index++)
            if (metrics[index].warning &&
                contest_estimate(results, entry, NULL, index).median < metrics[index].warn_below)
                printf("%-*s  warning: %s\n", NAME_WIDTH, name_of(entry), metrics[index].warning);
    }
}

static void explain_missing_figures(const contest *results) {
    const metric *metrics = results->workload->metrics;
    for (int index = 0; metrics[index].heading; index++) {
        bool missing = false;
        for (const record *entry = results->records; entry < results->records + results->count;
             entry++)
            missing |= entry->outcome == OUTCOME_OK && entry != results->twin &&
                       isnan(contest_estimate(results, entry, NULL, index).median);
        if (missing && metrics[index].if_missing)
            printf("note: %s\n", metrics[index].if_missing);
    }
}

static bool satisfies(bound kind, double value, double limit) {
    return kind == AT_LEAST ? value >= limit : value <= limit;
}

/* The rival against whom the subject looks worst, or NULL if none of them ran. */
static const record *strongest_rival(const contest *results, const target *goal,
                                     const record *subject) {
    const record *strongest = NULL;
    double worst = NAN;
    for (int i = 0; i < MAX_RIVALS && goal->rivals[i]; i++) {
        const record *rival = contest_find(results, goal->rivals[i]);
        if (!rival)
            continue;
        double ratio = contest_estimate(results, subject, rival, goal->metric).median;
        if (!strongest || !satisfies(goal->bound, ratio, worst)) {
            strongest = rival;
            worst = ratio;
        }
    }
    return strongest;
}

static void print_target(const contest *results, const target *goal) {
    const metric *column = &results->workload->metrics[goal->metric];
    const record *subject = contest_find(results, goal->contestant);
    const record *rival = subject ? strongest_rival(results, goal, subject) : NULL;
    estimate value = {NAN, NAN, NAN};
    if (subject && (rival || !goal->rivals[0]))
        value = contest_estimate(results, subject, rival, goal->metric);

    const char *verdict = satisfies(goal->bound, value.median, goal->limit) ? "met" : "MISSED";
    printf("%-14s%s: %s at %s %g", isnan(value.median) ? "not measured" : verdict, goal->contestant,
           column->heading, goal->bound == AT_LEAST ? "least" : "most", goal->limit);
    if (goal->rivals[0])
        printf(" x %s", rival ? name_of(rival) : goal->rivals[0]);
    if (!isnan(value.median)) {
        fputs(": ", stdout);
        print_estimate(value, rival ? 3 : column->decimals, 0);
    }
    if (value.low < goal->limit && goal->limit < value.high)
        fputs(", too close to be sure", stdout);
    putchar('\n');
}

void report_print(const contest *results) {
    if (results->baseline)
        print_table(results);
    print_notes(results);
    explain_missing_figures(results);
    putchar('\n');
    const char *only = results->settings->only;
    for (const target *goal = results->workload->targets; goal && goal->contestant; goal++)
        if (!only || list_contains(only, goal->contestant))
            print_target(results, goal);
}
