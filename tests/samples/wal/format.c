/* The parser, on logs in memory. */
#include "wal/format.h"
#include "support/fuzz.h"
#include "support/test.h"

#include <stdlib.h>
#include <zlib.h>

static const char *const texts[] = {"first", "", "the third record", "last"};

enum {
    RECORDS = COUNT_OF(texts)
};

typedef struct image {
    uint8_t bytes[512];
    size_t size;
    size_t starts[RECORDS + 1]; /* the last is the end */
} image;

typedef struct reading {
    wal_parse_status verdict;
    uint64_t records;
} reading;

static void add(image *log, uint64_t number, const void *data, size_t size) {
    wal_encode_record(log->bytes + log->size, (wal_record){number, data, size});
    log->size += WAL_RECORD_HEADER_SIZE + size;
}

static image sample_log(void) {
    image log = {.size = WAL_FILE_HEADER_SIZE, .starts = {WAL_FILE_HEADER_SIZE}};
    wal_encode_file_header(log.bytes);
    for (size_t i = 0; i < RECORDS; i++) {
        add(&log, i + 1, texts[i], strlen(texts[i]));
        log.starts[i + 1] = log.size;
    }
    return log;
}

/* Checks that whatever is accepted is what was written. */
static reading read_log(const uint8_t *bytes, size_t size) {
    uint32_t version;
    reading seen = {wal_parse_file_header(bytes, size, true, &version), 0};
    for (size_t at = WAL_FILE_HEADER_SIZE; seen.verdict == WAL_INTACT;) {
        wal_record record;
        seen.verdict = wal_parse_record(bytes + at, size - at, true, seen.records + 1, &record);
        if (seen.verdict != WAL_INTACT)
            break;
        CHECK(seen.records < RECORDS);
        CHECK_EQ(record.size, strlen(texts[seen.records]));
        CHECK_MEMORY(record.data, texts[seen.records], record.size);
        seen.records++;
        at += WAL_RECORD_HEADER_SIZE + record.size;
    }
    return seen;
}

static uint64_t records_before(const image *log, size_t offset) {
    uint64_t count = 0;
    while (count < RECORDS && log->starts[count + 1] <= offset)
        count++;
    return count;
}

#define CHECK_READS(bytes, size, expected, count)                                                  \
    do {                                                                                           \
        reading seen = read_log(bytes, size);                                                      \
        CHECK_EQ(seen.verdict, expected);                                                          \
        CHECK_EQ(seen.records, count);                                                             \
    } while (0)

BARE_TEST(format, a_cut_at_any_byte_is_a_tail) {
    image log = sample_log();
    for (size_t size = 0; size <= log.size; size++)
        CHECK_READS(log.bytes, size, WAL_TAIL, records_before(&log, size));
}

BARE_TEST(format, zeros_from_any_byte_on_are_a_tail) {
    const image whole = sample_log();
    for (size_t from = WAL_FILE_HEADER_SIZE; from <= whole.size; from++) {
        image log = whole;
        memset(log.bytes + from, 0, sizeof log.bytes - from);
        CHECK_READS(log.bytes, sizeof log.bytes, WAL_TAIL, records_before(&log, from));
    }
}

BARE_TEST(format, any_flipped_bit_before_the_last_record_is_an_error) {
    image log = sample_log();
    for (size_t bit = 0; bit < 8 * log.size; bit++) {
        size_t at = bit / 8;
        wal_parse_status expected = at < log.starts[RECORDS - 1] ? WAL_DAMAGED : WAL_TAIL;
        log.bytes[at] ^= 1U << bit % 8;
        CHECK_READS(log.bytes, log.size, at < 8 ? WAL_NOT_A_LOG : expected,
                    records_before(&log, at));
        log.bytes[at] ^= 1U << bit % 8;
    }
}

BARE_TEST(format, a_zeroed_missing_or_repeated_record_is_damage) {
    image log = sample_log();
    memset(log.bytes + log.starts[1], 0, log.starts[2] - log.starts[1]);
    CHECK_READS(log.bytes, log.size, WAL_DAMAGED, 1);

    log.size = log.starts[1];
    add(&log, 3, texts[2], strlen(texts[2]));
    CHECK_READS(log.bytes, log.size, WAL_DAMAGED, 1);

    log.size = log.starts[1];
    add(&log, 1, texts[0], strlen(texts[0]));
    CHECK_READS(log.bytes, log.size, WAL_DAMAGED, 1);
}

BARE_TEST(format, damage_just_before_a_torn_record_is_damage) {
    image log = sample_log();
    log.bytes[log.starts[3] - 1] ^= 1;
    CHECK_READS(log.bytes, log.starts[3] + 1, WAL_DAMAGED, 2);
}

BARE_TEST(format, a_torn_record_that_holds_a_log_is_still_a_tail) {
    const image inner = sample_log();
    image log = inner;
    add(&log, RECORDS + 1, inner.bytes, inner.size);
    CHECK_READS(log.bytes, log.size - 1, WAL_TAIL, RECORDS);
}

BARE_TEST(format, no_tail_is_longer_than_one_commit) {
    image log = sample_log();
    uint8_t *bytes = test_alloc(log.size + WAL_COMMIT_MAX + 1);
    memcpy(bytes, log.bytes, log.size);
    CHECK_READS(bytes, log.size + WAL_COMMIT_MAX + 1, WAL_DAMAGED, RECORDS);
}

BARE_TEST(format, a_later_version_is_named) {
    image log = sample_log();
    log.bytes[8] = 2;
    uLong sum = crc32(0, log.bytes, 12);
    for (int i = 0; i < 4; i++)
        log.bytes[12 + i] = (uint8_t)(sum >> 8 * i);
    uint32_t version = 0;
    CHECK_EQ(wal_parse_file_header(log.bytes, log.size, true, &version), WAL_UNKNOWN_VERSION);
    CHECK_EQ(version, 2);
}

BARE_TEST(format, random_edits_break_no_promise) {
    const image whole = sample_log();
    for (int round = 0; round < 20000; round++) {
        uint32_t size = 1 + test_random((uint32_t)whole.size);
        uint8_t *bytes = malloc(size); /* exact, so that a sanitizer sees any overrun */
        CHECK(bytes);
        memcpy(bytes, whole.bytes, size);
        for (uint32_t edits = test_random(3); edits > 0; edits--) {
            uint32_t to = test_random(size), from = test_random(size);
            memmove(bytes + to, bytes + from, test_random(size - (to > from ? to : from) + 1));
        }
        LLVMFuzzerTestOneInput(bytes, size);
        read_log(bytes, size);
        free(bytes);
    }
}
