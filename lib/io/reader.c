/* The buffered reader. Bytes leave its buffer only when a whole request succeeds. */
#include <proactor/buffered.h>
#include <proactor/io.h>

#include "async/waitable.h"

#include <string.h>

#define READ_AHEAD ((size_t)16 * 1024)

typedef enum read_kind {
    READ_LINE,
    READ_SKIP,
    READ_UNTIL,
    READ_COUNT,
    READ_SOME,
    READ_FILL
} read_kind;

struct pro_reader {
    waitable base;
    pro_handle *handle;
    pro_op fill;           /* has a reference while in flight */
    pro_result fill_error; /* why the last fill failed, until a request is told */
    bool fill_cancelled;   /* because the request that it was for was cancelled */
    char *buffer;
    size_t capacity;
    size_t start;
    size_t depth;
};

typedef struct read_state {
    wait_entry entry;
    read_kind kind;
    char *data;
    size_t size;
    size_t searched; /* no delimiter starts before this */
    uint64_t skipped;
    size_t delimiter_size;
    char delimiter[PRO_DELIMITER_MAX];
} read_state;

static const pro_result need_more = {.error = PRO_EAGAIN};
static const pro_result too_long = {.error = PRO_ETOOLONG};

/* The end of the unread bytes stays where it is, since a cancelled fill may yet add to them. */
static void consume(pro_reader *reader, size_t count) {
    reader->depth -= count;
    reader->start += count;
}

static pro_result copy_out(pro_reader *reader, read_state *read, size_t length, size_t consumed) {
    if (length)
        memcpy(read->data, reader->buffer + reader->start, length);
    consume(reader, consumed);
    return (pro_result){.bytes = length};
}

/* Moves `searched` to the delimiter, or as far as is known to be without one. */
static bool find_delimiter(const pro_reader *reader, read_state *read) {
    while (read->searched < reader->depth) {
        const char *unread = reader->buffer + reader->start;
        const char *found =
            memchr(unread + read->searched, read->delimiter[0], reader->depth - read->searched);
        read->searched = found ? (size_t)(found - unread) : reader->depth;
        size_t rest = reader->depth - read->searched;
        bool whole = rest >= read->delimiter_size;
        if (!found || memcmp(found, read->delimiter, whole ? read->delimiter_size : rest) == 0)
            return whole;
        read->searched++;
    }
    return false;
}

static pro_result take_line(pro_reader *reader, read_state *read, bool at_end) {
    bool found = find_delimiter(reader, read);
    size_t length = read->searched;
    /* Before the newline has come, a last CR may yet turn out to be part of it. */
    if (length && (found || !at_end) && reader->buffer[reader->start + length - 1] == '\r')
        length--;
    if (length >= read->size)
        return too_long;
    if (!found && !(at_end && length))
        return need_more;
    read->data[length] = '\0';
    return copy_out(reader, read, length, read->searched + found);
}

static pro_result skip_line(pro_reader *reader, read_state *read, bool at_end) {
    bool found = find_delimiter(reader, read);
    read->skipped += read->searched + found;
    consume(reader, read->searched + found);
    read->searched = 0;
    return found || (at_end && read->skipped) ? (pro_result){.bytes = read->skipped} : need_more;
}

static pro_result try_read(pro_reader *reader, read_state *read) {
    bool at_end = reader->fill_error.error == PRO_EOF;
    switch (read->kind) {
    case READ_LINE:
        return take_line(reader, read, at_end);
    case READ_SKIP:
        return skip_line(reader, read, at_end);
    case READ_UNTIL: {
        bool found = find_delimiter(reader, read);
        size_t length = read->searched;
        if (length > read->size)
            return too_long;
        return found ? copy_out(reader, read, length, length + read->delimiter_size) : need_more;
    }
    case READ_SOME:
        if (reader->depth && reader->depth < read->size)
            return copy_out(reader, read, reader->depth, reader->depth);
        break;
    case READ_FILL:
        return reader->depth < read->size ? need_more : (pro_result){.bytes = reader->depth};
    case READ_COUNT:
        break;
    }
    return reader->depth < read->size ? need_more : copy_out(reader, read, read->size, read->size);
}

/* Leaves free room after the unread bytes, of which there are at most `limit` and a delimiter. */
static bool make_room(pro_reader *reader, size_t limit) {
    if (reader->start)
        memmove(reader->buffer, reader->buffer + reader->start, reader->depth);
    reader->start = 0;
    if (reader->depth < reader->capacity)
        return true;
    size_t capacity = READ_AHEAD + (reader->depth > limit / 2 ? limit : 2 * reader->depth);
    char *buffer = pro_loop_allocate(reader->base.loop, capacity);
    if (!buffer)
        return false;
    if (reader->depth)
        memcpy(buffer, reader->buffer, reader->depth);
    pro_loop_free(reader->base.loop, reader->buffer, reader->capacity);
    reader->buffer = buffer;
    reader->capacity = capacity;
    return true;
}

static pro_handler on_filled;

static int start_fill(pro_reader *reader, size_t limit) {
    if (!make_room(reader, limit))
        return PRO_ENOMEM;
    pro_request fill =
        pro_read(reader->handle, reader->buffer + reader->depth, reader->capacity - reader->depth);
    int error =
        pro_submit(reader->base.loop, &reader->fill, pro_background(fill), on_filled, reader);
    if (!error)
        reader->base.references++;
    return error;
}

