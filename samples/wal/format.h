/* The bytes of a log, as docs/wal.md lays them out. Pure functions: no I/O and no state. */
#ifndef WAL_FORMAT_H
#define WAL_FORMAT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    WAL_VERSION = 1,
    WAL_FILE_HEADER_SIZE = 16,
    WAL_RECORD_HEADER_SIZE = 20,
    WAL_RECORD_MAX = 16 * 1024 * 1024,
    /* No more than this is ever written between two syncs, so no torn tail is longer. */
    WAL_COMMIT_MAX = WAL_RECORD_HEADER_SIZE + WAL_RECORD_MAX
};

typedef enum wal_parse_status {
    WAL_INTACT,
    WAL_NEEDS_MORE, /* ask again with more bytes; never given for over WAL_COMMIT_MAX */
    WAL_TAIL,       /* the log ends here; any bytes that remain are an unfinished write */
    WAL_DAMAGED,
    WAL_NOT_A_LOG,
    WAL_UNKNOWN_VERSION
} wal_parse_status;

typedef struct wal_record {
    uint64_t number; /* from 1 */
    const uint8_t *data;
    size_t size;
} wal_record;

void wal_encode_file_header(uint8_t *bytes);

/* Fills WAL_RECORD_HEADER_SIZE + `record.size` bytes. */
void wal_encode_record(uint8_t *bytes, wal_record record);

/* In both of these, `at_end` says that the file ends after `size` bytes. */

/* Sets `*version` for WAL_INTACT and WAL_UNKNOWN_VERSION. */
wal_parse_status wal_parse_file_header(const uint8_t *bytes, size_t size, bool at_end,
                                       uint32_t *version);

/* Expects record `number`. For WAL_INTACT it sets `*record`, which points into `bytes`. */
wal_parse_status wal_parse_record(const uint8_t *bytes, size_t size, bool at_end, uint64_t number,
                                  wal_record *record);

#endif
