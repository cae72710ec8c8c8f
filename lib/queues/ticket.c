/* A file call's way through its queue. The op has started by then, so the order within its handle
 * is settled, and to its class the wait is part of the call. */
#include "queues/queues.h"

#include <proactor/file.h>

typedef enum ticket_stage {
    WAITS_FOR_PLACE,
    WAITS_FOR_DEVICE,
    IN_FLIGHT,
    PIECE_DONE /* and its outcome is on its way through the loop's ready queue */
} ticket_stage;

typedef struct ticket {
    call_tracker tracker;
    op *op;
    ticket_stage stage;
    pro_time waits_since;
    list_link link;
    pro_task report; /* of `outcome`, in PIECE_DONE */
    int64_t outcome;
    transfer transfer; /* its `flow` is NULL if the call moves no data */
} ticket;

static ticket *ticket_of(const op *self) {
    return CONTAINER_OF(self->tracker, ticket, tracker);
}

/* A write that appends or syncs means more as one call than as several. So may any other flag. */
static bool is_divisible(const os_call *call) {
    const os_descriptor *file = call->descriptor;
    if (call->flags & ~(CALL_WAIT_FIRST | CALL_BLOCKS_OTHERS) ||
        call->value & ~(unsigned)PRO_WRITE_UNCACHED)
        return false;
    return call->code == CALL_READ ||
           (call->code == CALL_WRITE && !file->appends && !file->syncs_writes);
}

/* False if the call moves no data by itself. */
static bool measure(const os_call *call, size_t *size) {
    unsigned code = call->code == CALL_WRITE_AND_SYNC ? call->events : call->code;
    uint64_t bytes = code == CALL_READ || code == CALL_WRITE ? call->size : 0;
    if (code == CALL_READ_MESSAGE || code == CALL_WRITE_MESSAGE) {
        const os_message *message = call->data;
        for (size_t i = 0; i < message->count; i++)
            bytes += message->pieces[i].size;
    }
    *size = bytes < CALL_SIZE_MAX ? (size_t)bytes : CALL_SIZE_MAX;
    return code <= CALL_WRITE_MESSAGE;
}

static int64_t take_outcome(op *self, int64_t outcome) {
    if (outcome == CALL_OFFLOAD)
        return outcome;
    ticket *ended = ticket_of(self);
    loop_queues *queues = self->loop->queues;
    io_queue *queue = ended->transfer.queue;
    if (ended->stage == WAITS_FOR_PLACE)
        list_remove(&queue->tickets, &ended->link);
    else
        queue->places_taken--;
    if (ended->stage >= IN_FLIGHT)
        queue->stats.in_flight--;
    else
        pro__queue_end_wait(queues, queue, ended->waits_since, false);
    if (ended->stage >= IN_FLIGHT && ended->transfer.flow)
        pro__transfer_end(queues, &ended->transfer, outcome);
    else if (list_is_linked(&ended->transfer.link))
        pro__transfer_withdraw(queues, &ended->transfer);
    pro__scheduler_wake(queues);
    call_untrack(self);
    memory_give_small(&self->loop->memory, ended, sizeof *ended);
    return outcome;
}

static bool withdraw(op *self) {
    ticket_stage stage = ticket_of(self)->stage;
    return stage < IN_FLIGHT || (stage == IN_FLIGHT && pro__call_cancel_in_backend(self));
}

static void report_piece(pro_task *task) {
    ticket *self = CONTAINER_OF(task, ticket, report);
    pro__call_resume(self->op, self->outcome);
}

/* The page cache can answer each piece at once. Going straight on to the next would keep the loop
 * for the whole of a large read. */
static int64_t start_piece(ticket *self) {
    self->op->call.os.size = self->transfer.size;
    self->outcome = pro__call_start_on_file(self->op);
    if (self->outcome <= 0)
        return self->outcome;
    self->stage = PIECE_DONE;
    self->report.run = report_piece;
    pro_defer(self->op->loop, &self->report);
    return CALL_PENDING;
}

static int64_t start_call(ticket *self) {
    io_queue *queue = self->transfer.queue;
    os_call *call = &self->op->call.os;
    self->stage = IN_FLIGHT;
    queue->stats.in_flight++;
    queue->stats.started++;
    if (self->transfer.divisible && self->transfer.size < call->size)
        return start_piece(self);
    return pro__call_is_paced(queue, call) ? pro__paced_start(self->op, queue)
                                           : pro__call_start_on_file(self->op);
}

/* A deadline can pass well before its timer gets to fire. */
static void start_after_wait(transfer *granted) {
    ticket *self = CONTAINER_OF(granted, ticket, transfer);
    op *waiter = self->op;
    if (waiter->request.deadline <= backend_now() && !waiter->cancel_reason) {
        if (granted->flow)
            pro__transfer_end(waiter->loop->queues, granted, 0);
        waiter->cancel_reason = PRO_ETIMEDOUT;
        pro__call_resume(waiter, -ECANCELED);
        return;
    }
    pro__queue_end_wait(waiter->loop->queues, granted->queue, self->waits_since, true);
    call_set_held_back(waiter, false);
    pro__call_resume(waiter, start_call(self));
}

/* True if the call may start now. */
static bool take_place(ticket *self) {
    const os_call *call = &self->op->call.os;
    self->transfer.queue->places_taken++;
    self->stage = WAITS_FOR_DEVICE;
    if (!measure(call, &self->transfer.size))
        return true;
    self->transfer.divisible = is_divisible(call);
    return pro__transfer_ask(self->op->loop->queues, &self->transfer, call->descriptor->device);
}

static bool has_free_place(const io_queue *queue) {
    return !queue->in_flight_limit || queue->places_taken < queue->in_flight_limit;
}

void pro__tickets_admit(io_queue *queue) {
    while (queue->tickets.first && has_free_place(queue)) {
        ticket *next = CONTAINER_OF(list_pop(&queue->tickets), ticket, link);
        if (take_place(next))
            start_after_wait(&next->transfer);
    }
}

int64_t pro__queue_call(op *self) {
    static const tracker_methods methods = {
        .state = "in I/O queue", .withdraw = withdraw, .take_outcome = take_outcome};
    if (self->shielded) /* a close or an unlock, which others may be waiting for */
        return pro__call_start_on_file(self);
    loop_queues *queues = self->loop->queues;
    io_queue *queue = queues->queues[self->request.reserved ? self->request.reserved - 1 : 0];
    ticket *taken = memory_take_small(&self->loop->memory, sizeof *taken);
    if (!taken)
        return CALL_NO_MEMORY;
    *taken =
        (ticket){.op = self, .transfer = {.queue = queue, .start = start_after_wait, .passes = 1}};
    call_track(self, &taken->tracker, &methods);
    /* One call serves all of a handle's syncs, so other queues may be waiting for this one. */
    if (self->call.os.code != CALL_SYNC && (queue->tickets.first || !has_free_place(queue)))
        list_append(&queue->tickets, &taken->link);
    else if (take_place(taken))
        return start_call(taken);
    taken->waits_since = pro__queue_begin_wait(queues, queue);
    call_set_held_back(self, true);
    return CALL_PENDING;
}
