/* The coalescing writer. The front of its buffer may be on its way while more is added behind. */
#include <proactor/buffered.h>
#include <proactor/io.h>
#include <proactor/time.h>

#include "async/waitable.h"

#include <string.h>

#define DEFAULT_CAPACITY ((size_t)16 * 1024)

/* Both ops have a reference while in flight. They are foreground work, so that a loop does not
 * stop with accepted bytes unsent. */
struct pro_writer {
    waitable base;
    pro_handle *handle;
    pro_op send;
    pro_op next_turn;
    pro_op *direct;     /* the request whose own data is being sent; it is first in line */
    pro_result failure; /* sticks */
    bool due;           /* the buffer has waited for a turn */
    size_t capacity;
    size_t depth;
    char buffer[];
};

enum {
    ARG_DATA = 1,
    ARG_SIZE,
    ARG_FLUSHES
};

static void serve(pro_writer *writer);

static void submit(pro_writer *writer, pro_op *op, pro_request request, pro_handler *handler) {
    int error = pro_submit(writer->base.loop, op, request, handler, writer);
    if (error)
        writer->failure.error = error;
    else
        writer->base.references++;
}

static void on_sent(pro_op *op, pro_result result, void *arg) {
    (void)op;
    pro_writer *writer = arg;
    pro_op *direct = writer->direct;
    if (direct) {
        writer->direct = NULL;
        if (result.error && !pro_op_cancelled(direct))
            writer->failure = (pro_result){.error = result.error, .native = result.native};
        else if (result.error && result.bytes)
            writer->failure.error = PRO_EABORTED;
        pro__line_finish(direct, result);
    } else {
        writer->depth -= (size_t)result.bytes;
        memmove(writer->buffer, writer->buffer + result.bytes, writer->depth);
        writer->failure = (pro_result){.error = result.error, .native = result.native};
    }
    serve(writer);
    pro__waitable_release(&writer->base);
}

static void on_next_turn(pro_op *op, pro_result result, void *arg) {
    (void)op;
    (void)result; /* if the loop is closing, the send will say so */
    pro_writer *writer = arg;
    writer->due = writer->depth > 0;
    serve(writer);
    pro__waitable_release(&writer->base);
}

static bool append(pro_writer *writer, const void *data, size_t size) {
    if (size > writer->capacity - writer->depth)
        return false;
    if (size)
        memcpy(writer->buffer + writer->depth, data, size);
    writer->depth += size;
    return true;
}

/* Finishes the requests that can be, in order. */
static void admit(pro_writer *writer) {
    for (pro_op *op; !writer->direct && (op = line_first(&writer->base));) {
        const pro_arg *args = pro_op_request(op)->args;
        size_t size = (size_t)args[ARG_SIZE].size;
        if (writer->failure.error)
            pro__line_finish(op, writer->failure);
        else if (args[ARG_FLUSHES].number ? !writer->depth
                                          : append(writer, args[ARG_DATA].constant, size))
            pro__line_finish(op, (pro_result){.bytes = size});
        else
            return;
    }
}

static void serve(pro_writer *writer) {
    admit(writer);
    pro_op *blocked = line_first(&writer->base);
    if (writer->failure.error || writer->direct)
        return;
    if (writer->depth && !blocked && !writer->due) {
        if (!pro_in_flight(&writer->next_turn))
            submit(writer, &writer->next_turn, pro_sleep(0), on_next_turn);
    } else if (pro_in_flight(&writer->send)) {
        return;
    } else if (writer->depth) {
        writer->due = false;
        submit(writer, &writer->send, pro_write(writer->handle, writer->buffer, writer->depth),
               on_sent);
    } else if (blocked) {
        const pro_arg *args = pro_op_request(blocked)->args;
        writer->due = false;
        submit(writer, &writer->send,
               pro_write(writer->handle, args[ARG_DATA].constant, (size_t)args[ARG_SIZE].size),
               on_sent);
        writer->direct = writer->failure.error ? NULL : blocked;
    }
    if (writer->failure.error)
        admit(writer);
}

static void write_start(pro_op *op) {
    pro_writer *writer = pro__line_join(op);
    if (writer)
        serve(writer);
}

static void write_cancel(pro_op *op) {
    pro_writer *writer = pro_op_request(op)->args[0].pointer;
    if (op == writer->direct) {
        pro_cancel_with(&writer->send, pro_op_cancelled(op));
        return;
    }
    pro__line_cancel(op);
    serve(writer);
}

static const pro_class write_class = {.name = "buffered_write",
                                      .state_size = sizeof(line_place),
                                      .prepare = pro__line_prepare,
                                      .start = write_start,
                                      .cancel = write_cancel,
                                      .dispose = pro__line_dispose};

pro_request pro_writer_write(pro_writer *writer, const void *data, size_t size) {
    if (size && !data)
        return pro_fail(PRO_EINVAL);
    return (pro_request){
        .kind = &write_class,
        .args = {
            {.pointer = writer}, [ARG_DATA] = {.constant = data}, [ARG_SIZE] = {.size = size}}};
}

pro_request pro_writer_flush(pro_writer *writer) {
    return (pro_request){.kind = &write_class,
                         .args = {{.pointer = writer}, [ARG_FLUSHES] = {.number = true}}};
}

int pro_writer_try_write(pro_writer *writer, const void *data, size_t size) {
    if (!writer || (size && !data))
        return PRO_EINVAL;
    if (pro_loop_state_of(writer->base.loop) != PRO_LOOP_OPEN)
        return PRO_ECLOSED;
    if (writer->failure.error)
        return writer->failure.error;
    if (line_first(&writer->base) || !append(writer, data, size))
        return PRO_EFULL;
    serve(writer);
    return 0;
}

size_t pro_writer_depth(const pro_writer *writer) {
    return writer->depth;
}

static void writer_cleanup(waitable *object) {
    pro_handle_release(((pro_writer *)object)->handle);
}

int pro_writer_create(pro_handle *handle, size_t capacity, pro_writer **writer) {
    if (writer)
        *writer = NULL;
    if (!handle || !writer)
        return PRO_EINVAL;
    if (!capacity)
        capacity = DEFAULT_CAPACITY;
    if (capacity > SIZE_MAX - sizeof(pro_writer))
        return PRO_ENOMEM;
    pro_writer *made =
        pro__waitable_create(pro_handle_loop(handle), sizeof *made + capacity, sizeof *made);
    if (!made)
        return PRO_ENOMEM;
    made->base.cleanup = writer_cleanup;
    made->handle = pro_handle_retain(handle);
    made->capacity = capacity;
    *writer = made;
    return 0;
}

void pro_writer_destroy(pro_writer *writer) {
    if (!writer)
        return;
    writer->base.closed = true;
    LIST_FOR_EACH (link, &writer->base.line) {
        pro_op *op = CONTAINER_OF(link, line_place, link)->op;
        if (op == writer->direct) /* the kernel may still be reading its data */
            pro_cancel_with(op, PRO_ECLOSED);
        else
            pro__line_finish(op, (pro_result){.error = PRO_ECLOSED});
    }
    pro__waitable_release(&writer->base);
}
