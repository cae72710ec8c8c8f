#include "parse.h"

#include <string.h>

enum {
    SECTOR_SIZE = 512 /* a power cut keeps or loses at least this much together */
};

/* The bytes from a cursor on. */
typedef struct rest {
    const wal_cursor *cursor;
    const uint8_t *bytes;
    size_t size;
} rest;

static bool all_zero(const uint8_t *bytes, size_t size) {
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static size_t without_last_zeros(const uint8_t *bytes, size_t size) {
    while (size >= SECTOR_SIZE && all_zero(bytes + size - SECTOR_SIZE, SECTOR_SIZE))
        size -= SECTOR_SIZE;
    while (size && !bytes[size - 1])
        size--;
    return size;
}

/* Whether the bytes are what a failed write of the file header for `version` can leave. That for
 * version 1 goes over zeros, and that for version 2 over version 1's. */
static bool is_partly_written(const uint8_t *bytes, size_t size, uint32_t version) {
    uint8_t before[WAL_FILE_HEADER_SIZE] = {0}, after[WAL_FILE_HEADER_SIZE];
    if (version > 1)
        wal_encode_file_header(before, version - 1);
    wal_encode_file_header(after, version);
    for (size_t i = 0; i < size; i++)
        if (bytes[i] != before[i] && bytes[i] != after[i])
            return false;
    return true;
}

static wal_parse_status parse_file_header(wal_cursor *cursor, const uint8_t *bytes, size_t size,
                                          bool at_end) {
    if (size <= WAL_FILE_HEADER_SIZE && !at_end)
        return WAL_NEEDS_MORE;
    if (size < WAL_FILE_HEADER_SIZE || !wal_decode_file_header(bytes, &cursor->version)) {
        if (size <= WAL_FILE_HEADER_SIZE && is_partly_written(bytes, size, 1))
            return WAL_TAIL;
        if (!wal_has_magic(bytes, size))
            return WAL_NOT_A_LOG;
        if (size < WAL_FILE_HEADER_SIZE)
            return WAL_TAIL;
        if (!is_partly_written(bytes, WAL_FILE_HEADER_SIZE, 2))
            return WAL_DAMAGED;
        cursor->version = 2;
    }
    if (cursor->version < 1 || cursor->version > WAL_VERSION)
        return WAL_UNKNOWN_VERSION;
    cursor->offset = WAL_FILE_HEADER_SIZE;
    return WAL_SKIPPED;
}

static bool parse_mark(wal_cursor *cursor, const uint8_t *bytes, size_t size) {
    uint64_t offset = wal_round_up(cursor->offset, WAL_MARK_SIZE);
    size_t padding = (size_t)(offset - cursor->offset);
    if (size < padding + WAL_MARK_SIZE || !all_zero(bytes, padding) ||
        !wal_decode_mark(bytes + padding, offset, &cursor->mark))
        return false;
    cursor->offset = offset + WAL_MARK_SIZE;
    return true;
}

/* Records ahead of the mark are those of version 1. */
static size_t header_size(const wal_cursor *cursor) {
    return cursor->mark.offset ? WAL_RECORD_HEADER_SIZE : WAL_OLD_HEADER_SIZE;
}

static bool header_at(rest here, size_t at, wal_header *header) {
    const wal_cursor *cursor = here.cursor;
    if (here.size - at < header_size(cursor))
        return false;
    return cursor->mark.offset
               ? wal_decode_header(here.bytes + at, cursor->mark.salt, cursor->offset + at, header)
               : wal_decode_old_header(here.bytes + at, header);
}

/* The first valid header from `at` on whose commit begins after record `after`, or else the size.
 */
static size_t find_header(rest here, size_t at, uint64_t after) {
    size_t end = without_last_zeros(here.bytes, here.size);
    for (wal_header header; at < end; at++)
        if (header_at(here, at, &header) && header.number - header.index > after)
            return at;
    return here.size;
}

/* A write goes where there were zeros. So if it left the first `size` bytes unfinished, one of
 * their sectors has zeros from the last of those bytes in it to its end. */
static bool may_be_unfinished(rest here, size_t size) {
    uint64_t offset = here.cursor->offset;
    for (size_t at = 0, end; at < size; at = end) {
        end = (size_t)(wal_round_up(offset + at + 1, SECTOR_SIZE) - offset);
        size_t from = (end < size ? end : size) - 1;
        size_t to = end < here.size ? end : here.size;
        if (all_zero(here.bytes + from, to - from))
            return true;
    }
    return false;
}

/* In these, the next record is not whole. `end` is where its header says that it ends, or 0. */

static wal_parse_status judge_version_1(rest here, size_t end) {
    if (here.size > WAL_OLD_HEADER_SIZE + WAL_RECORD_MAX)
        return WAL_DAMAGED;
    if (!end)
        return find_header(here, 0, 0) < here.size ? WAL_DAMAGED : WAL_TAIL;
    return without_last_zeros(here.bytes, here.size) <= end ? WAL_TAIL : WAL_DAMAGED;
}

static wal_parse_status judge_version_2(rest here, size_t end) {
    const wal_cursor *cursor = here.cursor;
    uint64_t number = cursor->records + 1;
    if (!cursor->mark.offset || number <= cursor->mark.records)
        return here.size ? WAL_DAMAGED : WAL_CUT;
    /* A commit is written only once those before it are durable. */
    if (find_header(here, end, number) < here.size)
        return WAL_DAMAGED;
    if (!end) {
        end = find_header(here, 0, 0);
        if (end == here.size)
            return WAL_TAIL;
    }
    return end > here.size || may_be_unfinished(here, end) ? WAL_TAIL : WAL_DAMAGED;
}

wal_parse_status wal_parse(wal_cursor *cursor, const uint8_t *bytes, size_t size, bool at_end,
                           wal_record *record) {
    if (!cursor->offset)
        return parse_file_header(cursor, bytes, size, at_end);
    rest here = {cursor, bytes, size};
    wal_header header;
    size_t end = 0;
    if (header_at(here, 0, &header)) {
        if (header.number != cursor->records + 1)
            return WAL_DAMAGED;
        const uint8_t *data = bytes + header_size(cursor);
        end = header_size(cursor) + header.size;
        if (end <= size && header.data_checksum == wal_checksum(data, header.size)) {
            *record = (wal_record){++cursor->records, data, header.size};
            if (cursor->mark.offset && !header.index)
                cursor->last_commit = cursor->offset;
            cursor->offset += end;
            return WAL_RECORD;
        }
    } else if (cursor->version > 1 && !cursor->mark.offset && parse_mark(cursor, bytes, size)) {
        return WAL_SKIPPED;
    }
    if (size > WAL_COMMIT_MAX)
        return WAL_DAMAGED;
    if (!at_end)
        return WAL_NEEDS_MORE;
    return cursor->version == 1 ? judge_version_1(here, end) : judge_version_2(here, end);
}

size_t wal_torn_size(const wal_cursor *cursor, const uint8_t *bytes, size_t size) {
    return cursor->mark.offset ? without_last_zeros(bytes, size) : size;
}
