#include "replay.h"
#include "buffer.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    READ_SIZE = 256 * 1024
};

/* The bytes that were read and not yet parsed. */
typedef struct window {
    pro_handle *file;
    wal_buffer buffer;
    size_t start; /* in `buffer` */
    bool at_end;
    uint64_t read_again_from;
} window;

static bool can_seek(const window *unread) {
    return pro_handle_type_of(unread->file) == PRO_HANDLE_FILE;
}

/* `offset` is that of the window's first byte. */
static pro_result read_more(window *unread, uint64_t offset) {
    wal_buffer *buffer = &unread->buffer;
    buffer->size -= unread->start;
    if (unread->start)
        memmove(buffer->bytes, buffer->bytes + unread->start, buffer->size);
    unread->start = 0;
    if (!wal_buffer_reserve(buffer, READ_SIZE))
        return pro_result_of_error(PRO_ENOMEM);
    uint8_t *room = buffer->bytes + buffer->size;
    pro_result read = pro_await(
        can_seek(unread) ? pro_read_at(unread->file, room, READ_SIZE, offset + buffer->size)
                         : pro_read(unread->file, room, READ_SIZE));
    buffer->size += (size_t)read.bytes;
    unread->at_end = read.error == PRO_EOF;
    return unread->at_end ? (pro_result){0} : read;
}

/* Beside a writer, one read can find zeros and the next find a later commit. By then the zeros have
 * been overwritten, so only what looks damaged twice is. */
static bool forget_once(window *unread, uint64_t offset) {
    if (!can_seek(unread) || unread->read_again_from == offset)
        return false;
    unread->start = unread->buffer.size;
    unread->read_again_from = offset;
    return true;
}

static pro_result format_error(wal_summary *summary, wal_parse_status status) {
    char *text = summary->error_text;
    size_t size = sizeof summary->error_text;
    const wal_cursor *end = &summary->end;
    if (status == WAL_NOT_A_LOG)
        snprintf(text, size, "not a log");
    else if (status == WAL_UNKNOWN_VERSION)
        snprintf(text, size,
                 "the log has format version %" PRIu32 ", and this wal reads only 1 and %d",
                 end->version, WAL_VERSION);
    else if (!end->offset)
        snprintf(text, size, "the log's header is damaged");
    else
        snprintf(text, size, "record %" PRIu64 ", at byte %" PRIu64 ", is damaged",
                 end->records + 1, end->offset);
    return pro_result_of_error(WAL_EFORMAT);
}

pro_result wal_replay(pro_handle *file, wal_visit_fn *visit, void *arg, wal_summary *summary) {
    *summary = (wal_summary){0};
    wal_cursor *cursor = &summary->end;
    window unread = {.file = file};
    pro_result result = read_more(&unread, 0);
    while (!result.error) {
        const uint8_t *bytes = unread.buffer.bytes + unread.start;
        size_t size = unread.buffer.size - unread.start;
        uint64_t offset = cursor->offset;
        wal_record record;
        wal_parse_status status = wal_parse(cursor, bytes, size, unread.at_end, &record);
        if (status == WAL_RECORD || status == WAL_SKIPPED) {
            unread.start += (size_t)(cursor->offset - offset);
            if (status == WAL_RECORD && visit)
                result = visit(record, arg);
        } else if (status == WAL_TAIL || status == WAL_CUT) {
            summary->torn_size = wal_torn_size(cursor, bytes, size);
            summary->was_cut = status == WAL_CUT;
            break;
        } else if (status == WAL_NEEDS_MORE ||
                   (status == WAL_DAMAGED && forget_once(&unread, offset))) {
            result = read_more(&unread, offset);
        } else {
            result = format_error(summary, status);
        }
    }
    wal_buffer_free(&unread.buffer);
    return result;
}

const char *wal_message(pro_result result, const wal_summary *summary) {
    return result.error == WAL_EFORMAT ? summary->error_text : pro_result_message(result);
}
