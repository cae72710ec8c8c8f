/* What is due when. Events of one instant fire in the order in which they were scheduled. */
#ifndef PROACTOR_SIM_BASE_EVENTS_H
#define PROACTOR_SIM_BASE_EVENTS_H

#include "sim/base/containers.h"

/* Zeroed, it is not scheduled. */
typedef struct event {
    void (*fire)(struct event *self);
    size_t position; /* in the heap, plus 1 */
    bool background; /* a world in which only these are left is deadlocked */
} event;

typedef struct scheduled_event {
    pro_time due;
    uint64_t order;
    event *event;
} scheduled_event;

typedef struct event_queue {
    ARRAY(scheduled_event) heap;
    uint64_t scheduled;
    size_t foreground;
} event_queue;

static inline bool event_is_scheduled(const event *self) {
    return self->position;
}

static inline pro_time events_next_due(const event_queue *queue) {
    return queue->heap.count ? queue->heap.items[0].due : PRO_FOREVER;
}

/* Schedules or moves the event. PRO_FOREVER cancels it. */
void pro__sim_events_schedule(event_queue *queue, event *self, pro_time due);
void pro__sim_events_cancel(event_queue *queue, event *self);

/* Takes the earliest out. There must be one. */
event *pro__sim_events_pop(event_queue *queue);

#endif
