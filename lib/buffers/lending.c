/* A receive gets its buffer at the moment that it reads, so that is where all limits apply.
 *
 * Buffers cannot be taken back from their holders, so stalled peers must be stopped before they
 * have the whole pool. As it fills, reads get smaller. Handles whose data waits in a send stop
 * receiving first, then all that hold a buffer. The last quarter is for handles that hold none. */
#include "buffers/lending.h"
#include "core/call.h"

#define TRIM_PERIOD (3 * PRO_SECOND)

enum {
    /* So much may stay idle for good, which spares a lightly loaded loop the timer. */
    IDLE_BYTES_KEPT = 1 << 20,
    RESUMED_PER_TURN = 32
};

/* Returning memory */

OUT_OF_LINE static void schedule_trim(pro_loop *loop) {
    if (wheel_is_armed(&loop->buffers->trim) || loop->state != PRO_LOOP_OPEN)
        return;
    pro__wheel_arm(&loop->timers, &loop->buffers->trim, backend_now() + TRIM_PERIOD);
    loop_wake_host(loop);
}

static void trim(wheel_timer *timer) {
    pro_loop *loop = CONTAINER_OF(timer, loop_buffers, trim)->loop;
    pro__buffer_pool_trim(&loop->buffers->pool);
    loop->buffers->pool.out_of_memory = false; /* so that waiting receives try again */
    if (loop->buffers->pool.idle_bytes > IDLE_BYTES_KEPT)
        schedule_trim(loop);
}

static inline void give_back(pro_loop *loop, pool_buffer *buffer) {
    buffer_pool_give(&loop->buffers->pool, buffer);
    if (loop->buffers->pool.idle_bytes > IDLE_BYTES_KEPT)
        schedule_trim(loop);
    if (loop->receives_waiting)
        loop_wake_host(loop);
}

void pro__buffers_init(pro_loop *loop, const pro_loop_options *given) {
    const pro_loop_options *options = &loop->options;
    bool counts_buffers = given->buffer_size || given->buffers_per_handle;
    size_t share =
        options->buffers_per_handle * (counts_buffers ? 1 : options->buffer_size / SHARE_UNIT);
    *loop->buffers = (loop_buffers){.share = share < UINT16_MAX ? share : UINT16_MAX,
                                    .counts_buffers = counts_buffers,
                                    .trim.fire = trim,
                                    .loop = loop};
    pro__buffer_pool_init(&loop->buffers->pool, options, &loop->memory.allocator,
                          given->buffer_size);
}

/* Who may have a buffer */

/* What does not fit the read of a datagram or a record is lost, and a device may refuse it. */
static size_t charge_for_read(const op *self) {
    const buffer_pool *pool = &self->loop->buffers->pool;
    const os_descriptor *source = self->call.os.descriptor;
    if (pool->lent_bytes < pool->pressure_begins)
        return pool->buffer_size;
    bool is_stream = source->type == PRO_HANDLE_STREAM_SOCKET && !(source->traits & TRAIT_RECORDS);
    return is_stream ? pro__buffer_pool_read_limit(pool) : pool->buffer_size;
}

static buffer_wait reason_to_wait(const op *self, size_t charge) {
    const pro_handle *handle = self->request.handle;
    const loop_buffers *buffers = self->loop->buffers;
    const buffer_pool *pool = &self->loop->buffers->pool;
    if (handle->share_used >= buffers->share)
        return WAIT_FOR_SHARE;
    if (handle->share_used && !buffers->counts_buffers) {
        if (handle->buffers_in_send && pool->lent_bytes >= pool->pressure_begins)
            return WAIT_WHILE_SENDING;
        if (pool->lent_bytes >= pool->limit - pool->limit / 4)
            return WAIT_WHILE_HOLDING;
    }
    return buffer_pool_can_lend(pool, charge) ? WAIT_NONE : WAIT_FOR_POOL;
}

static inline int attach(op *self, size_t charge) {
    buffer_pool *pool = &self->loop->buffers->pool;
    pool_buffer *buffer = buffer_pool_take(pool, charge);
    if (!buffer)
        return -ENOBUFS;
    self->buffer = &buffer->lent;
    self->call.os.data = buffer->bytes;
    self->call.os.size = buffer_pool_room_within(pool, buffer, charge);
    return 0;
}

OUT_OF_LINE static int attach_within_limits(op *self) {
    if (self->paused)
        return -ECANCELED;
    const buffer_pool *pool = &self->loop->buffers->pool;
    size_t charge = charge_for_read(self);
    bool needs_plenty = self->call.os.flags & CALL_POOLED_IF_PLENTY;
    if (reason_to_wait(self, charge) ||
        (needs_plenty && pool->lent_bytes + charge > pool->limit / 2))
        return -ENOBUFS;
    return attach(self, charge);
}

