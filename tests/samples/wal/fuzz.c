/* What holds for any bytes that are parsed as a log. */
#include "support/fuzz.h"

#include "wal/format.h"

#include <string.h>

static void require_round_trip(const uint8_t *bytes, wal_record record) {
    size_t size = WAL_RECORD_HEADER_SIZE + record.size;
    uint8_t *encoded = malloc(size);
    REQUIRE(encoded);
    wal_encode_record(encoded, record);
    REQUIRE(memcmp(encoded, bytes, size) == 0);
    free(encoded);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    uint32_t version;
    wal_parse_status verdict = wal_parse_file_header(bytes, size, true, &version);
    REQUIRE(verdict != WAL_NEEDS_MORE);
    size_t at = verdict == WAL_INTACT ? WAL_FILE_HEADER_SIZE : 0;
    for (uint64_t number = 1;; number++) {
        wal_record record;
        wal_parse_status early =
            wal_parse_record(bytes + at, (size - at) / 2, false, number, &record);
        verdict = wal_parse_record(bytes + at, size - at, true, number, &record);
        /* How the file is split into reads must not change the answer. */
        REQUIRE(verdict != WAL_NEEDS_MORE && (early == WAL_NEEDS_MORE || early == verdict));
        if (verdict != WAL_INTACT)
            return 0;
        REQUIRE(WAL_RECORD_HEADER_SIZE + record.size <= size - at);
        require_round_trip(bytes + at, record);
        at += WAL_RECORD_HEADER_SIZE + record.size;
    }
}
