#include "format.h"

#include <string.h>
#include <zlib.h>

static const uint8_t magic[8] = {0x89, 'P', 'W', 'A', 'L', '\r', '\n', 0x1a};

enum {
    FILE_VERSION_AT = 8,
    FILE_CHECKSUM_AT = 12,
    NUMBER_AT = 0,
    SIZE_AT = 8,
    DATA_CHECKSUM_AT = 12,
    HEADER_CHECKSUM_AT = 16
};

static void put32(uint8_t *bytes, uint32_t value) {
    for (int i = 0; i < 4; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
}

static uint32_t get32(const uint8_t *bytes) {
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static uint64_t get64(const uint8_t *bytes) {
    return get32(bytes) | (uint64_t)get32(bytes + 4) << 32;
}

static uint32_t checksum(const uint8_t *bytes, size_t size) {
    return (uint32_t)crc32(0, bytes, (uInt)size);
}

static bool all_zero(const uint8_t *bytes, size_t size) {
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

void wal_encode_file_header(uint8_t *bytes) {
    memcpy(bytes, magic, sizeof magic);
    put32(bytes + FILE_VERSION_AT, WAL_VERSION);
    put32(bytes + FILE_CHECKSUM_AT, checksum(bytes, FILE_CHECKSUM_AT));
}

void wal_encode_record(uint8_t *bytes, wal_record record) {
    put32(bytes + NUMBER_AT, (uint32_t)record.number);
    put32(bytes + NUMBER_AT + 4, (uint32_t)(record.number >> 32));
    put32(bytes + SIZE_AT, (uint32_t)record.size);
    put32(bytes + DATA_CHECKSUM_AT, checksum(record.data, record.size));
    put32(bytes + HEADER_CHECKSUM_AT, checksum(bytes, HEADER_CHECKSUM_AT));
    memcpy(bytes + WAL_RECORD_HEADER_SIZE, record.data, record.size);
}

wal_parse_status wal_parse_file_header(const uint8_t *bytes, size_t size, bool at_end,
                                       uint32_t *version) {
    if (size <= WAL_FILE_HEADER_SIZE && !at_end)
        return WAL_NEEDS_MORE;
    /* A crash can leave a file's new length on the disk without its new bytes. */
    if (size <= WAL_FILE_HEADER_SIZE && all_zero(bytes, size))
        return WAL_TAIL;
    if (memcmp(bytes, magic, size < sizeof magic ? size : sizeof magic) != 0)
        return WAL_NOT_A_LOG;
    if (size < WAL_FILE_HEADER_SIZE)
        return WAL_TAIL;
    if (get32(bytes + FILE_CHECKSUM_AT) != checksum(bytes, FILE_CHECKSUM_AT))
        return WAL_DAMAGED;
    *version = get32(bytes + FILE_VERSION_AT);
    return *version == WAL_VERSION ? WAL_INTACT : WAL_UNKNOWN_VERSION;
}

/* The header has its own checksum. Without it, a damaged size would look like a truncated last
 * record. */
static bool is_header(const uint8_t *bytes, size_t size) {
    return size >= WAL_RECORD_HEADER_SIZE && get32(bytes + SIZE_AT) <= WAL_RECORD_MAX &&
           get64(bytes + NUMBER_AT) != 0 &&
           get32(bytes + HEADER_CHECKSUM_AT) == checksum(bytes, HEADER_CHECKSUM_AT);
}

static bool contains_header(const uint8_t *bytes, size_t size) {
    for (size_t at = 0; at < size; at++)
        if (is_header(bytes + at, size - at))
            return true;
    return false;
}

wal_parse_status wal_parse_record(const uint8_t *bytes, size_t size, bool at_end, uint64_t number,
                                  wal_record *record) {
    bool has_header = is_header(bytes, size);
    if (has_header && get64(bytes + NUMBER_AT) != number)
        return WAL_DAMAGED;
    size_t end = has_header ? WAL_RECORD_HEADER_SIZE + get32(bytes + SIZE_AT) : 0;
    if (has_header && end <= size) {
        wal_record found = {number, bytes + WAL_RECORD_HEADER_SIZE, end - WAL_RECORD_HEADER_SIZE};
        if (get32(bytes + DATA_CHECKSUM_AT) == checksum(found.data, found.size)) {
            *record = found;
            return WAL_INTACT;
        }
    }

    /* Not a whole record. It is the tail only if nothing was written after it. */
    if (size > WAL_COMMIT_MAX)
        return WAL_DAMAGED;
    if (!at_end)
        return WAL_NEEDS_MORE;
    if (!has_header)
        return contains_header(bytes, size) ? WAL_DAMAGED : WAL_TAIL;
    return end >= size || all_zero(bytes + end, size - end) ? WAL_TAIL : WAL_DAMAGED;
}
