#include "progress.h"

#include "system.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    FIELD_SIZE = 32,
    WIDTH_MAX = 100,
    BAR_WIDTH_MIN = 10,
    FILE_COST = 32 * 1024 /* making a file takes about as long as copying this many bytes */
};

static const char *format_size(double bytes, char text[FIELD_SIZE]) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit < 6; unit++)
        bytes /= 1024;
    snprintf(text, FIELD_SIZE, "%.*f %s", unit && bytes < 99.95 ? 1 : 0, bytes, units[unit]);
    return text;
}

static const char *format_duration(double seconds, char text[FIELD_SIZE]) {
    if (!(seconds < 1000 * 3600.0))
        return "--:--";
    int whole = (int)(seconds + 0.999);
    if (whole < 3600)
        snprintf(text, FIELD_SIZE, "%d:%02d", whole / 60, whole % 60);
    else
        snprintf(text, FIELD_SIZE, "%d:%02d:%02d", whole / 3600, whole / 60 % 60, whole % 60);
    return text;
}

static void format_bar(double share, char *bar, unsigned width) {
    memset(bar, '-', width);
    memset(bar + 1, '#', (size_t)(share * (width - 3)));
    bar[0] = '[';
    bar[width - 2] = ']';
    bar[width - 1] = ' ';
}

void progress_format(const progress *self, pro_time elapsed, char *line, unsigned width) {
    double seconds = (double)(elapsed > 0 ? elapsed : 1) / (double)PRO_SECOND;
    char done[FIELD_SIZE], rate[FIELD_SIZE], total[FIELD_SIZE], time[FIELD_SIZE];
    format_size((double)self->bytes_done + (double)self->bytes_skipped, done);
    format_size((double)self->bytes_done / seconds, rate);
    if (!self->total_is_known) {
        snprintf(line, width + 1, "%s  %s/s  %" PRIu64 " files done", done, rate, self->files_done);
        return;
    }

    double work_done = (double)self->bytes_done + (double)self->files_done * FILE_COST;
    double work = (double)self->total_bytes + (double)self->total_files * FILE_COST;
    double work_left = work - work_done - (double)self->bytes_skipped;
    work_left = work_left > 0 ? work_left : 0; /* sources can grow */
    double share = work > 0 ? 1 - work_left / work : 1;
    const char *left =
        work_done > 0 ? format_duration(seconds * work_left / work_done, time) : "--:--";

    char figures[5 * FIELD_SIZE];
    int percent = (int)(share * 100);
    unsigned length =
        (unsigned)snprintf(figures, sizeof figures, "%3d%%  %8s of %s  %8s/s  %5s left", percent,
                           done, format_size((double)self->total_bytes, total), rate, left);
    if (length > width)
        snprintf(figures, sizeof figures, "%d%% %s/s %s left", percent, rate, left);
    unsigned bar_width = width >= length + BAR_WIDTH_MIN ? width - length : 0;
    if (bar_width)
        format_bar(share, line, bar_width);
    snprintf(line + bar_width, width - bar_width + 1, "%s", figures);
}

/* Uses only carriage returns and spaces, which every terminal understands. The last column stays
 * empty, because writing there wraps the line on some terminals. */
void progress_draw(progress *self, pro_time elapsed) {
    unsigned width = system_terminal_width();
    if (width < 2)
        return;
    self->drawn_columns = width > WIDTH_MAX ? WIDTH_MAX : width - 1;
    char line[WIDTH_MAX + 1];
    progress_format(self, elapsed, line, self->drawn_columns);
    fprintf(stderr, "\r%-*s", (int)self->drawn_columns, line);
    fflush(stderr);
}

void progress_erase(progress *self) {
    if (!self->drawn_columns)
        return;
    fprintf(stderr, "\r%*s\r", (int)self->drawn_columns, "");
    fflush(stderr);
    self->drawn_columns = 0;
}
