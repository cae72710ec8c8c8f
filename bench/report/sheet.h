/* One contest put into words and cells, which each format then only lays out. */
#ifndef BENCH_SHEET_H
#define BENCH_SHEET_H

#include "harness/verdict.h"

enum {
    CELL_SIZE = 48,
    LINE_SIZE = 1024,
    MAX_COLUMNS = 1 + 2 * MAX_METRICS,
    MAX_ROWS = 2 + MAX_CONTESTANTS,
    MAX_NOTES = 3 + 2 * MAX_CONTESTANTS + 2 * MAX_METRICS
};

typedef struct sheet {
    int rows, columns; /* the first row has the headings, and the first column the names */
    char cells[MAX_ROWS][MAX_COLUMNS][CELL_SIZE];
    int note_count;
    char notes[MAX_NOTES][LINE_SIZE];
    const char *control; /* the note on the control of a lockstep run, or NULL */
    int target_count;
    verdict verdicts[MAX_VERDICTS];
    char targets[MAX_VERDICTS][LINE_SIZE]; /* each verdict's claim and figure */
} sheet;

/* Valid until the next call. */
const sheet *sheet_of(const contest *results);

/* How to read the ratios of every sheet. */
extern const char sheet_legend[];

/* Whether the metric's warning applies to this entrant. */
bool deserves_warning(const contest *results, const record *entry, int metric_index);

/* Such as "met" or "MISSED". */
const char *ruling_name(ruling kind);

/* "1.35 (1.30-1.41)", "tie (0.98-1.03)" or "-". */
const char *format_ratio(char cell[CELL_SIZE], const contest *results, const record *subject,
                         const record *rival, int metric_index);

/* With commas between the thousands, or "-" for NaN. */
const char *format_number(char cell[CELL_SIZE], double value, int decimals);

#endif