int pro__buffer_attach(backend_call *call) {
    op *self = CONTAINER_OF(call, op, call);
    const buffer_pool *pool = &self->loop->buffers->pool;
    if (UNLIKELY(self->paused || self->request.handle->share_used ||
                 pool->lent_bytes >= pool->pressure_begins ||
                 call->os.flags & CALL_POOLED_IF_PLENTY))
        return attach_within_limits(self);
    return attach(self, pool->buffer_size);
}

void pro__buffer_detach(backend_call *call) {
    op *self = CONTAINER_OF(call, op, call);
    if (self->buffer)
        give_back(self->loop, buffer_of(self->buffer));
    self->buffer = NULL;
}

/* Waiting receives */

static bool has_list(buffer_wait reason) {
    return reason && reason < WAIT_FOR_SHARE;
}

void pro__receive_wait(op *self) {
    buffer_wait reason = reason_to_wait(self, charge_for_read(self));
    self->buffer_wait = reason ? reason : WAIT_FOR_POOL;
    if (has_list(self->buffer_wait)) {
        list_append(&self->loop->buffers->waiting[self->buffer_wait - 1], &self->call.link);
        self->loop->receives_waiting++;
    }
    if (self->loop->buffers->pool.out_of_memory)
        schedule_trim(self->loop);
}

void pro__receive_stop_waiting(op *self) {
    if (has_list(self->buffer_wait)) {
        list_remove(&self->loop->buffers->waiting[self->buffer_wait - 1], &self->call.link);
        self->loop->receives_waiting--;
    }
    self->buffer_wait = WAIT_NONE;
}

static void resume(op *self) {
    pro__receive_stop_waiting(self);
    self->call.os.flags |= CALL_TRY_FIRST;
    pro__call_issue(self);
}

/* One whose reason has changed is resumed too, and then joins the list for its new reason. */
static op *next_to_resume(const pro_loop *loop) {
    for (size_t i = 0; i < WAIT_LISTS; i++) {
        list_link *first = loop->buffers->waiting[i].first;
        op *waiting = first ? CONTAINER_OF(first, op, call.link) : NULL;
        if (waiting && reason_to_wait(waiting, charge_for_read(waiting)) != waiting->buffer_wait)
            return waiting;
    }
    return NULL;
}

bool pro__receives_can_resume(const pro_loop *loop) {
    return next_to_resume(loop);
}

/* A backend may give a resumed receive its buffer only later. Resuming more than the pool has room
 * for would send the rest to the end of the list. */
void pro__receives_resume(pro_loop *loop) {
    const buffer_pool *pool = &loop->buffers->pool;
    size_t room = (pool->limit - pool->lent_bytes) / pool->buffer_size;
    size_t count = pool->lent_bytes > pool->limit || !room ? 1 : room;
    op *next;
    for (size_t i = 0; i < count && i < RESUMED_PER_TURN && (next = next_to_resume(loop)); i++)
        resume(next);
}

/* A receive that waits because of its own handle's buffers gets another try when one returns. */
OUT_OF_LINE static void resume_own_receive(pro_handle *handle) {
    op *waiting = CONTAINER_OF(handle->queues[QUEUE_READS].first, op, link);
    if (waiting->buffer_wait > WAIT_FOR_POOL && !loop_has_forked(handle->loop))
        resume(waiting);
}

/* The program's side */

pro_buffer *pro_buffer_take(pro_loop *loop) {
    pool_buffer *buffer =
        loop ? buffer_pool_take(&loop->buffers->pool, loop->buffers->pool.buffer_size) : NULL;
    if (!buffer)
        return NULL;
    buffer_pool_recharge(&loop->buffers->pool, buffer,
                         buffer->capacity); /* the program may touch any of it */
    buffer->loop = loop;
    buffer->receiver = NULL;
    pro_loop_retain(loop);
    return &buffer->lent;
}

void pro_buffer_release(pro_buffer *lent) {
    if (!lent)
        return;
    pool_buffer *buffer = buffer_of(lent);
    pro_loop *loop = buffer->loop;
    pro_handle *receiver = buffer->receiver;
    bool was_sent = buffer->in_send;
    buffer->in_send = false;
    if (!receiver) {
        give_back(loop, buffer);
        pro_loop_release(loop);
        return;
    }
    if (was_sent)
        receiver->buffers_in_send--;
    else /* the program may have added to it */
        buffer_pool_recharge(&loop->buffers->pool, buffer,
                             (size_t)(lent->data - buffer->bytes) + lent->size);
    receiver->share_used -= buffer->share_cost;
    give_back(loop, buffer);
    if (receiver->queues[QUEUE_READS].first)
        resume_own_receive(receiver);
    handle_unref(receiver);
}
