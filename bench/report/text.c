/* The report on a terminal. */
#include "report.h"
#include "sheet.h"

#include <proactor/proactor.h>

#include <string.h>
#include <sys/param.h>

enum {
    TEXT_WIDTH = 100
};

/* Breaks lines at spaces, and indents all but the first. */
static void print_wrapped(const char *text, int indent) {
    for (int margin = 0; *text; margin = indent) {
        int length = (int)strlen(text);
        const char *space = length + margin > TEXT_WIDTH
                                ? memrchr(text, ' ', TEXT_WIDTH + 1 - (size_t)margin)
                                : NULL;
        if (space)
            length = (int)(space - text);
        printf("%*s%.*s\n", margin, "", length, text);
        text += length + (space != NULL);
    }
}

void print_opening(const report *run) {
    printf("proactor-bench %s\n%s\n", pro_version(), run->machine.summary);
    print_wrapped(sheet_legend, 0);
}

void print_heading(const contest *planned, int number, int total) {
    printf("\n== %s: %s [%d of %d]\n", planned->workload->name, planned->workload->summary, number,
           total);
    if (planned->description[0])
        puts(planned->description);
    fflush(stdout);
}

static void print_table(const sheet *page) {
    int widths[MAX_COLUMNS] = {0};
    for (int row = 0; row < page->rows; row++)
        for (int column = 0; column < page->columns; column++)
            widths[column] = MAX(widths[column], (int)strlen(page->cells[row][column]));
    for (int row = 0; row < page->rows; row++) {
        printf("\n%-*s", widths[0], page->cells[row][0]);
        for (int column = 1; column < page->columns; column++)
            printf("  %*s", widths[column], page->cells[row][column]);
    }
    puts(page->rows ? "\n" : "");
}

void print_results(const report *run, const contest *results) {
    const sheet *page = sheet_of(results);
    print_table(page);
    for (int i = 0; i < page->note_count; i++)
        print_wrapped(page->notes[i], 4);
    for (int i = 0; run->shows_targets && i < page->target_count; i++)
        printf("%s%-14s%s\n", i ? "" : "\n", ruling_name(page->verdicts[i].ruling),
               page->targets[i]);
    fflush(stdout);
}

const char *format_tally(const int *counts) {
    static char text[96];
    snprintf(text, sizeof text, "Targets: %d met, %d missed, %d unclear, %d not measured",
             counts[TARGET_MET], counts[TARGET_MISSED], counts[TARGET_UNCLEAR],
             counts[TARGET_NOT_MEASURED]);
    return text;
}

const char *tally_targets(const report *run) {
    int counts[TARGET_MISSED + 1] = {0};
    for (int i = 0; i < run->count; i++) {
        verdict verdicts[MAX_VERDICTS];
        for (int left = judge_targets(run->contests[i], verdicts); left > 0; left--)
            counts[verdicts[left - 1].ruling]++;
    }
    return format_tally(counts);
}

void print_missed_targets(const report *run) {
    printf("\n== %s\n", tally_targets(run));
    for (int i = 0; i < run->count; i++) {
        const sheet *page = sheet_of(run->contests[i]);
        for (int goal = 0; goal < page->target_count; goal++)
            if (page->verdicts[goal].ruling == TARGET_MISSED)
                printf("%-22s %s\n", run->contests[i]->workload->name, page->targets[goal]);
    }
}
