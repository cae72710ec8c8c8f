/* The parser, on logs in memory. */
#include "support/fuzz.h"
#include "support/test.h"
#include "wal/parse.h"

#include <stdlib.h>
#include <zlib.h>

enum {
    SECTOR = 512,
    SALT = 0x5a17,
    RECORDS = 6,
    LAST_COMMIT = 3, /* how many records are ahead of it */
    IMAGE_SIZE = 7 * SECTOR
};

static const size_t sizes[RECORDS] = {5, 0, 600, 1100, 16, 700};

typedef struct image {
    uint8_t bytes[IMAGE_SIZE];
    size_t size;
    size_t mark;                /* its offset, or 0 */
    size_t starts[RECORDS + 1]; /* the last is the end */
} image;

typedef struct reading {
    wal_parse_status verdict;
    uint64_t records;
} reading;

static const uint8_t *data_of(uint64_t number) {
    static uint8_t letters[IMAGE_SIZE];
    for (size_t i = 0; !letters[IMAGE_SIZE - 1]; i++)
        letters[i] = (uint8_t)('a' + i % 26);
    return letters + number;
}

static void add_record(image *log, wal_record record, uint32_t index) {
    uint8_t *bytes = log->bytes + log->size;
    wal_encode_record(bytes, record, index, SALT, log->size);
    if (!log->mark) { /* version 1 has its checksum in the place of the index */
        uLong sum = crc32(0, bytes, 16);
        for (int i = 0; i < 4; i++)
            bytes[16 + i] = (uint8_t)(sum >> 8 * i);
        memset(bytes + WAL_OLD_HEADER_SIZE, 0,
               WAL_RECORD_HEADER_SIZE - WAL_OLD_HEADER_SIZE + record.size);
        memcpy(bytes + WAL_OLD_HEADER_SIZE, record.data, record.size);
    }
    log->size += (log->mark ? WAL_RECORD_HEADER_SIZE : WAL_OLD_HEADER_SIZE) + record.size;
}

static void add(image *log, uint64_t number, uint32_t index) {
    add_record(log, (wal_record){number, data_of(number), sizes[number - 1]}, index);
}

/* The first `old` records are of version 1. If that is all of them, so is the file. */
static image make_log(uint32_t old, uint64_t marked) {
    image log = {.size = WAL_FILE_HEADER_SIZE};
    wal_encode_file_header(log.bytes, old == RECORDS ? 1 : 2);
    for (uint32_t i = 0; i < RECORDS; i++) {
        if (i == old) {
            log.mark = (size_t)wal_round_up(log.size, WAL_MARK_SIZE);
            wal_encode_mark(log.bytes + log.mark, (wal_mark){log.mark, marked, SALT});
            log.size = log.mark + WAL_MARK_SIZE;
        }
        log.starts[i] = log.size;
        add(&log, i + 1, i < LAST_COMMIT ? 0 : i - LAST_COMMIT);
    }
    log.starts[RECORDS] = log.size;
    return log;
}

static image version_1_log(void) {
    return make_log(RECORDS, 0);
}

/* Checks that whatever is accepted is what was written. */
static reading read_log(const uint8_t *bytes, size_t size) {
    wal_cursor cursor = {0};
    for (;;) {
        wal_record record;
        size_t at = (size_t)cursor.offset;
        wal_parse_status status = wal_parse(&cursor, bytes + at, size - at, true, &record);
        if (status == WAL_SKIPPED)
            continue;
        if (status != WAL_RECORD)
            return (reading){status, cursor.records};
        CHECK(record.number <= RECORDS);
        CHECK_EQ(record.size, sizes[record.number - 1]);
        CHECK_MEMORY(record.data, data_of(record.number), record.size);
    }
}

static size_t end_of(const image *log, uint64_t index) {
    bool is_old = !log->mark || log->starts[index] < log->mark;
    return log->starts[index] + (is_old ? WAL_OLD_HEADER_SIZE : WAL_RECORD_HEADER_SIZE) +
           sizes[index];
}

static uint64_t records_before(const image *log, size_t offset) {
    uint64_t count = 0;
    while (count < RECORDS && end_of(log, count) <= offset)
        count++;
    return count;
}

