/* When a transfer may start.
 *
 * A disk serves what it has been given roughly in order. So a small read waits for as many bytes as
 * are in flight before it, and queues get throughput in proportion to their bytes in flight. While
 * several queues use a device, each is therefore held to its share of a window of bytes. It keeps
 * to that even while the others pause, since a transfer cannot be taken back from the disk. */
#include "queues/queues.h"

#include <string.h>

/* A queue counts as a user of a device for this long after its last transfer, so that one which
 * reads only now and then does not find the disk full each time. */
#define ACTIVE_TIME PRO_SECOND
/* A queue may make up for this much unused time, so that a late timer does not lower its rate. */
#define BURST_TIME (10 * PRO_MILLISECOND)

enum {
    LEAST_COST = 16 << 10, /* a disk spends time on each transfer, however small */
    PIECE_UNIT = 64 << 10, /* a multiple of any alignment for direct I/O */
    PIECES_PER_SECOND = 50 /* under a rate */
};

#define NO_LIMIT UINT64_MAX
#define NO_ROOM SIZE_MAX

static bool is_active(const flow *self, pro_time now) {
    return self->cost_in_flight || self->transfers.first || now < self->active_until;
}

/* The shares of the queues that use the device, but for `except`. */
static uint64_t active_shares(const loop_queues *self, const device *used, const io_queue *except,
                              pro_time now) {
    uint64_t shares = 0;
    for (size_t i = 0; i < self->count; i++)
        if (self->queues[i] != except && is_active(&used->flows[i], now))
            shares += self->queues[i]->shares;
    return shares;
}

static uint64_t window_of(const loop_queues *self, const device *used, const io_queue *queue,
                          pro_time now) {
    uint64_t others = active_shares(self, used, queue, now);
    uint64_t whole = self->loop->options.disk_window;
    return others ? whole * queue->shares / (queue->shares + others) : NO_LIMIT;
}

static uint64_t cost_of(const transfer *self, size_t size) {
    return (uint64_t)(size > LEAST_COST ? size : LEAST_COST) * self->passes;
}

static size_t piece_of(const transfer *self, uint64_t window) {
    uint64_t by_rate = self->queue->bytes_per_second / PIECES_PER_SECOND;
    uint64_t most = self->queue->bytes_per_second && by_rate < window ? by_rate : window;
    most = most / self->passes / PIECE_UNIT * PIECE_UNIT;
    most = most ? most : PIECE_UNIT;
    return self->divisible && most < self->size ? (size_t)most : self->size;
}

/* No transfer has more than 2^31 bytes, so this cannot overflow. */
static pro_time time_for(const io_queue *queue, uint64_t bytes) {
    return (pro_time)(bytes * (uint64_t)PRO_SECOND / queue->bytes_per_second);
}

static void wake_at(loop_queues *self, pro_time instant) {
    if (!wheel_is_armed(&self->rate_timer) || instant < self->rate_timer.due)
        pro__wheel_arm(&self->loop->timers, &self->rate_timer, instant);
    loop_wake_host(self->loop);
}

/* The bytes of the transfer that fit the queue's part of the window, or NO_ROOM. A queue can always
 * have one transfer in flight. */
static size_t room_for(const loop_queues *self, const device *used, const transfer *next,
                       pro_time now) {
    uint64_t window = window_of(self, used, next->queue, now);
    size_t size = piece_of(next, window);
    uint64_t in_flight = next->flow->cost_in_flight;
    return in_flight && in_flight + cost_of(next, size) > window ? NO_ROOM : size;
}

static bool rate_allows(loop_queues *self, const io_queue *queue, pro_time now) {
    if (now < queue->next_start)
        wake_at(self, queue->next_start);
    return now >= queue->next_start;
}

static void charge(transfer *next, size_t size, pro_time now) {
    io_queue *queue = next->queue;
    next->size = size;
    next->flow->cost_in_flight += cost_of(next, size);
    if (queue->bytes_per_second) {
        pro_time from = queue->next_start > now - BURST_TIME ? queue->next_start : now - BURST_TIME;
        queue->next_start = from + time_for(queue, (uint64_t)size * next->passes);
    }
}

static void forget_idle_devices(loop_queues *self) {
    pro_time now = backend_now();
    LIST_FOR_EACH (link, &self->devices) {
        device *each = CONTAINER_OF(link, device, link);
        if (each != &self->unknown && !active_shares(self, each, NULL, now)) {
            list_remove(&self->devices, link);
            pro_loop_free(self->loop, each, sizeof *each);
        }
    }
}

