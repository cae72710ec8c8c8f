/* Entries that wait for their turn. A directory is locked while a file is made in it, so the walk
 * runs a few folders ahead, and entries are taken from each of those in rotation. */
#ifndef CP_BACKLOG_H
#define CP_BACKLOG_H

#include <stdbool.h>

enum {
    BACKLOG_FOLDERS_MAX = 8,
    BACKLOG_ENTRIES_MAX = 2048
};

typedef struct backlog_link {
    struct backlog_link *next;
} backlog_link;

typedef struct backlog_queue {
    const void *folder;
    backlog_link *first;
    backlog_link *last;
} backlog_queue;

/* Zeroed but for `width`, it is empty. */
typedef struct backlog {
    unsigned width; /* how many of the queues may be used */
    unsigned count;
    unsigned turn;
    backlog_queue queues[BACKLOG_FOLDERS_MAX];
} backlog;

/* Where an entry of `folder` would go, or NULL if there is no room. */
backlog_queue *backlog_place(backlog *self, const void *folder);

/* There must be room. */
void backlog_add(backlog *self, const void *folder, backlog_link *entry);

/* NULL if it is empty. */
backlog_link *backlog_take(backlog *self);

#endif
