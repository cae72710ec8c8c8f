#include "requests/stream/gather.h"
#include "core/call.h"

enum {
    PIECES_MAX = 64,
    /* Beyond this a socket is unlikely to have room, and a call costs little beside the copy. */
    BYTES_WANTED = 256 << 10
};

typedef struct write_batch {
    os_message message;
    os_call own; /* the first write's */
    size_t size;
    size_t count;
    struct {
        op *op;
        size_t size;
    } writes[PIECES_MAX];
    pro_iovec pieces[PIECES_MAX];
} write_batch;

static bool is_plain_write(const op *self) {
    return self->request.kind->flags & CLASS_CAN_GATHER;
}

static bool can_join(const op *self) {
    return op_may_start(self) && is_plain_write(self);
}

/* Takes all that is left of a write, or nothing. */
static bool add(write_batch *batch, op *write) {
    pro_iovec *pieces = batch->pieces + batch->message.count;
    size_t count = op_class(write)->unwritten(write, pieces, PIECES_MAX - batch->message.count);
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += pieces[i].size;
    if (!size || size > CALL_SIZE_MAX)
        return false;
    batch->writes[batch->count].op = write;
    batch->writes[batch->count++].size = size;
    batch->message.count += count;
    batch->size += size;
    write->phase = OP_STARTED;
    return true;
}

/* Not so a pipe: a small write to it is atomic, and a gathered one might not be. */
static bool ignores_boundaries(const os_descriptor *descriptor) {
    return descriptor->type == PRO_HANDLE_STREAM_SOCKET && !(descriptor->traits & TRAIT_RECORDS);
}

void pro__gather(op *first) {
    if (!is_plain_write(first) || !can_join(op_behind(first)) ||
        !ignores_boundaries(first->call.os.descriptor))
        return;
    write_batch *batch = pro_loop_allocate(first->loop, sizeof *batch);
    if (!batch)
        return;
    batch->message = (os_message){.pieces = batch->pieces};
    batch->size = batch->count = 0;
    for (op *next = first; add(batch, next);) {
        next = op_behind(next);
        if (!can_join(next) || batch->size >= BYTES_WANTED)
            break;
    }
    if (batch->count < 2) {
        pro_loop_free(first->loop, batch, sizeof *batch);
        return;
    }
    os_call *call = &first->call.os;
    batch->own = *call;
    call->code = CALL_WRITE_MESSAGE;
    call->data = &batch->message;
    call->size = batch->size;
    first->gathers = true;
}

void pro__gather_pending(backend_call *call) {
    op *first = CONTAINER_OF(call, op, call);
    if (!first->gathers)
        pro__gather(first);
}

static size_t take_share(size_t *written, size_t size) {
    size_t share = *written < size ? *written : size;
    *written -= share;
    return share;
}

static void give_share(op *member, size_t share) {
    if (share && !op_class(member)->step(member, (int64_t)share))
        return;
    if (member->cancel_reason)
        pro__op_end(member, PRO_ECANCELED);
    else
        member->phase = OP_QUEUED;
}

/* An error is the first write's alone: each of the others meets it in its turn, if it lasts. */
bool pro__gather_step(op *first, int64_t outcome, bool interrupted) {
    write_batch *batch = CONTAINER_OF(first->call.os.data, write_batch, message);
    first->call.os = batch->own;
    first->gathers = false;

    size_t written = outcome > 0 ? (size_t)outcome : 0;
    bool stopped_for_a_member = outcome == -ECANCELED && !first->cancel_reason;
    if (written)
        outcome = (int64_t)take_share(&written, batch->writes[0].size);
    bool again = interrupted || stopped_for_a_member || op_class(first)->step(first, outcome);
    for (size_t i = 1; i < batch->count; i++)
        give_share(batch->writes[i].op, take_share(&written, batch->writes[i].size));
    pro_loop_free(first->loop, batch, sizeof *batch);
    return again;
}

/* Only the outcome of the first write's call can tell how much of a member has gone. */
void pro__gather_cancel(pro_op *cancelled) {
    op *first =
        CONTAINER_OF(op_of(cancelled)->request.handle->queues[QUEUE_WRITES].first, op, link);
    if (first->gathers)
        pro__call_stop(first);
    else
        pro__call_cancel(cancelled);
}
