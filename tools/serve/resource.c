#include "resource.h"

#include <stdlib.h>

resource *resource_create(const char *path) {
    size_t size = strlen(path) + 1;
    resource *self = calloc(1, sizeof *self + size);
    if (self) {
        self->references = 1;
        memcpy(self->path, path, size);
    }
    return self;
}

void resource_release(resource *self) {
    if (!self || --self->references)
        return;
    pro_handle_release(self->file);
    text_free(&self->body);
    free(self);
}

void resource_settle(resource *self, int status) {
    self->status = status;
    while (self->waiters) {
        waiter *waiting = self->waiters;
        self->waiters = waiting->next;
        waiting->ready(waiting->arg, self);
    }
}

void resource_await(resource *self, waiter *waiting) {
    self->references++;
    if (self->status) {
        waiting->ready(waiting->arg, self);
    } else {
        waiting->next = self->waiters;
        self->waiters = waiting;
    }
}
