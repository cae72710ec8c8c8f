/* The forms in which results are written. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "harness/contest.h"
#include "harness/machine.h"

#include <stdio.h>

enum {
    MAX_WORKLOADS = 128
};

/* One run of the program. */
typedef struct report {
    machine machine;
    char date[24]; /* in UTC */
    char command[1024];
    bool shows_targets;
    const char *earlier_markdown; /* a report whose other workloads are kept, or NULL */
    const workload *const *all;   /* every workload in order, up to a NULL */
    int count;
    contest *contests[MAX_WORKLOADS];
} report;

/* On standard output, as the run goes on. */
void print_opening(const report *run);
void print_heading(const contest *planned, int number, int total);
void print_results(const report *run, const contest *results);
void print_missed_targets(const report *run);

/* "Targets: 2 met, 1 missed, 0 unclear, 0 not measured", valid until the next call. */
const char *tally_targets(const report *run);

/* The same from counts that are indexed by `ruling`. */
const char *format_tally(const int *counts);

/* Reads what write_markdown wrote, for `earlier_markdown`. Returns NULL with errno set on failure,
 * to EINVAL if the file holds something else. */
char *read_markdown(const char *path);

typedef void report_writer(FILE *file, const report *run);
report_writer write_json; /* exists only with HAVE_JSON_C */
report_writer write_html;
report_writer write_markdown;
report_writer write_svg; /* the chart of the first workload */

/* An <svg> element with a bar for each contestant, or nothing if none has that figure. */
void write_chart(FILE *file, const contest *results, int metric_index);

/* Writes `text` so that HTML and XML read it as text. */
void write_escaped(FILE *file, const char *text);

#endif
