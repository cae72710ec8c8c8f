/* The coalescing writer. The front of its buffer may be in a send while more is added behind. */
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
    pro_op *direct;     /* the request whose own data is being sent; it is first in the queue */
    pro_result failure; /* once set, every later request fails with it */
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

static void advance(pro_writer *writer);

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
        pro__wait_finish(direct, result);
    } else {
        writer->depth -= (size_t)result.bytes;
        memmove(writer->buffer, writer->buffer + result.bytes, writer->depth);
        writer->failure = (pro_result){.error = result.error, .native = result.native};
    }
    advance(writer);
    pro__waitable_release(&writer->base);
}

static void on_next_turn(pro_op *op, pro_result result, void *arg) {
    (void)op;
    (void)result; /* if the loop is closing, the send will say so */
    pro_writer *writer = arg;
    writer->due = writer->depth > 0;
    advance(writer);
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

/* Finishes waiting requests in order, up to the first that must wait for a send. */
static void finish_waiters(pro_writer *writer) {
    for (pro_op *op; !writer->direct && (op = first_waiter(&writer->base));) {
        const pro_arg *args = pro_op_request(op)->args;
        size_t size = (size_t)args[ARG_SIZE].size;
        if (writer->failure.error)
            pro__wait_finish(op, writer->failure);
        else if (args[ARG_FLUSHES].number ? !writer->depth
                                          : append(writer, args[ARG_DATA].constant, size))
            pro__wait_finish(op, (pro_result){.bytes = size});
        else
            return;
    }
}

/* Sends the buffer or, if that is empty, the data of a request that is too large for it. */
static void start_send(pro_writer *writer, pro_op *blocked) {
    const pro_arg *args = writer->depth ? NULL : pro_op_request(blocked)->args;
    const void *data = args ? args[ARG_DATA].constant : writer->buffer;
    size_t size = args ? (size_t)args[ARG_SIZE].size : writer->depth;
    writer->due = false;
    submit(writer, &writer->send, pro_write(writer->handle, data, size), on_sent);
    writer->direct = args && !writer->failure.error ? blocked : NULL;
}

static void advance(pro_writer *writer) {
    finish_waiters(writer);
    pro_op *blocked = first_waiter(&writer->base);
    if (writer->failure.error || writer->direct)
        return;
    if (writer->depth && !blocked && !writer->due) {
        if (!pro_in_flight(&writer->next_turn))
            submit(writer, &writer->next_turn, pro_sleep(0), on_next_turn);
    } else if (!pro_in_flight(&writer->send) && (writer->depth || blocked)) {
        start_send(writer, blocked);
    }
    if (writer->failure.error)
        finish_waiters(writer);
}

static void write_start(pro_op *op) {
    pro_writer *writer = pro__wait_enqueue(op);
    if (writer)
        advance(writer);
}

static void write_cancel(pro_op *op) {
    pro_writer *writer = pro_op_request(op)->args[0].pointer;
    if (op == writer->direct) {
        pro_cancel_with(&writer->send, pro_op_cancelled(op));
        return;
    }
    pro__wait_cancel(op);
    advance(writer);
}

static const pro_class write_class = WAIT_CLASS("buffered_write", 0, write_start, write_cancel);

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
    if (first_waiter(&writer->base) || !append(writer, data, size))
        return PRO_EFULL;
    advance(writer);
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
    pro_writer *made = pro__waitable_create(pro_handle_loop(handle), sizeof *made, capacity, 1);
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
    LIST_FOR_EACH (link, &writer->base.waiters) {
        pro_op *op = CONTAINER_OF(link, wait_entry, link)->op;
        if (op == writer->direct) /* the kernel may still be reading its data */
            pro_cancel_with(op, PRO_ECLOSED);
        else
            pro__wait_finish(op, (pro_result){.error = PRO_ECLOSED});
    }
    pro__waitable_release(&writer->base);
}
