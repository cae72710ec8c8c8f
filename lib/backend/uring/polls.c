/* The multishot polls of busy sockets.
 *
 * A poll's completions can still be in the ring after its socket has gone, so they name a row of
 * this table and not the backend_io. A row is reused only after the last of them. */
#include "backend/uring/uring.h"
#include "base/memory.h"

#include <poll.h>

enum {
    FIRST_CAPACITY = 16
};

static uint64_t user_data_of(uint32_t number) {
    return (uint64_t)number << URING_TAG_BITS | URING_TAG_POLL;
}

static void free_row(uring_polls *polls, uint32_t number) {
    polls->rows[number - 1] = (uintptr_t)polls->first_free << ROW_STATE_BITS | ROW_FREE;
    polls->first_free = number;
}

/* By half, since the table counts towards the cost of an idle connection. */
static bool grow(uring *self) {
    uring_polls *polls = &self->polls;
    uint32_t capacity = polls->capacity ? polls->capacity + polls->capacity / 2 : FIRST_CAPACITY;
    uintptr_t *rows = pro__allocator_grow(self->backend.config.allocator, polls->rows,
                                          polls->capacity * sizeof *rows, capacity * sizeof *rows);
    if (!rows)
        return false;
    polls->rows = rows;
    for (uint32_t number = capacity; number > polls->capacity; number--)
        free_row(polls, number);
    polls->capacity = capacity;
    return true;
}

bool pro__uring_add_poll(uring *self, backend_io *io) {
    uring_polls *polls = &self->polls;
    if (!polls->first_free && !grow(self))
        return false;
    uint32_t number = polls->first_free;
    polls->first_free = (uint32_t)(polls->rows[number - 1] >> ROW_STATE_BITS);
    polls->rows[number - 1] = (uintptr_t)io;
    io->ring.poll_number = number;
    io->ring.drained = true; /* a new poll reports what is there already */
    struct io_uring_sqe *entry = uring_take_entry(self);
    io_uring_prep_poll_multishot(entry, (int)io->descriptor.fd, POLLIN | POLLRDHUP);
    entry->user_data = user_data_of(number);
    return true;
}

/* The kernel ends a poll when the completion queue is full, or on an error. Single polls come next,
 * which report an error that lasts. */
void pro__uring_poll_ended(uring *self, uint64_t user_data) {
    backend_io *io = uring_polled_io(self, user_data);
    if (io) {
        io->ring.poll_number = 0;
        io->ring.waits = 0;
    }
    free_row(&self->polls, (uint32_t)(user_data >> URING_TAG_BITS));
}

static int prepare_cancel(uring *self, uint32_t number) {
    int error = uring_make_room(self);
    self->polls.rows[number - 1] = error ? ROW_CANCEL_WANTED : ROW_CANCELLED;
    self->polls.cancels_wanted |= error != 0;
    if (!error) {
        struct io_uring_sqe *entry = uring_take_entry(self);
        io_uring_prep_cancel64(entry, user_data_of(number), 0);
        entry->user_data = URING_IGNORED;
    }
    return error;
}

/* A poll keeps its socket open, so it has to end now. The kernel ends it only after the work that
 * is ahead of it, whose completions stay in the ring for the next wait. */
void pro__uring_remove_poll(uring *self, backend_io *io) {
    if (!io->ring.poll_number)
        return;
    int error = prepare_cancel(self, io->ring.poll_number);
    io->ring.poll_number = 0;
    while (!error) {
        error = pro__uring_submit_and_wait(self, 0);
        bool has_room = io_uring_cq_ready(&self->ring) < self->backend.completion_entries / 2;
        if (!io_uring_sq_ready(&self->ring) && !(uring_holds_completions(self) && has_room))
            break;
    }
    self->lost_a_completion |= error == -EBADR;
}

int pro__uring_cancel_polls(uring *self) {
    self->polls.cancels_wanted = false;
    int error = 0;
    for (uint32_t number = 1; !error && number <= self->polls.capacity; number++)
        if (self->polls.rows[number - 1] == ROW_CANCEL_WANTED)
            error = prepare_cancel(self, number);
    return error;
}

void pro__uring_polls_close(uring *self) {
    allocator_give(self->backend.config.allocator, self->polls.rows,
                   self->polls.capacity * sizeof *self->polls.rows);
}
