/* A waker is a flag that can be waited for. */
#include "sim/host/process.h"

typedef struct waker_object {
    object object;
    bool signalled;
} waker_object;

static int64_t refuse(object *self, const os_call *call) {
    (void)self, (void)call;
    return -EINVAL;
}

static unsigned events_of(const object *self) {
    return ((const waker_object *)self)->signalled ? PRO_READABLE : 0;
}

static void close_waker(object *self) {
    free(self);
}

static const object_class waker_class = {refuse, events_of, close_waker};

int pro__sim_waker_open(process *self, os_waker *waker) {
    if (!pro__sim_has_descriptors(self, 1))
        return -EMFILE;
    waker_object *made = NEW(waker_object);
    made->object = (object){.kind = &waker_class,
                            .host = self->host,
                            .description = {.type = PRO_HANDLE_OTHER, .traits = TRAIT_NONBLOCKING}};
    waker->fd = pro__sim_descriptor_open(self, &made->object);
    return 0;
}

void pro__sim_waker_set(process *self, const os_waker *waker, bool signalled) {
    object *found = pro__sim_object_at(self, waker->fd);
    if (!found || found->kind != &waker_class)
        return;
    ((waker_object *)found)->signalled = signalled;
    if (signalled)
        pro__sim_object_changed(found, PRO_READABLE);
}
