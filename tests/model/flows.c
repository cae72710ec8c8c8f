/* Matching every byte that a read reports with the byte that a write reported.
 *
 * Results are seen out of order, since a future or a combinator passes them on late. So each waits
 * in its lane for those submitted before it, and either side of a flow may be ahead. */
#include "world.h"

#include <stdlib.h>

void queue_reserve(byte_queue *queue, size_t size) {
    if (queue->data && queue->capacity - queue->end >= size)
        return;
    /* The first block is exact, so that a sanitizer sees an overrun. */
    queue->capacity = queue->end * 2 + size;
    char *grown = realloc(queue->data, queue->capacity ? queue->capacity : 1);
    CHECK(grown);
    queue->data = grown;
}

void queue_append(byte_queue *queue, const char *data, size_t size) {
    if (!size)
        return;
    queue_reserve(queue, size);
    memcpy(queue->data + queue->end, data, size);
    queue->end += size;
}

/* Compares `data` with what the other side has reported, and keeps the rest for when it has. */
static void match(flow *self, lane *side, const char *data, size_t size) {
    if (!size || self->unknown)
        return;
    const lane *other = side == &self->reads ? &self->writes : &self->reads;
    byte_queue *ahead = &self->unmatched;
    size_t common = other->total > side->total ? (size_t)(other->total - side->total) : 0;
    common = common < size ? common : size;
    RULE(5, side->first, !common || memcmp(ahead->data + ahead->start, data, common) == 0);
    world.bytes_compared += common;
    side->total += size;
    ahead->start += common;
    if (ahead->start == ahead->end)
        ahead->start = ahead->end = 0;
    queue_append(ahead, data + common, size - common);
}

void flow_enter(action *self) {
    lane *joined = kind_reads(self->kind) ? &self->at->in->reads : &self->at->out->writes;
    *(joined->first ? &joined->last->next_in_lane : &joined->first) = self;
    joined->last = self;
}

static void note_write(flow *self, const action *write, size_t bytes) {
    RULE(5, write, write->error != PRO_EABORTED || write->serial < self->aborts_before);
    RULE(5, write, !self->shut || !bytes);
    if (write->error && bytes && write->concluded_at > self->aborts_before)
        self->aborts_before = write->concluded_at;
    self->shut |= write->kind == DO_SHUTDOWN && !write->error;
}

static void note_read(flow *self, const action *read, size_t bytes) {
    RULE(5, read, !self->ended || !bytes || self->lossy);
    self->ended |= read->error == PRO_EOF || read->error == PRO_ECONNRESET;
}

static void advance(flow *self, lane *side, void (*note)(flow *, const action *, size_t)) {
    for (action *first; (first = side->first);) {
        size_t bytes = first->data.end;
        match(self, side, first->data.data, bytes);
        first->data.end = 0;
        if (!first->done)
            return;
        note(self, first, bytes);
        side->first = first->next_in_lane;
        free_action(first);
    }
}

void flow_advance(flow *self) {
    advance(self, &self->writes, note_write);
    advance(self, &self->reads, note_read);
    if (self->writes.first || self->unknown)
        return;
    RULE(3, NULL, self->reads.total <= self->writes.total);
    RULE(3, NULL, !self->ended || self->lossy || self->reads.total == self->writes.total);
}
