/* Bar charts in SVG. They paint their own background, to be legible on a page of any colour. */
#include "report.h"
#include "sheet.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    WIDTH = 670,
    MARGIN = 16,
    BARS_LEFT = 150,
    BARS_WIDTH = 295,
    HEAD_HEIGHT = 62,
    ROW_HEIGHT = 22,
    FOOT_HEIGHT = 36
};

/* For a workload that does not say. */
#define USUALLY_OURS "*-uring,*-epoll,pro*"

#define OUR_COLOUR "#1f6feb"
#define OTHER_COLOUR "#9aa4b0"

typedef struct bar {
    const record *entry;
    estimate value;
} bar;

void write_escaped(FILE *file, const char *text) {
    for (; *text; text++)
        if (strchr("&<>\"'", *text))
            fprintf(file, "&#%d;", *text);
        else /* XML has no way to write most control characters */
            fputc((unsigned char)*text < ' ' ? ' ' : *text, file);
}

static int longest_first(const void *left, const void *right) {
    double a = ((const bar *)left)->value.median;
    double b = ((const bar *)right)->value.median;
    return (a < b) - (a > b);
}

static int shortest_first(const void *left, const void *right) {
    return -longest_first(left, right);
}

static int collect_bars(const contest *results, int metric_index, bar *bars) {
    int count = 0;
    for (const record *entry = results->records; entry < results->records + results->count;
         entry++) {
        estimate value = contest_estimate(results, entry, NULL, metric_index);
        if (entry->outcome == OUTCOME_OK && entry != results->twin && isfinite(value.median))
            bars[count++] = (bar){entry, value};
    }
    qsort(bars, (size_t)count, sizeof *bars,
          results->workload->lockstep ? shortest_first : longest_first);
    return count;
}

static void write_text(FILE *file, int x, int y, const char *attributes, const char *text) {
    fprintf(file, "<text x=\"%d\" y=\"%d\" %s>", x, y, attributes);
    write_escaped(file, text);
    fputs("</text>\n", file);
}

static bool is_ours(const workload *work, const char *name) {
    return list_contains(work->ours ? work->ours : USUALLY_OURS, name);
}

static void write_bar(FILE *file, const contest *results, int metric_index, const bar *self, int y,
                      double scale) {
    const metric *column = &results->workload->metrics[metric_index];
    const char *name = name_of(self->entry);
    write_text(file, BARS_LEFT - 8, y + 13, "text-anchor=\"end\"", name);
    fprintf(file, "<rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"16\" rx=\"2\" fill=\"%s\"/>\n",
            BARS_LEFT, y, fmax(1, self->value.median * scale),
            is_ours(results->workload, name) ? OUR_COLOUR : OTHER_COLOUR);
    if (self->value.low < self->value.high)
        fprintf(file, "<path d=\"M%.1f %dH%.1f\" stroke=\"#1f2328\"/>\n",
                BARS_LEFT + fmax(0, self->value.low * scale), y + 8,
                BARS_LEFT + fmin(BARS_WIDTH, self->value.high * scale));
    char cell[CELL_SIZE];
    write_text(file, BARS_LEFT + BARS_WIDTH + 70, y + 13, "text-anchor=\"end\"",
               format_number(cell, self->value.median, column->decimals));
    if (column->paired)
        write_text(file, WIDTH - MARGIN, y + 13, "text-anchor=\"end\" fill=\"#59636e\"",
                   format_ratio(cell, results, self->entry, results->baseline, metric_index));
}

static void write_head(FILE *file, const contest *results, const metric *column, int height) {
    char line[LINE_SIZE];
    if (results->workload->lockstep)
        snprintf(line, sizeof line, "%s, in microseconds (less is better)",
                 results->workload->summary);
    else
        snprintf(line, sizeof line, "%s: %s", results->workload->name, column->heading);
    fprintf(file,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
            "viewBox=\"0 0 %d %d\" role=\"img\" font-family=\"system-ui, sans-serif\" "
            "font-size=\"12\" fill=\"#1f2328\">\n<title>",
            WIDTH, height, WIDTH, height);
    write_escaped(file, line);
    fputs("</title>\n<rect width=\"100%\" height=\"100%\" rx=\"6\" fill=\"#fff\"/>\n", file);
    write_text(file, MARGIN, 26, "font-size=\"15\" font-weight=\"600\"", line);
    const char *detail = results->description;
    write_text(file, MARGIN, 44, "fill=\"#59636e\"",
               detail[0] && strlen(detail) < 80 ? detail : results->workload->summary);
    if (column->paired) {
        snprintf(line, sizeof line, "x %s", name_of(results->baseline));
        write_text(file, WIDTH - MARGIN, HEAD_HEIGHT - 6, "text-anchor=\"end\" fill=\"#59636e\"",
                   line);
    }
}

void write_chart(FILE *file, const contest *results, int metric_index) {
    bar bars[MAX_CONTESTANTS + 1];
    int count = collect_bars(results, metric_index, bars);
    if (count == 0)
        return;
    double longest = 0;
    for (int i = 0; i < count; i++) /* one wild interval must not flatten every bar */
        longest = fmax(longest, fmin(bars[i].value.high, 1.25 * bars[i].value.median));
    int height = HEAD_HEIGHT + count * ROW_HEIGHT + FOOT_HEIGHT;
    write_head(file, results, &results->workload->metrics[metric_index], height);
    for (int i = 0; i < count; i++)
        write_bar(file, results, metric_index, &bars[i], HEAD_HEIGHT + i * ROW_HEIGHT,
                  longest > 0 ? BARS_WIDTH / longest : 0);
    write_text(file, MARGIN, height - 14, "font-size=\"11\" fill=\"#59636e\"",
               "Blue is libproactor. Bars are medians and lines their 95% intervals. Ratios are "
               "of paired rounds.");
    fputs("</svg>\n", file);
}

void write_svg(FILE *file, const report *run) {
    write_chart(file, run->contests[0], 0);
}
