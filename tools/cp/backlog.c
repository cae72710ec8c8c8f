#include "backlog.h"

#include <stddef.h>

backlog_queue *backlog_place(backlog *self, const void *folder) {
    if (self->count == BACKLOG_ENTRIES_MAX)
        return NULL;
    backlog_queue *unused = NULL;
    for (backlog_queue *queue = self->queues; queue < self->queues + self->width; queue++) {
        if (!queue->first)
            unused = queue;
        else if (queue->folder == folder)
            return queue;
    }
    return unused;
}

void backlog_add(backlog *self, const void *folder, backlog_link *entry) {
    backlog_queue *queue = backlog_place(self, folder);
    entry->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = entry;
    queue->last = entry;
    queue->folder = folder;
    self->count++;
}

backlog_link *backlog_take(backlog *self) {
    if (!self->count)
        return NULL;
    do
        self->turn = (self->turn + 1) % self->width;
    while (!self->queues[self->turn].first);
    backlog_link *entry = self->queues[self->turn].first;
    self->queues[self->turn].first = entry->next;
    self->count--;
    return entry;
}
