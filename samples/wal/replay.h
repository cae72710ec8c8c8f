/* Reading a log from its start, in bounded memory. */
#ifndef WAL_REPLAY_H
#define WAL_REPLAY_H

#include "format.h"

#include <proactor/proactor.h>

/* The file is damaged, or is no log that this version can read. */
#define WAL_EFORMAT (-1000)

/* Borrows `record` until it returns. An error ends the replay. */
typedef pro_result wal_visit_fn(wal_record record, void *arg);

typedef struct wal_summary {
    uint64_t records;
    uint64_t intact_size; /* 0 if the file has no header yet */
    uint64_t torn_size;
    char error_text[128]; /* what is wrong, after WAL_EFORMAT */
} wal_summary;

/* In a fiber: reads `file` to its end and gives each record to `visit`, which may be NULL. */
pro_result wal_replay(pro_handle *file, wal_visit_fn *visit, void *arg, wal_summary *summary);

/* The message for an error from this or from wal_open. */
const char *wal_message(pro_result result, const wal_summary *summary);

#endif
