/* The progress line on a terminal. */
#ifndef CP_PROGRESS_H
#define CP_PROGRESS_H

#include <proactor/proactor.h>

typedef struct progress {
    uint64_t bytes_done;
    uint64_t bytes_skipped; /* holes, which take no time */
    uint64_t files_done;

    /* From the survey. Until it ends, and for ever with a pipe or device, the total is unknown. */
    bool total_is_known;
    uint64_t total_bytes;
    uint64_t total_files;

    unsigned drawn; /* columns in use on the terminal */
} progress;

/* Writes a line of at most `width` columns, and a NUL. A pure function. */
void progress_format(const progress *self, pro_time elapsed, char *line, unsigned width);

/* Redraws the line, if standard error is a terminal on which we are in the foreground. */
void progress_draw(progress *self, pro_time elapsed);

void progress_erase(progress *self);

#endif