static void advance(pro_reader *reader) {
    for (pro_op *op; !pro_in_flight(&reader->fill) && (op = first_waiter(&reader->base));) {
        read_state *read = pro_op_state(op);
        pro_result result = try_read(reader, read);
        if (result.error == PRO_EAGAIN) {
            result = reader->fill_error;
            reader->fill_error = (pro_result){0};
            if (!result.error)
                result.error = start_fill(reader, read->size);
            if (!result.error)
                return;
            result.bytes = read->skipped;
        }
        pro__wait_finish(op, result);
    }
}

static void on_filled(pro_op *op, pro_result result, void *arg) {
    (void)op;
    pro_reader *reader = arg;
    reader->depth += (size_t)result.bytes;
    if (result.error && !(reader->fill_cancelled && result.error == PRO_ECANCELED))
        reader->fill_error = without_value(result);
    reader->fill_cancelled = false;
    advance(reader);
    pro__waitable_release(&reader->base);
}

static int read_prepare(pro_op *op) {
    int error = pro__wait_prepare(op);
    if (error)
        return error;
    read_state *read = pro_op_state(op);
    const pro_arg *args = pro_op_request(op)->args;
    read->kind = (read_kind)(args[1].size & UINT8_MAX);
    read->data = args[2].pointer;
    read->size = (size_t)args[3].size;
    read->delimiter_size = (size_t)(args[1].size >> 8);
    if ((read->size && !read->data && read->kind != READ_FILL) ||
        (read->kind == READ_LINE && !read->size) || !args[4].constant || !read->delimiter_size)
        return PRO_EINVAL;
    memcpy(read->delimiter, args[4].constant, read->delimiter_size);
    return 0;
}

static void read_start(pro_op *op) {
    pro_reader *reader = pro__wait_enqueue(op);
    if (reader)
        advance(reader);
}

/* The fill reads into the reader's memory, so the request need not wait for it. */
static void read_cancel(pro_op *op) {
    read_state *read = pro_op_state(op);
    pro_reader *reader = (pro_reader *)read->entry.object;
    if (op == first_waiter(&reader->base)) {
        reader->fill_cancelled = true;
        pro_cancel(&reader->fill);
    }
    pro__wait_finish(op, (pro_result){.error = PRO_ECANCELED, .bytes = read->skipped});
}

static const pro_class read_class = {.name = "buffered_read",
                                     .state_size = sizeof(read_state),
                                     .prepare = read_prepare,
                                     .start = read_start,
                                     .cancel = read_cancel,
                                     .dispose = pro__wait_dispose};

/* The kind and the delimiter's size share an argument, since a request has only five. */
static pro_request read_request(pro_reader *reader, read_kind kind, void *data, size_t size,
                                const void *delimiter, size_t delimiter_size) {
    if (delimiter_size > PRO_DELIMITER_MAX)
        return pro_fail(PRO_EINVAL);
    return (pro_request){.kind = &read_class,
                         .args = {{.pointer = reader},
                                  {.size = delimiter_size << 8 | kind},
                                  {.pointer = data},
                                  {.size = size},
                                  {.constant = delimiter}}};
}

pro_request pro_read_line(pro_reader *reader, char *line, size_t size) {
    return read_request(reader, READ_LINE, line, size, "\n", 1);
}

pro_request pro_skip_line(pro_reader *reader) {
    return read_request(reader, READ_SKIP, NULL, 0, "\n", 1);
}

pro_request pro_read_until(pro_reader *reader, const void *delimiter, size_t delimiter_size,
                           void *data, size_t size) {
    return read_request(reader, READ_UNTIL, data, size, delimiter, delimiter_size);
}

pro_request pro_reader_read_exactly(pro_reader *reader, void *data, size_t size) {
    return read_request(reader, READ_COUNT, data, size, "", 1);
}

pro_request pro_reader_read(pro_reader *reader, void *data, size_t size) {
    return read_request(reader, READ_SOME, data, size, "", 1);
}

pro_request pro_reader_fill(pro_reader *reader, size_t size) {
    return read_request(reader, READ_FILL, NULL, size, "", 1);
}

const char *pro_reader_peek(const pro_reader *reader) {
    return reader->depth ? reader->buffer + reader->start : "";
}

int pro_reader_consume(pro_reader *reader, size_t size) {
    if (!reader || size > reader->depth)
        return PRO_EINVAL;
    if (first_waiter(&reader->base))
        return PRO_EBUSY;
    consume(reader, size);
    return 0;
}

size_t pro_reader_depth(const pro_reader *reader) {
    return reader->depth;
}

static void reader_cleanup(waitable *object) {
    pro_reader *reader = (pro_reader *)object;
    pro_loop_free(object->loop, reader->buffer, reader->capacity);
    pro_handle_release(reader->handle);
}

int pro_reader_create(pro_handle *handle, pro_reader **reader) {
    if (reader)
        *reader = NULL;
    if (!handle || !reader)
        return PRO_EINVAL;
    pro_reader *made = pro__waitable_create(pro_handle_loop(handle), sizeof *made, 0, 0);
    if (!made)
        return PRO_ENOMEM;
    made->base.cleanup = reader_cleanup;
    made->handle = pro_handle_retain(handle);
    *reader = made;
    return 0;
}

void pro_reader_destroy(pro_reader *reader) {
    if (!reader)
        return;
    pro_cancel(&reader->fill);
    pro__waitable_destroy(&reader->base);
}
