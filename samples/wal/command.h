/* What the two commands of `wal` share. */
#ifndef WAL_COMMAND_H
#define WAL_COMMAND_H

#include "replay.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct command {
    const char *path;
    pro_handle *input;
    pro_writer *output;
} command;

/* Prints the error in `result`, if any, unless it is PRO_ECANCELED. Returns `result`. */
static inline pro_result report(pro_result result, const char *what) {
    if (result.error && result.error != PRO_ECANCELED)
        fprintf(stderr, "wal: %s: %s\n", what, pro_result_message(result));
    return result;
}

/* Says what is unusual about the end of a log that was read without an error. */
static inline void report_end(const char *path, const wal_summary *summary, const char *action) {
    if (summary->torn_size)
        fprintf(stderr, "wal: %s: %s a torn tail of %" PRIu64 " bytes\n", path, action,
                summary->torn_size);
    if (summary->was_cut)
        fprintf(stderr,
                "wal: %s: the file was truncated, and any records after %" PRIu64 " are lost\n",
                path, summary->end.records);
}

/* Fibers that take a `command`, and have reported any error that they end with. */
pro_result append_lines(void *arg);
pro_result dump_records(void *arg);

#endif
