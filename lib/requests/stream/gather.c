#include "requests/stream/gather.h"
#include "requests/stream/stream.h"

enum {
    PIECES_MAX = 64,
    /* Beyond this a socket is unlikely to have room, and a call costs little beside the copy. */
    BYTES_WANTED = 256 << 10
};

typedef struct gathering {
    os_message message;
    os_call own; /* the leader's */
    size_t size;
    size_t count;
    struct {
        op *op;
        size_t size;
    } writes[PIECES_MAX];
    pro_iovec pieces[PIECES_MAX];
} gathering;

static bool is_plain_write(const op *self) {
    return self->request.kind->cancel == pro__cancel_write && op_class(self)->unwritten;
}

static bool can_ride(const op *self) {
    return op_may_start(self) && is_plain_write(self);
}

/* Takes all that is left of a write, or nothing. */
static bool add(gathering *batch, op *write) {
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

void pro__gather(op *leader) {
    if (!is_plain_write(leader) || !can_ride(op_behind(leader)) ||
        !ignores_boundaries(leader->call.os.descriptor))
        return;
    gathering *batch = pro_loop_allocate(leader->loop, sizeof *batch);
    if (!batch)
        return;
    batch->message = (os_message){.pieces = batch->pieces};
    batch->size = batch->count = 0;
    for (op *next = leader; add(batch, next);) {
        next = op_behind(next);
        if (!can_ride(next) || batch->size >= BYTES_WANTED)
            break;
    }
    if (batch->count < 2) {
        pro_loop_free(leader->loop, batch, sizeof *batch);
        return;
    }
    os_call *call = &leader->call.os;
    batch->own = *call;
    call->code = CALL_WRITE_MESSAGE;
    call->data = &batch->message;
    call->size = batch->size;
    leader->gathers = true;
}

void pro__gather_late(backend_call *call) {
    op *leader = CONTAINER_OF(call, op, call);
    if (!leader->gathers)
        pro__gather(leader);
}

static size_t take_share(size_t *written, size_t size) {
    size_t share = *written < size ? *written : size;
    *written -= share;
    return share;
}

static void let_off(op *rider, size_t share) {
    if (share && !op_class(rider)->step(rider, (int64_t)share))
        return;
    if (rider->cancel_reason)
        pro__op_end(rider, PRO_ECANCELED);
    else
        rider->phase = OP_QUEUED;
}

/* An error is the leader's alone: each of the others meets it in its turn, if it lasts. */
bool pro__gather_step(op *leader, int64_t outcome, bool interrupted) {
    gathering *batch = CONTAINER_OF(leader->call.os.data, gathering, message);
    leader->call.os = batch->own;
    leader->gathers = false;

    size_t written = outcome > 0 ? (size_t)outcome : 0;
    bool stopped_for_a_rider = outcome == -ECANCELED && !leader->cancel_reason;
    if (written)
        outcome = (int64_t)take_share(&written, batch->writes[0].size);
    bool again = interrupted || stopped_for_a_rider || op_class(leader)->step(leader, outcome);
    for (size_t i = 1; i < batch->count; i++)
        let_off(batch->writes[i].op, take_share(&written, batch->writes[i].size));
    pro_loop_free(leader->loop, batch, sizeof *batch);
    return again;
}

/* Only the outcome of the leader's call can tell how much of a rider has gone. */
void pro__gather_cancel(pro_op *cancelled) {
    op *leader =
        CONTAINER_OF(op_of(cancelled)->request.handle->queues[QUEUE_WRITES].first, op, link);
    if (leader->gathers)
        pro__call_stop(leader);
    else
        pro__call_cancel(cancelled);
}
