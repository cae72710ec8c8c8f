/* What holds for any bytes that are parsed as a log, and for any records after any power cut. */
#include "support/fuzz.h"

#include "wal/parse.h"

#include <string.h>

enum {
    SECTOR = 512,
    SALT = 0x7a3c915d,
    RECORDS = 8,
    LOG_SIZE = 32 * SECTOR,
    DATA_MAX = LOG_SIZE / RECORDS / 2
};

static wal_parse_status parse_all(const uint8_t *bytes, size_t size, wal_cursor *cursor) {
    for (*cursor = (wal_cursor){0};;) {
        wal_record record;
        wal_cursor before = *cursor;
        size_t at = (size_t)cursor->offset;
        wal_parse_status early = wal_parse(&before, bytes + at, (size - at) / 2, false, &record);
        wal_parse_status verdict = wal_parse(cursor, bytes + at, size - at, true, &record);
        /* How the file is split into reads must not change the answer. */
        REQUIRE(verdict != WAL_NEEDS_MORE && (early == WAL_NEEDS_MORE || early == verdict));
        if (verdict != WAL_RECORD && verdict != WAL_SKIPPED)
            return verdict;
        REQUIRE(cursor->offset > at && cursor->offset <= size);
        REQUIRE(verdict == WAL_SKIPPED || record.data + record.size == bytes + cursor->offset);
    }
}

/* A fuzzer rarely finds a checksum. So the first byte says which records begin a commit, the next
 * four which sectors of the last commit are lost, and the rest is the records' data. */
static void require_recovery(const uint8_t *bytes, size_t size) {
    static uint8_t log[LOG_SIZE];
    memset(log, 0, sizeof log);
    wal_encode_file_header(log, WAL_VERSION);
    wal_encode_mark(log + WAL_MARK_SIZE, (wal_mark){WAL_MARK_SIZE, 0, SALT});
    size_t each = (size - 5) / RECORDS < DATA_MAX ? (size - 5) / RECORDS : DATA_MAX;
    size_t end = 2 * (size_t)WAL_MARK_SIZE, last_commit = end;
    uint32_t durable = 0;
    for (uint32_t i = 0; i < RECORDS; i++) {
        if (bytes[0] >> i & 1) {
            durable = i;
            last_commit = end;
        }
        wal_encode_record(log + end, (wal_record){i + 1, bytes + 5 + i * each, each}, i - durable,
                          SALT, end);
        end += WAL_RECORD_HEADER_SIZE + each;
    }
    for (size_t at = last_commit; at < end; at++)
        if (bytes[1 + at / SECTOR / 8] >> at / SECTOR % 8 & 1)
            log[at] = 0;
    wal_cursor cursor;
    REQUIRE(parse_all(log, sizeof log, &cursor) == WAL_TAIL && cursor.records >= durable);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    parse_all(bytes, size, &(wal_cursor){0});
    if (size >= 5)
        require_recovery(bytes, size);
    return 0;
}
