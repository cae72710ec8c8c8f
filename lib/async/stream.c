/* A repeating op that feeds a ring of results, and is paused while that is full. */
#include <proactor/stream.h>

#include "waitable.h"

#define DEFAULT_CAPACITY 16

struct pro_stream {
    waitable base;
    pro_op source;    /* has a reference while in flight */
    pro_op *finisher; /* the pro_stream_finish that waits for the source to end */
    pro_result end;   /* has an error once the source has ended */
    size_t capacity;
    size_t head;
    size_t depth;
    pro_result queue[];
};

static pro_result dequeue(pro_stream *stream) {
    pro_result result = stream->queue[stream->head];
    stream->head = (stream->head + 1) % stream->capacity;
    stream->depth--;
    return result;
}

static void on_source_ended(pro_stream *stream, pro_result result) {
    pro_result_release(&result);
    stream->end =
        (pro_result){.error = result.error ? result.error : PRO_EOF, .native = result.native};
    pro__wait_finish_all(&stream->base, stream->end);
    if (stream->finisher)
        finish_with(stream->finisher, 0);
    pro__waitable_release(&stream->base);
}

static void on_source_result(pro_op *op, pro_result result, void *arg) {
    pro_stream *stream = arg;
    if (!result.more) {
        on_source_ended(stream, result);
        return;
    }
    result.more = false;
    pro_op *waiting = first_waiter(&stream->base);
    if (waiting) {
        pro__wait_finish(waiting, result);
    } else if (stream->base.closed) {
        pro_result_release(&result);
    } else {
        stream->queue[(stream->head + stream->depth) % stream->capacity] = result;
        if (++stream->depth == stream->capacity)
            pro_pause(op);
    }
}

int pro_stream_create(pro_loop *loop, pro_request source, size_t capacity, pro_stream **stream) {
    capacity = capacity ? capacity : DEFAULT_CAPACITY;
    bool valid = loop && stream && pro_request_repeats(source);
    pro_stream *made =
        valid ? pro__waitable_create(loop, sizeof *made, capacity, sizeof(pro_result)) : NULL;
    if (stream)
        *stream = made;
    if (!made) {
        pro_request_discard(source);
        return valid ? PRO_ENOMEM : PRO_EINVAL;
    }
    made->capacity = capacity;
    made->base.references++;
    int error = pro_submit(loop, &made->source, pro_background(source), on_source_result, made);
    if (error)
        on_source_ended(made, (pro_result){.error = error});
    return 0;
}

static void next_start(pro_op *op) {
    pro_stream *stream = pro__wait_enqueue(op);
    if (!stream)
        return;
    if (stream->depth) {
        bool was_full = stream->depth == stream->capacity;
        pro__wait_finish(op, dequeue(stream));
        if (was_full)
            pro_resume(&stream->source);
    } else if (stream->end.error) {
        pro__wait_finish(op, stream->end);
    }
}

pro_request pro_next(pro_stream *stream) {
    static const pro_class kind = WAIT_CLASS("next", 0, next_start, pro__wait_cancel);
    return (pro_request){.kind = &kind, .args = {{.pointer = stream}}};
}

size_t pro_stream_depth(const pro_stream *stream) {
    return stream->depth;
}

void pro_stream_cancel(pro_stream *stream) {
    if (stream)
        pro_cancel(&stream->source);
}

void pro_stream_destroy(pro_stream *stream) {
    if (!stream)
        return;
    stream->base.closed = true;
    pro__wait_finish_all(&stream->base, (pro_result){.error = PRO_ECLOSED});
    pro_stream_cancel(stream);
    while (stream->depth) {
        pro_result result = dequeue(stream);
        pro_result_release(&result);
    }
    pro__waitable_release(&stream->base);
}

/* It has no state, so lack of memory cannot make it complete before the source has ended. */
static void finish_start(pro_op *op) {
    pro_stream *stream = pro_op_request(op)->args[0].pointer;
    if (stream && stream->base.loop != pro_op_loop(op)) {
        finish_with(op, PRO_EINVAL);
        return;
    }
    if (stream && !stream->end.error)
        stream->finisher = op;
    else
        finish_with(op, 0);
    pro_stream_destroy(stream);
}

static void finish_discard(const pro_request *request) {
    pro_stream_destroy(request->args[0].pointer);
}

static const pro_class finish_class = {.name = "stream_finish",
                                       .flags = PRO_CLASS_SHIELDED,
                                       .start = finish_start,
                                       .discard = finish_discard};

pro_request pro_stream_finish(pro_stream *stream) {
    return (pro_request){.kind = &finish_class, .args = {{.pointer = stream}}};
}
