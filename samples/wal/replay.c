#include "replay.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    READ_SIZE = 256 * 1024
};

/* The bytes that were read and not yet parsed. */
typedef struct window {
    pro_handle *file;
    uint8_t *buffer; /* WAL_COMMIT_MAX + READ_SIZE bytes, touched only as far as records need */
    size_t start;
    size_t size;
    bool at_end;
} window;

static pro_result read_more(window *unread) {
    if (unread->start)
        memmove(unread->buffer, unread->buffer + unread->start, unread->size);
    unread->start = 0;
    pro_result read = pro_await(pro_read(unread->file, unread->buffer + unread->size, READ_SIZE));
    unread->size += (size_t)read.bytes;
    unread->at_end = read.error == PRO_EOF;
    return unread->at_end ? (pro_result){0} : read;
}

static pro_result format_error(wal_summary *summary, wal_parse_status status, uint32_t version) {
    char *text = summary->error_text;
    size_t size = sizeof summary->error_text;
    if (status == WAL_NOT_A_LOG)
        snprintf(text, size, "not a log");
    else if (status == WAL_UNKNOWN_VERSION)
        snprintf(text, size, "the log has format version %" PRIu32 ", and this wal reads only %d",
                 version, WAL_VERSION);
    else if (!summary->intact_size)
        snprintf(text, size, "the log's header is damaged");
    else
        snprintf(text, size, "record %" PRIu64 ", at byte %" PRIu64 ", is damaged",
                 summary->records + 1, summary->intact_size);
    return pro_result_of_error(WAL_EFORMAT);
}

pro_result wal_replay(pro_handle *file, wal_visit_fn *visit, void *arg, wal_summary *summary) {
    *summary = (wal_summary){0};
    window unread = {.file = file, .buffer = malloc(WAL_COMMIT_MAX + READ_SIZE)};
    if (!unread.buffer)
        return pro_result_of_error(PRO_ENOMEM);
    pro_result result = read_more(&unread);
    while (!result.error) {
        const uint8_t *bytes = unread.buffer + unread.start;
        bool past_header = summary->intact_size > 0;
        wal_record record = {0};
        uint32_t version = 0;
        wal_parse_status status =
            past_header
                ? wal_parse_record(bytes, unread.size, unread.at_end, summary->records + 1, &record)
                : wal_parse_file_header(bytes, unread.size, unread.at_end, &version);
        if (status == WAL_INTACT) {
            size_t size = past_header ? WAL_RECORD_HEADER_SIZE + record.size : WAL_FILE_HEADER_SIZE;
            unread.start += size;
            unread.size -= size;
            summary->intact_size += size;
            summary->records = record.number;
            if (past_header && visit)
                result = visit(record, arg);
        } else if (status == WAL_NEEDS_MORE) {
            result = read_more(&unread);
        } else if (status == WAL_TAIL) {
            summary->torn_size = unread.size;
            break;
        } else {
            result = format_error(summary, status, version);
        }
    }
    free(unread.buffer);
    return result;
}

const char *wal_message(pro_result result, const wal_summary *summary) {
    return result.error == WAL_EFORMAT ? summary->error_text : pro_result_message(result);
}
