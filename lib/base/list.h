/* An intrusive doubly linked list. A zeroed list is empty and its head is one pointer, so an idle
 * handle can afford several. */
#ifndef PROACTOR_BASE_LIST_H
#define PROACTOR_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

#define CONTAINER_OF(pointer, type, member)                                                        \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

typedef struct list_link {
    struct list_link *next;     /* NULL in the last */
    struct list_link *previous; /* the last, in the first; NULL while in no list */
} list_link;

typedef struct list {
    list_link *first;
} list;

/* The body may remove `link`, and no other. */
#define LIST_FOR_EACH(link, items)                                                                 \
    for (list_link * (link) = (items)->first, *link##_after;                                       \
         (link) && (link##_after = (link)->next, true); (link) = link##_after)

static inline bool list_is_empty(const list *items) {
    return !items->first;
}

static inline bool list_is_linked(const list_link *link) {
    return link->previous;
}

static inline void list_append(list *items, list_link *link) {
    list_link *first = items->first;
    link->next = NULL;
    if (first) {
        link->previous = first->previous;
        first->previous->next = link;
        first->previous = link;
    } else {
        link->previous = link;
        items->first = link;
    }
}

static inline void list_remove(list *items, list_link *link) {
    list_link *first = items->first;
    if (link == first)
        items->first = link->next;
    else
        link->previous->next = link->next;
    (link->next ? link->next : first)->previous = link->previous;
    link->previous = NULL;
}

/* The list must not be empty. */
static inline void list_remove_first(list *items) {
    list_link *first = items->first;
    items->first = first->next;
    if (first->next)
        first->next->previous = first->previous;
    first->previous = NULL;
}

/* Removes and returns the first link, or NULL. */
static inline list_link *list_pop(list *items) {
    list_link *first = items->first;
    if (first)
        list_remove_first(items);
    return first;
}

#endif
