/* Reading a log from its start, in bounded memory. */
#ifndef WAL_REPLAY_H
#define WAL_REPLAY_H

#include "parse.h"

#include <proactor/proactor.h>

/* The file is damaged, or is no log that this version can read. */
#define WAL_EFORMAT (-1000)

/* Borrows `record` until it returns. An error ends the replay. */
typedef pro_result wal_visit_fn(wal_record record, void *arg);

typedef struct wal_summary {
    uint64_t torn_size;
    wal_cursor end; /* of what is intact */
    bool was_cut;   /* durable records are missing, and the file ends exactly where one began */
    char error_text[128]; /* what is wrong, after WAL_EFORMAT */
} wal_summary;

/* In a fiber: reads `file` to its end and gives each record to `visit`, which may be NULL. */
pro_result wal_replay(pro_handle *file, wal_visit_fn *visit, void *arg, wal_summary *summary);

/* The message for an error from this or from wal_open. */
const char *wal_message(pro_result result, const wal_summary *summary);

#endif
