/* The bytes of a log's parts, as docs/wal.md lays them out. Pure functions: no I/O and no state. */
#ifndef WAL_FORMAT_H
#define WAL_FORMAT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    WAL_VERSION = 2,
    WAL_MAGIC_SIZE = 8,
    WAL_FILE_HEADER_SIZE = 16,
    WAL_MARK_SIZE = 32, /* and its alignment, so that it lies within one sector */
    WAL_OLD_HEADER_SIZE = 20,
    WAL_RECORD_HEADER_SIZE = 24,
    WAL_RECORD_MAX = 16 * 1024 * 1024,
    /* No more than this is ever written between two syncs, so no torn tail is longer. */
    WAL_COMMIT_MAX = WAL_RECORD_HEADER_SIZE + WAL_RECORD_MAX
};

typedef struct wal_record {
    uint64_t number; /* from 1 */
    const uint8_t *data;
    size_t size;
} wal_record;

/* The one part of a log that is overwritten. It tells lost records from unfinished ones. */
typedef struct wal_mark {
    uint64_t offset;
    uint64_t records; /* at least this many were durable */
    uint32_t salt;    /* random and never 0, so that no record's data can pass for a header */
} wal_mark;

typedef struct wal_header {
    uint64_t number;
    size_t size;
    uint32_t data_checksum;
    uint32_t index; /* how many records are ahead of it in its commit */
} wal_header;

static inline uint64_t wal_round_up(uint64_t offset, uint64_t unit) {
    return (offset + unit - 1) / unit * unit;
}

uint32_t wal_checksum(const uint8_t *bytes, size_t size);

/* Each of these fills the size of its part. A record is its header and then its data. */
void wal_encode_file_header(uint8_t *bytes, uint32_t version);
void wal_encode_mark(uint8_t *bytes, wal_mark mark);
void wal_encode_record(uint8_t *bytes, wal_record record, uint32_t index, uint32_t salt,
                       uint64_t offset);

/* Whether the `size` bytes begin as a log does, for as far as they go. */
bool wal_has_magic(const uint8_t *bytes, size_t size);

/* Each of these reads the size of its part, and gives false if that is not valid. */
bool wal_decode_file_header(const uint8_t *bytes, uint32_t *version);
bool wal_decode_mark(const uint8_t *bytes, uint64_t offset, wal_mark *mark);
bool wal_decode_old_header(const uint8_t *bytes, wal_header *header);
bool wal_decode_header(const uint8_t *bytes, uint32_t salt, uint64_t offset, wal_header *header);

#endif
