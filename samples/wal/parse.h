/* Walking through a log's bytes, and telling an unfinished write from damage. It does no I/O. */
#ifndef WAL_PARSE_H
#define WAL_PARSE_H

#include "format.h"

typedef enum wal_parse_status {
    WAL_RECORD,
    WAL_SKIPPED,    /* the file header or the mark */
    WAL_NEEDS_MORE, /* ask again with more bytes; never given for over WAL_COMMIT_MAX */
    WAL_TAIL,       /* the log ends here; any bytes that remain are zeros or an unfinished write */
    WAL_CUT,        /* the file ends exactly here, although it once had more durable records */
    WAL_DAMAGED,
    WAL_NOT_A_LOG,
    WAL_UNKNOWN_VERSION
} wal_parse_status;

/* What is known of a log up to `offset`. All zeros is the start of the file. */
typedef struct wal_cursor {
    uint64_t offset;
    uint64_t records;
    uint64_t last_commit; /* the offset of the last commit after the mark, or 0 */
    wal_mark mark;        /* all zeros until it has been passed */
    uint32_t version;
} wal_cursor;

/* `bytes` are those at the cursor, and `at_end` says that the file ends after `size` of them. Only
 * WAL_RECORD and WAL_SKIPPED move the cursor. WAL_RECORD sets `*record`, which points into `bytes`.
 */
wal_parse_status wal_parse(wal_cursor *cursor, const uint8_t *bytes, size_t size, bool at_end,
                           wal_record *record);

/* How much of a WAL_TAIL is an unfinished write, and not space prepared ahead. */
size_t wal_torn_size(const wal_cursor *cursor, const uint8_t *bytes, size_t size);

#endif