#define CHECK_READS(bytes, size, expected, count)                                                  \
    do {                                                                                           \
        reading seen = read_log(bytes, size);                                                      \
        CHECK_EQ(seen.verdict, expected);                                                          \
        CHECK_EQ(seen.records, count);                                                             \
    } while (0)

BARE_TEST(format, a_cut_or_zeros_from_any_byte_past_the_mark_are_a_tail) {
    const image logs[] = {version_1_log(), make_log(0, 0)};
    for (const image *whole = logs; whole < logs + COUNT_OF(logs); whole++) {
        image log = *whole;
        for (size_t from = log.size; from >= log.starts[0]; from--) {
            log.bytes[from] = 0;
            CHECK_READS(log.bytes, from, WAL_TAIL, records_before(&log, from));
            if (from % 3 == 0)
                CHECK_READS(log.bytes, IMAGE_SIZE, WAL_TAIL, records_before(&log, from));
        }
    }
    for (size_t size = 0; size <= WAL_FILE_HEADER_SIZE; size++)
        CHECK_READS(logs[0].bytes, size, WAL_TAIL, 0);
}

BARE_TEST(format, any_sectors_of_the_last_commit_may_be_missing) {
    const image whole = make_log(0, LAST_COMMIT);
    size_t start = whole.starts[LAST_COMMIT];
    for (unsigned missing = 0; missing < 1U << IMAGE_SIZE / SECTOR; missing++) {
        image log = whole;
        size_t first = log.size;
        for (size_t at = log.size; at-- > start;) {
            if (missing >> at / SECTOR & 1) {
                log.bytes[at] = 0;
                first = at;
            }
        }
        CHECK_READS(log.bytes, log.size, WAL_TAIL, records_before(&log, first));
        CHECK_READS(log.bytes, IMAGE_SIZE, WAL_TAIL, records_before(&log, first));
    }
}

BARE_TEST(format, marked_records_that_are_zeroed_or_cut_are_reported) {
    for (uint32_t old = 0; old <= 2; old += 2) {
        image log = make_log(old, RECORDS);
        for (size_t from = log.size; from-- > WAL_FILE_HEADER_SIZE;) {
            uint64_t kept = records_before(&log, from);
            bool is_between = from == log.starts[kept] ||
                              from == (kept ? end_of(&log, kept - 1) : WAL_FILE_HEADER_SIZE);
            CHECK_READS(log.bytes, from, is_between ? WAL_CUT : WAL_DAMAGED, kept);
            log.bytes[from] = 0;
            CHECK_READS(log.bytes, log.size, WAL_DAMAGED, kept);
        }
    }
}

BARE_TEST(format, a_later_commit_shows_that_a_zeroed_record_was_durable) {
    image logs[] = {version_1_log(), make_log(0, 0)};
    for (image *log = logs; log < logs + COUNT_OF(logs); log++) {
        memset(log->bytes + log->starts[2], 0, log->starts[RECORDS - 1] - log->starts[2]);
        CHECK_READS(log->bytes, log->size, WAL_DAMAGED, 2);
    }
}

BARE_TEST(format, a_flipped_bit_is_reported_wherever_it_can_be_told) {
    image logs[] = {version_1_log(), make_log(0, 0), make_log(2, RECORDS)};
    /* These could as well be bytes that some other program appended. */
    size_t last_header_size[] = {IMAGE_SIZE, WAL_RECORD_HEADER_SIZE, 0};
    for (size_t i = 0; i < COUNT_OF(logs); i++) {
        image *log = &logs[i];
        for (size_t at = 0; at < log->size; at++) {
            bool in_mark = log->mark && at - log->mark < WAL_MARK_SIZE;
            bool is_tail = in_mark || at - log->starts[RECORDS - 1] < last_header_size[i];
            wal_parse_status expected = is_tail ? WAL_TAIL : WAL_DAMAGED;
            log->bytes[at] ^= 1U << at % 8;
            CHECK_READS(log->bytes, log->size, at < WAL_MAGIC_SIZE ? WAL_NOT_A_LOG : expected,
                        in_mark ? RECORDS : records_before(log, at));
            log->bytes[at] ^= 1U << at % 8;
        }
    }
}

