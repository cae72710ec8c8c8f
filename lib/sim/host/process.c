#include "sim/host/process.h"
#include "sim/host/backend.h"
#include "sim/host/thread.h"

enum {
    STANDARD_STREAMS = 3
};

/* Descriptors */

bool pro__sim_has_descriptors(const process *self, size_t count) {
    return self->descriptors_open + count <= self->host->options.descriptor_limit;
}

pro_fd pro__sim_descriptor_open(process *self, object *opened) {
    size_t index = self->descriptors.count;
    if (self->free_descriptors.count)
        index = self->free_descriptors.items[--self->free_descriptors.count];
    else
        ARRAY_PUSH(self->descriptors, NULL);
    self->descriptors.items[index] = opened;
    self->descriptors_open++;
    opened->references++;
    return (pro_fd)(index < STANDARD_STREAMS ? index : SUBSTITUTE_FD_FIRST + index);
}

os_descriptor pro__sim_descriptor_describe(process *self, object *opened) {
    os_descriptor described = opened->description;
    described.fd = pro__sim_descriptor_open(self, opened);
    described.traits |= TRAIT_OWNED;
    return described;
}

static size_t index_of(pro_fd fd) {
    if (fd >= 0 && fd < STANDARD_STREAMS)
        return (size_t)fd;
    return fd >= SUBSTITUTE_FD_FIRST + STANDARD_STREAMS ? (size_t)(fd - SUBSTITUTE_FD_FIRST)
                                                        : SIZE_MAX;
}

object *pro__sim_object_at(const process *self, pro_fd fd) {
    size_t index = index_of(fd);
    return index < self->descriptors.count ? self->descriptors.items[index] : NULL;
}

static void close_at(process *self, size_t index) {
    object *closed = self->descriptors.items[index];
    self->descriptors.items[index] = NULL;
    self->descriptors_open--;
    if (index >= STANDARD_STREAMS)
        ARRAY_PUSH(self->free_descriptors, index);
    if (closed->references == 1)
        pro__sim_object_changed(closed, UINT_MAX); /* no call may go on waiting in its list */
    object_release(closed);
}

int pro__sim_descriptor_close(process *self, pro_fd fd) {
    if (!pro__sim_object_at(self, fd))
        return -EBADF;
    close_at(self, index_of(fd));
    return 0;
}

/* Signals */

bool pro__sim_process_signal(process *self, unsigned signal) {
    bool subscribed = false;
    for (os_subscriber *each = self->subscribers; each; each = each->next) {
        if (each->wanted & signal) {
            each->arrived |= signal;
            pro__sim_waker_set(self, &each->waker, true);
            subscribed = true;
        }
    }
    return subscribed;
}

/* Memory */

static void free_block(void *memory, size_t size) {
    (void)size;
    free(memory);
}

static void *allocate(void *state, size_t size) {
    void *memory = malloc(size);
    if (memory)
        pro__sim_resources_add(&((process *)state)->memory, (resource){memory, size, free_block});
    return memory;
}

static void release(void *state, void *memory, size_t size) {
    pro__sim_resources_remove(&((process *)state)->memory, memory);
    free_block(memory, size);
}

int pro_sim_at_exit(void (*function)(void *arg), void *arg) {
    if (!function || !pro__sim_current_thread)
        return PRO_EINVAL;
    ARRAY_PUSH(pro__sim_current_thread->process->exit_functions, (exit_function){function, arg});
    return 0;
}

/* Its start and its end */

void pro__sim_process_start(pro_sim_host *host) {
    process *self = host->process = NEW(process);
    self->host = host;
    self->allocator = (pro_allocator){allocate, release, self};
    pro__sim_backend_init_loopless(self);
    pro__sim_open_standard_streams(self);
    pro__sim_inherit_prepare(self);
    pro__sim_leaks_watch();
    pro__sim_thread_start_main(self);
}

/* These may call into the library, which must still find the process's memory. */
static void release_states(process *self) {
    thread_state state = pro__sim_thread_state_for(self);
    process *outer = pro__sim_ending_process;
    pro_sim *outer_world = pro__sim_current_world;
    pro__sim_ending_process = self;
    pro__sim_current_world = self->host->sim;
    self->host->sim->library->swap_thread_state(&state);
    pro__sim_resources_release_in_order(&self->states);
    while (self->exit_functions.count) {
        exit_function last = self->exit_functions.items[--self->exit_functions.count];
        last.function(last.arg);
    }
    self->host->sim->library->swap_thread_state(&state);
    pro__sim_ending_process = outer;
    pro__sim_current_world = outer_world;
}

void pro__sim_process_end(process *self) {
    self->is_ending = true;
    release_states(self);
    pro__sim_backends_abandon(self);
    for (size_t i = 0; i < self->descriptors.count; i++)
        if (self->descriptors.items[i])
            close_at(self, i);
    pro__sim_resources_release(&self->memory);
    pro__sim_resources_release(&self->mappings);
    pro__sim_leaks_forget(self, pro__sim_threads_end(self));
    free(self->descriptors.items);
    free(self->free_descriptors.items);
    free(self->exit_functions.items);
    self->host->process = NULL;
    free(self);
}
