/* The progress line on a terminal. */
#ifndef CP_PROGRESS_H
#define CP_PROGRESS_H

#include <proactor/proactor.h>

typedef struct progress {
    uint64_t bytes_done;
    uint64_t bytes_skipped; /* holes, links and files left alone, which take no time */
    uint64_t files_done;

    /* Set by totals.c. The total is unknown until that ends, and always if a source is a pipe or
     * device, or -L meets a symlink. */
    bool total_is_known;
    uint64_t total_bytes;
    uint64_t total_files;

    unsigned drawn_columns; /* columns in use on the terminal */
} progress;

/* Writes a line of at most `width` columns, and a NUL. A pure function. */
void progress_format(const progress *self, pro_time elapsed, char *line, unsigned width);

/* Redraws the line, if standard error is a terminal on which we are in the foreground. */
void progress_draw(progress *self, pro_time elapsed);

void progress_erase(progress *self);

#endif
