/* What streams, channels, semaphores, events, readers and writers have in common: each belongs to
 * a loop, has a line of waiting ops, and lasts until its owner and the last such op are done. */
#ifndef PROACTOR_ASYNC_WAITABLE_H
#define PROACTOR_ASYNC_WAITABLE_H

#include "base/list.h"
#include "result.h"

/* The first member of such an object. */
typedef struct waitable waitable;
struct waitable {
    pro_loop *loop;
    size_t size;
    size_t references;
    list line;
    size_t line_length;
    void (*cleanup)(waitable *object); /* optional; just before it is freed */
    bool closed;
};

/* The start of the state of an op whose first argument is a waitable. */
typedef struct line_place {
    list_link link;
    pro_op *op;
    waitable *object;
} line_place;

/* An object of `size` bytes, of which the first `zeroed` are, with one reference; or NULL. */
void *pro__waitable_create(pro_loop *loop, size_t size, size_t zeroed);
void pro__waitable_release(waitable *object);

/* Sets `closed` and fails the line with PRO_ECLOSED. */
void pro__waitable_close(waitable *object);

/* The op that has waited longest, or NULL. */
static inline pro_op *line_first(const waitable *object) {
    return object->line.first ? CONTAINER_OF(object->line.first, line_place, link)->op : NULL;
}

/* Takes a waiting op out of its line and finishes it. */
void pro__line_finish(pro_op *op, pro_result result);

/* Puts the op in line and returns its object, or if that is closed fails it and returns NULL. */
void *pro__line_join(pro_op *op);

/* Class hooks. */
int pro__line_prepare(pro_op *op);
void pro__line_cancel(pro_op *op);
void pro__line_dispose(pro_op *op);

#endif
