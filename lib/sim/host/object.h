/* What a descriptor refers to: a socket, a pipe's end, an open file, a waker or a standard stream.
 */
#ifndef PROACTOR_SIM_HOST_OBJECT_H
#define PROACTOR_SIM_HOST_OBJECT_H

#include "base/list.h"
#include "os/call.h"
#include "sim/base/containers.h"

#include <proactor/sim.h>

typedef struct object object;

typedef struct object_class {
    /* Makes a call without waiting. Gives -EAGAIN if it would have to. */
    int64_t (*attempt)(object *self, const os_call *call);
    /* The pro_events that hold. NULL for an object that is always ready. */
    unsigned (*events)(const object *self);
    /* After the last descriptor has been closed. */
    void (*close)(object *self);
} object_class;

struct object {
    const object_class *kind;
    pro_sim_host *host;
    os_descriptor description; /* what adopting it gives, but for `fd` and TRAIT_OWNED */
    size_t references;
    list waiting; /* calls that wait for it to change */
};

/* backend.c. Has the calls that wait for any of these pro_events try again. */
void pro__sim_object_changed(object *self, unsigned events);

static inline void object_release(object *self) {
    if (!--self->references)
        self->kind->close(self);
}

/* The memory of a read or write. */
typedef struct transfer {
    const pro_iovec *pieces;
    size_t count;
    size_t size;
    pro_iovec single;
} transfer;

static inline void transfer_init(transfer *self, const os_call *call) {
    bool is_message = call->code > CALL_WRITE;
    const os_message *message = call->data;
    self->single = (pro_iovec){call->data, call->size};
    self->pieces = is_message ? message->pieces : &self->single;
    self->count = is_message ? message->count : 1;
    self->size = 0;
    for (size_t i = 0; i < self->count; i++)
        self->size += self->pieces[i].size;
}

/* Copies `size` bytes, which must fit, into the pieces or out of them. */
static inline void transfer_scatter(const transfer *self, const char *data, size_t size) {
    for (size_t i = 0, part; size; i++, data += part, size -= part)
        if ((part = least(self->pieces[i].size, size)))
            memcpy(self->pieces[i].data, data, part);
}

static inline void transfer_gather(const transfer *self, byte_queue *queue, size_t size) {
    for (size_t i = 0, part; size; i++, size -= part)
        pro__sim_queue_append(queue, self->pieces[i].data,
                              part = least(self->pieces[i].size, size));
}

static inline bool call_is_read(const os_call *call) {
    return call->code == CALL_READ || call->code == CALL_READ_MESSAGE ||
           call->code == CALL_READ_DESCRIPTORS;
}

static inline bool call_is_write(const os_call *call) {
    return call->code == CALL_WRITE || call->code == CALL_WRITE_MESSAGE ||
           call->code == CALL_WRITE_DESCRIPTORS;
}

#endif