static device *device_with(loop_queues *self, uint16_t tag) {
    LIST_FOR_EACH (link, &self->devices)
        if (CONTAINER_OF(link, device, link)->tag == tag)
            return CONTAINER_OF(link, device, link);
    forget_idle_devices(self);
    device *added = pro_loop_allocate(self->loop, sizeof *added);
    if (!added)
        return &self->unknown;
    memset(added, 0, sizeof *added);
    added->tag = tag;
    list_append(&self->devices, &added->link);
    return added;
}

bool pro__transfer_ask(loop_queues *self, transfer *asked, uint16_t tag) {
    io_queue *queue = asked->queue;
    device *used = device_with(self, tag);
    asked->flow = &used->flows[queue->number];
    /* A rate is for all devices, so it must not overtake the transfers that wait for others. */
    if (queue->bytes_per_second && queue->transfers_waiting) {
        pro__scheduler_wake(self);
    } else if (!asked->flow->transfers.first) {
        pro_time now = backend_now();
        size_t size = rate_allows(self, queue, now) ? room_for(self, used, asked, now) : NO_ROOM;
        if (size != NO_ROOM) {
            charge(asked, size, now);
            return true;
        }
    }
    asked->arrival = self->transfers_delayed++;
    queue->transfers_waiting++;
    list_append(&asked->flow->transfers, &asked->link);
    return false;
}

static void stop_waiting(transfer *waiting) {
    list_remove(&waiting->flow->transfers, &waiting->link);
    waiting->queue->transfers_waiting--;
}

void pro__transfer_withdraw(loop_queues *self, transfer *waiting) {
    stop_waiting(waiting);
    pro__scheduler_wake(self);
}

void pro__transfer_end(loop_queues *self, transfer *started, int64_t outcome) {
    io_queue *queue = started->queue;
    uint64_t charged = (uint64_t)started->size * started->passes;
    uint64_t moved = outcome > 0 ? (uint64_t)outcome * started->passes : 0;
    queue->stats.bytes += moved;
    if (queue->bytes_per_second)
        queue->next_start += time_for(queue, moved) - time_for(queue, charged);
    started->flow->cost_in_flight -= cost_of(started, started->size);
    started->flow->active_until = backend_now() + ACTIVE_TIME;
    pro__scheduler_wake(self);
}

/* Starts the oldest of the queue's transfers that has room on its device, if there is one. */
static bool start_next(loop_queues *self, const io_queue *queue) {
    pro_time now = backend_now();
    if (!rate_allows(self, queue, now))
        return false;
    transfer *oldest = NULL;
    size_t size = 0;
    LIST_FOR_EACH (link, &self->devices) {
        const device *each = CONTAINER_OF(link, device, link);
        list_link *first = each->flows[queue->number].transfers.first;
        transfer *next = first ? CONTAINER_OF(first, transfer, link) : NULL;
        if (!next || (oldest && oldest->arrival < next->arrival))
            continue;
        size_t room = room_for(self, each, next, now);
        if (room != NO_ROOM) {
            oldest = next;
            size = room;
        }
    }
    if (!oldest)
        return false;
    stop_waiting(oldest);
    charge(oldest, size, now);
    oldest->start(oldest);
    return true;
}

static void dispatch(pro_task *task) {
    loop_queues *self = CONTAINER_OF(task, loop_queues, dispatch);
    self->dispatch_queued = false;
    for (size_t i = 0; i < self->count; i++) {
        io_queue *queue = self->queues[i];
        while (queue->transfers_waiting && start_next(self, queue))
            continue;
        pro__tickets_admit(queue);
    }
}

/* Not at once: the caller may be a close that is about to cancel the calls that would start. */
void pro__scheduler_wake(loop_queues *self) {
    if (!self->waiting || self->dispatch_queued)
        return;
    self->dispatch_queued = true;
    pro_defer(self->loop, &self->dispatch);
}

static void rate_timer_fired(wheel_timer *timer) {
    pro__scheduler_wake(CONTAINER_OF(timer, loop_queues, rate_timer));
}

void pro__scheduler_init(loop_queues *self) {
    self->dispatch.run = dispatch;
    self->rate_timer.fire = rate_timer_fired;
    list_append(&self->devices, &self->unknown.link);
}

void pro__scheduler_destroy(loop_queues *self) {
    pro__wheel_disarm(&self->loop->timers, &self->rate_timer);
    list_remove(&self->devices, &self->unknown.link);
    for (list_link *link; (link = list_pop(&self->devices));)
        pro_loop_free(self->loop, CONTAINER_OF(link, device, link), sizeof(device));
}