BARE_TEST(format, a_missing_or_repeated_record_is_damage) {
    image logs[] = {version_1_log(), make_log(0, 0)};
    for (image *log = logs; log < logs + COUNT_OF(logs); log++) {
        for (uint64_t number = 1; number <= 3; number += 2) {
            log->size = log->starts[1];
            add(log, number, 0);
            CHECK_READS(log->bytes, log->size, WAL_DAMAGED, 1);
        }
    }
}

BARE_TEST(format, damage_just_before_a_torn_record_is_damage) {
    image logs[] = {version_1_log(), make_log(0, 0)};
    for (image *log = logs; log < logs + COUNT_OF(logs); log++) {
        log->bytes[log->starts[3] - 1] ^= 1;
        CHECK_READS(log->bytes, log->starts[3] + 1, WAL_DAMAGED, 2);
    }
}

BARE_TEST(format, a_torn_record_that_holds_a_log_is_still_a_tail) {
    image logs[] = {version_1_log(), make_log(0, 0)};
    for (image *log = logs; log < logs + COUNT_OF(logs); log++) {
        const image inner = *log;
        log->size = log->starts[1];
        memset(log->bytes + log->size, 0, IMAGE_SIZE - log->size);
        add_record(log, (wal_record){2, inner.bytes, inner.size}, 0);
        CHECK_READS(log->bytes, log->size - 1, WAL_TAIL, 1);
    }
    memset(logs[1].bytes + logs[1].starts[1], 0, SECTOR - logs[1].starts[1]);
    CHECK_READS(logs[1].bytes, logs[1].size, WAL_TAIL, 1);
}

BARE_TEST(format, no_tail_is_longer_than_one_commit) {
    const image logs[] = {version_1_log(), make_log(0, 0)};
    uint8_t *bytes = test_alloc(IMAGE_SIZE + WAL_COMMIT_MAX);
    for (const image *log = logs; log < logs + COUNT_OF(logs); log++) {
        memcpy(bytes, log->bytes, IMAGE_SIZE);
        size_t most = log->mark ? WAL_COMMIT_MAX : WAL_OLD_HEADER_SIZE + WAL_RECORD_MAX;
        CHECK_READS(bytes, log->size + most, WAL_TAIL, RECORDS);
        CHECK_READS(bytes, log->size + most + 1, WAL_DAMAGED, RECORDS);
    }
}

BARE_TEST(format, a_header_that_was_written_in_part_is_no_damage) {
    uint8_t old[WAL_FILE_HEADER_SIZE];
    wal_encode_file_header(old, 1);
    for (size_t written = 0; written < sizeof old; written++) {
        uint8_t first[sizeof old] = {0};
        CHECK_READS(memcpy(first, old, written), sizeof first, WAL_TAIL, 0);
        image log = make_log(2, 2);
        memcpy(log.bytes + written, old + written, sizeof old - written);
        CHECK_READS(log.bytes, log.starts[2], WAL_TAIL, 2);
    }
}

BARE_TEST(format, a_later_version_is_named) {
    uint8_t bytes[WAL_FILE_HEADER_SIZE];
    wal_encode_file_header(bytes, 3);
    wal_cursor cursor = {0};
    CHECK_EQ(wal_parse(&cursor, bytes, sizeof bytes, true, NULL), WAL_UNKNOWN_VERSION);
    CHECK_EQ(cursor.version, 3);
}

BARE_TEST(format, random_edits_break_no_promise) {
    const image logs[] = {version_1_log(), make_log(0, 0), make_log(2, 4)};
    for (size_t round = 0; round < 3000; round++) {
        const image *whole = &logs[round % COUNT_OF(logs)];
        uint32_t size = 1 + test_random(IMAGE_SIZE);
        uint8_t *bytes = malloc(size); /* exact, so that a sanitizer sees any overrun */
        CHECK(bytes);
        memcpy(bytes, whole->bytes, size);
        for (uint32_t edits = test_random(3); edits > 0; edits--) {
            uint32_t to = test_random(size), from = test_random(size);
            memmove(bytes + to, bytes + from, test_random(size - (to > from ? to : from) + 1));
        }
        LLVMFuzzerTestOneInput(bytes, size);
        read_log(bytes, size);
        free(bytes);
    }
}
