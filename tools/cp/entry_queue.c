#include "entry_queue.h"

#include <stddef.h>

entry_list *entry_queue_find(entry_queue *self, const void *folder) {
    if (self->count == QUEUE_ENTRIES_MAX)
        return NULL;
    entry_list *unused = NULL;
    for (entry_list *list = self->lists; list < self->lists + self->folder_limit; list++) {
        if (!list->first)
            unused = list;
        else if (list->folder == folder)
            return list;
    }
    return unused;
}

void entry_queue_add(entry_queue *self, const void *folder, entry_link *entry) {
    entry_list *list = entry_queue_find(self, folder);
    entry->next = NULL;
    *(list->first ? &list->last->next : &list->first) = entry;
    list->last = entry;
    list->folder = folder;
    self->count++;
}

entry_link *entry_queue_take(entry_queue *self) {
    if (!self->count)
        return NULL;
    do
        self->last_taken = (self->last_taken + 1) % self->folder_limit;
    while (!self->lists[self->last_taken].first);
    return entry_queue_take_behind(self);
}

entry_link *entry_queue_take_behind(entry_queue *self) {
    entry_link *entry = entry_queue_peek_behind(self);
    self->lists[self->last_taken].first = entry->next;
    self->count--;
    return entry;
}
