/* A binary heap. */
#include "sim/base/events.h"

static bool is_before(const scheduled_event *first, const scheduled_event *second) {
    return first->due != second->due ? first->due < second->due : first->order < second->order;
}

static void place(event_queue *queue, size_t index, scheduled_event entry) {
    queue->heap.items[index] = entry;
    entry.event->position = index + 1;
}

/* Puts `entry` where it belongs, starting from the free place at `index`. */
static void settle(event_queue *queue, size_t index, scheduled_event entry) {
    const scheduled_event *items = queue->heap.items;
    for (; index && is_before(&entry, &items[(index - 1) / 2]); index = (index - 1) / 2)
        place(queue, index, items[(index - 1) / 2]);
    for (size_t child; (child = 2 * index + 1) < queue->heap.count; index = child) {
        child += child + 1 < queue->heap.count && is_before(&items[child + 1], &items[child]);
        if (!is_before(&items[child], &entry))
            break;
        place(queue, index, items[child]);
    }
    place(queue, index, entry);
}

void pro__sim_events_schedule(event_queue *queue, event *self, pro_time due) {
    if (due == PRO_FOREVER) {
        pro__sim_events_cancel(queue, self);
        return;
    }
    scheduled_event entry = {due, queue->scheduled++, self};
    if (!event_is_scheduled(self)) {
        ARRAY_PUSH(queue->heap, entry);
        self->position = queue->heap.count;
        queue->foreground += !self->background;
    }
    settle(queue, self->position - 1, entry);
}

void pro__sim_events_cancel(event_queue *queue, event *self) {
    if (!event_is_scheduled(self))
        return;
    size_t index = self->position - 1;
    self->position = 0;
    queue->foreground -= !self->background;
    if (index < --queue->heap.count)
        settle(queue, index, queue->heap.items[queue->heap.count]);
}

event *pro__sim_events_pop(event_queue *queue) {
    event *first = queue->heap.items[0].event;
    pro__sim_events_cancel(queue, first);
    return first;
}
