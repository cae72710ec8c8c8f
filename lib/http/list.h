/* An intrusive doubly linked list. A zeroed list is empty. */
#ifndef PROACTOR_HTTP_LIST_H
#define PROACTOR_HTTP_LIST_H

#include <stddef.h>

#define CONTAINER_OF(pointer, type, member)                                                        \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

typedef struct list_link {
    struct list_link *next;
    struct list_link *previous;
} list_link;

typedef struct list {
    list_link *first;
    list_link *last;
} list;

static inline void list_append(list *items, list_link *link) {
    *link = (list_link){.previous = items->last};
    *(items->last ? &items->last->next : &items->first) = link;
    items->last = link;
}

static inline void list_remove(list *items, list_link *link) {
    *(link->previous ? &link->previous->next : &items->first) = link->next;
    *(link->next ? &link->next->previous : &items->last) = link->previous;
}

#endif
