#include "format.h"

#include <string.h>
#include <zlib.h>

static const uint8_t magic[WAL_MAGIC_SIZE] = {0x89, 'P', 'W', 'A', 'L', '\r', '\n', 0x1a};

enum {
    FILE_VERSION_AT = 8,
    MARK_SALT_AT = 8,
    MARK_COPY_SIZE = WAL_MARK_SIZE / 2,
    SIZE_AT = 8,
    DATA_CHECKSUM_AT = 12,
    INDEX_AT = 16,
    CHECKSUM_SIZE = 4
};

static void put32(uint8_t *bytes, uint32_t value) {
    for (int i = 0; i < 4; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
}

static void put64(uint8_t *bytes, uint64_t value) {
    put32(bytes, (uint32_t)value);
    put32(bytes + 4, (uint32_t)(value >> 32));
}

static uint32_t get32(const uint8_t *bytes) {
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static uint64_t get64(const uint8_t *bytes) {
    return get32(bytes) | (uint64_t)get32(bytes + 4) << 32;
}

uint32_t wal_checksum(const uint8_t *bytes, size_t size) {
    return (uint32_t)crc32(0, bytes, (uInt)size);
}

/* Every part but a record's data ends in the checksum of the rest of it. */
static void put_checksum(uint8_t *part, uInt size, uint32_t seed) {
    size -= CHECKSUM_SIZE;
    put32(part + size, (uint32_t)crc32(seed, part, size));
}

static bool has_checksum(const uint8_t *part, uInt size, uint32_t seed) {
    size -= CHECKSUM_SIZE;
    return get32(part + size) == crc32(seed, part, size);
}

void wal_encode_file_header(uint8_t *bytes, uint32_t version) {
    memcpy(bytes, magic, sizeof magic);
    put32(bytes + FILE_VERSION_AT, version);
    put_checksum(bytes, WAL_FILE_HEADER_SIZE, 0);
}

bool wal_has_magic(const uint8_t *bytes, size_t size) {
    return memcmp(bytes, magic, size < sizeof magic ? size : sizeof magic) == 0;
}

bool wal_decode_file_header(const uint8_t *bytes, uint32_t *version) {
    *version = get32(bytes + FILE_VERSION_AT);
    return wal_has_magic(bytes, sizeof magic) && has_checksum(bytes, WAL_FILE_HEADER_SIZE, 0);
}

/* A write that stops part of the way, or a reader that meets one, spoils only one of two copies. */
void wal_encode_mark(uint8_t *bytes, wal_mark mark) {
    put64(bytes, mark.records);
    put32(bytes + MARK_SALT_AT, mark.salt);
    put_checksum(bytes, MARK_COPY_SIZE, (uint32_t)mark.offset);
    memcpy(bytes + MARK_COPY_SIZE, bytes, MARK_COPY_SIZE);
}

bool wal_decode_mark(const uint8_t *bytes, uint64_t offset, wal_mark *mark) {
    for (const uint8_t *copy = bytes; copy < bytes + WAL_MARK_SIZE; copy += MARK_COPY_SIZE) {
        if (get32(copy + MARK_SALT_AT) && has_checksum(copy, MARK_COPY_SIZE, (uint32_t)offset)) {
            *mark = (wal_mark){offset, get64(copy), get32(copy + MARK_SALT_AT)};
            return true;
        }
    }
    return false;
}

void wal_encode_record(uint8_t *bytes, wal_record record, uint32_t index, uint32_t salt,
                       uint64_t offset) {
    put64(bytes, record.number);
    put32(bytes + SIZE_AT, (uint32_t)record.size);
    put32(bytes + DATA_CHECKSUM_AT, wal_checksum(record.data, record.size));
    put32(bytes + INDEX_AT, index);
    put_checksum(bytes, WAL_RECORD_HEADER_SIZE, salt ^ (uint32_t)offset);
    memcpy(bytes + WAL_RECORD_HEADER_SIZE, record.data, record.size);
}

static bool decode_shared_fields(const uint8_t *bytes, wal_header *header) {
    *header =
        (wal_header){get64(bytes), get32(bytes + SIZE_AT), get32(bytes + DATA_CHECKSUM_AT), 0};
    return header->number && header->size <= WAL_RECORD_MAX;
}

bool wal_decode_old_header(const uint8_t *bytes, wal_header *header) {
    return decode_shared_fields(bytes, header) && has_checksum(bytes, WAL_OLD_HEADER_SIZE, 0);
}

bool wal_decode_header(const uint8_t *bytes, uint32_t salt, uint64_t offset, wal_header *header) {
    if (!decode_shared_fields(bytes, header))
        return false;
    header->index = get32(bytes + INDEX_AT);
    /* A checksum alone would let some other bytes pass, in a search through megabytes. */
    return header->index < header->number && header->number <= offset &&
           has_checksum(bytes, WAL_RECORD_HEADER_SIZE, salt ^ (uint32_t)offset);
}
