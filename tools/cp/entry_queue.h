/* Entries that wait to be copied. The kernel locks a directory while it creates a file there, so
 * copies into one directory run one at a time. The queue therefore holds entries of several
 * folders, and hands them out round-robin. */
#ifndef CP_ENTRY_QUEUE_H
#define CP_ENTRY_QUEUE_H

#include <stdbool.h>

enum {
    QUEUE_FOLDERS_MAX = 8,
    QUEUE_ENTRIES_MAX = 2048
};

typedef struct entry_link {
    struct entry_link *next;
} entry_link;

typedef struct entry_list {
    const void *folder;
    entry_link *first;
    entry_link *last;
} entry_list;

/* To make an empty queue, zero it and set `folder_limit`. */
typedef struct entry_queue {
    unsigned folder_limit; /* how many of the lists may be used */
    unsigned count;
    unsigned last_taken;
    entry_list lists[QUEUE_FOLDERS_MAX];
} entry_queue;

/* Returns the list that an entry of `folder` would join, or NULL if the queue is full. */
entry_list *entry_queue_find(entry_queue *self, const void *folder);

/* entry_queue_find must have found room. */
void entry_queue_add(entry_queue *self, const void *folder, entry_link *entry);

/* NULL if it is empty. */
entry_link *entry_queue_take(entry_queue *self);

/* The entry behind the one just taken, in the same folder, or NULL. */
static inline entry_link *entry_queue_peek_behind(const entry_queue *self) {
    return self->lists[self->last_taken].first;
}

/* Takes that entry, which must exist. */
entry_link *entry_queue_take_behind(entry_queue *self);

#endif
