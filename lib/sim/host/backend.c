/* Real backends differ in when they make a call, in which order they report, and in whether a
 * cancel comes in time. This one draws each of those anew for every call. */
#include "sim/host/backend.h"
#include "core/loop.h"
#include "sim/host/host.h"
#include "sim/host/thread.h"

#include <stdio.h>

typedef struct loop_backend loop_backend;

typedef struct pending_call {
    list_link link;     /* in an object's `waiting`, or among the spares */
    list_link all_link; /* in `pending` */
    loop_backend *backend;
    backend_call *call; /* NULL for the wait on the loop's waker */
    object *awaited;
    size_t due_position; /* in `due`, plus 1 */
    unsigned interest;
    pro_time began;
    bool is_cancelled;
} pending_call;

struct loop_backend {
    backend backend;
    list_link link; /* in its process's `loops` */
    process *process;
    thread *sleeper;
    list pending;
    list spares;
    ARRAY(pending_call *) due; /* those that are worth an attempt */
    pending_call waker_wait;
    bool is_woken;
};

static loop_backend *backend_of(backend *base) {
    return CONTAINER_OF(base, loop_backend, backend);
}

const pro_loop *pro__sim_loop_of(list_link *link) {
    return CONTAINER_OF(CONTAINER_OF(link, loop_backend, link)->backend.config.options, pro_loop,
                        options);
}

/* While a backend has a call, the call's link is the backend's to use. */
static pending_call *pending_of(const backend_call *call) {
    return (pending_call *)call->link.next;
}

static void wake(loop_backend *self) {
    if (self->sleeper)
        pro__sim_thread_wake(self->sleeper);
    self->sleeper = NULL;
}

static void park(pending_call *pending, object *awaited) {
    pending->awaited = awaited;
    list_append(&awaited->waiting, &pending->link);
}

static void unpark(pending_call *pending) {
    if (pending->awaited)
        list_remove(&pending->awaited->waiting, &pending->link);
    pending->awaited = NULL;
}

static void make_due(pending_call *pending) {
    loop_backend *self = pending->backend;
    unpark(pending);
    if (!pending->call) {
        self->is_woken = true;
    } else if (!pending->due_position) {
        ARRAY_PUSH(self->due, pending);
        pending->due_position = self->due.count;
    }
    wake(self);
}

static void remove_due(pending_call *pending) {
    loop_backend *self = pending->backend;
    if (!pending->due_position)
        return;
    pending_call *last = self->due.items[--self->due.count];
    self->due.items[pending->due_position - 1] = last;
    last->due_position = pending->due_position;
    pending->due_position = 0;
}

void pro__sim_object_changed(object *self, unsigned events) {
    LIST_FOR_EACH (link, &self->waiting) {
        pending_call *pending = CONTAINER_OF(link, pending_call, link);
        if (events & (pending->interest | PRO_HANGUP | PRO_FAULT))
            make_due(pending);
    }
}

static void retire(pending_call *pending) {
    loop_backend *self = pending->backend;
    unpark(pending);
    remove_due(pending);
    if (!self->process->is_ending) /* or the call may have been freed with a layer */
        pending->call->link = (list_link){0};
    list_remove(&self->pending, &pending->all_link);
    list_append(&self->spares, &pending->link);
}

/* Gives -EAGAIN if the call has to wait for `target`. */
static int64_t attempt(loop_backend *self, backend_call *call, object *target) {
    if (!target)
        return -EBADF;
    unsigned events =
        target->kind->events ? target->kind->events(target) : PRO_READABLE | PRO_WRITABLE;
    unsigned seen = backend_events_for(call, events);
    if (call->os.code == CALL_POLL)
        return seen ? (int64_t)seen : -EAGAIN;
    if (!seen && call->os.flags & CALL_POOLED && target->description.type != PRO_HANDLE_LISTENER)
        return -EAGAIN;
    int refusal = backend_attach_buffer(&self->backend, call);
    if (refusal)
        return refusal;
    self->backend.counts.system_calls++;
    int64_t outcome = target->kind->attempt(target, &call->os);
    if (outcome == -EAGAIN)
        backend_detach_buffer(&self->backend, call);
    return outcome;
}

static int64_t start(backend *base, backend_call *call) {
    loop_backend *self = backend_of(base);
    process *owner = self->process;
    if (owner->is_ending)
        return CALL_PENDING;
    if (call->os.code != CALL_POLL && !os_call_is_pollable(&call->os)) {
        int refusal = backend_attach_buffer(base, call);
        return refusal ? refusal : CALL_OFFLOAD;
    }
    object *target = pro__sim_object_at(owner, call->os.descriptor->fd);
    bool tries_now =
        call->os.code != CALL_POLL && !(call->os.flags & CALL_WAIT_FIRST) &&
        (call->os.flags & (CALL_TRY_FIRST | CALL_POOLED) || one_in(&owner->host->random, 2));
    int64_t outcome = tries_now ? attempt(self, call, target) : -EAGAIN;
    if (outcome != -EAGAIN) {
        pro__sim_note_call(owner->host, &call->os, owner->host->sim->now, outcome);
        return outcome;
    }
    list_link *spare = list_pop(&self->spares);
    pending_call *pending = spare ? CONTAINER_OF(spare, pending_call, link) : NEW(pending_call);
    *pending = (pending_call){.backend = self,
                              .call = call,
                              .interest = os_call_interest(&call->os),
                              .began = owner->host->sim->now};
    call->link.next = (list_link *)pending;
    list_append(&self->pending, &pending->all_link);
    if (tries_now)
        park(pending, target);
    else
        make_due(pending);
    return CALL_PENDING;
}

/* No backend lets a poll or a pooled read outlive its cancel by more than a wait. */
static bool cancel(backend *base, backend_call *call) {
    process *owner = backend_of(base)->process;
    if (owner->is_ending)
        return false;
    pending_call *pending = pending_of(call);
    if (pending->is_cancelled)
        return false;
    if (call->os.code == CALL_POLL || call->os.flags & CALL_POOLED ||
        one_in(&owner->host->random, 2)) {
        pro__sim_note_call(owner->host, &call->os, pending->began, -ECANCELED);
        retire(pending);
        return true;
    }
    pending->is_cancelled = true;
    make_due(pending);
    return false;
}

static void complete(loop_backend *self, pending_call *pending) {
    pro_sim_host *host = self->process->host;
    backend_call *call = pending->call;
    remove_due(pending);
    object *target = pro__sim_object_at(self->process, call->os.descriptor->fd);
    bool is_stopped = pending->is_cancelled && one_in(&host->random, 2);
    int64_t outcome = is_stopped ? -EAGAIN : attempt(self, call, target);
    if (outcome == -EAGAIN && !pending->is_cancelled) {
        park(pending, target);
        return;
    }
    outcome = outcome == -EAGAIN ? -ECANCELED : outcome;
    pro__sim_note_call(host, &call->os, pending->began, outcome);
    retire(pending);
    self->backend.config.report(call, outcome);
}

static void watch_waker(loop_backend *self) {
    const os_waker *waker = self->backend.config.waker;
    pro__sim_waker_set(self->process, waker, false);
    self->is_woken = false;
    park(&self->waker_wait, pro__sim_object_at(self->process, waker->fd));
}

/* Even a wait that returns at once takes a moment, in which other threads may run. */
static int wait_for_calls(backend *base, pro_time timeout) {
    loop_backend *self = backend_of(base);
    pro_sim_host *host = self->process->host;
    if (!pro__sim_current_thread)
        return -ENOTSUP;
    bool sleeps = timeout > 0 && !self->due.count && !self->is_woken;
    self->sleeper = sleeps ? pro__sim_current_thread : NULL;
    pro__sim_thread_wait(sleeps ? pro__sim_world_duration(host, timeout) : 0, "waits in its loop");
    self->sleeper = NULL;
    base->counts.system_calls++;
    if (self->is_woken)
        watch_waker(self);
    size_t batch =
        one_in(&host->random, 8) ? 1 + draw_below(&host->random, self->due.count) : self->due.count;
    for (; batch && self->due.count; batch--)
        complete(self, self->due.items[draw_below(&host->random, self->due.count)]);
    return 0;
}

static int bind_thread(backend *base) {
    (void)base;
    return pro__sim_current_thread ? 0 : -ENOTSUP;
}

static void forget(backend *base, backend_io *io) {
    (void)base, (void)io;
}

static void destroy(backend *base) {
    loop_backend *self = backend_of(base);
    unpark(&self->waker_wait);
    LIST_FOR_EACH (link, &self->pending)
        retire(CONTAINER_OF(link, pending_call, all_link));
    for (list_link *link; (link = list_pop(&self->spares));)
        free(CONTAINER_OF(link, pending_call, link));
    list_remove(&self->process->loops, &self->link);
    free(self->due.items);
    free(self);
}

void pro__sim_backends_abandon(process *owner) {
    LIST_FOR_EACH (link, &owner->loops)
        destroy(&CONTAINER_OF(link, loop_backend, link)->backend);
}

static process *process_of(const backend *base) {
    return CONTAINER_OF(base->loopless, process, loopless);
}

static int64_t perform(backend *base, const os_call *call) {
    return pro__sim_perform(process_of(base), call);
}

static pro_time read_clock(backend *base, bool coarse) {
    (void)coarse;
    pro__sim_thread_read_clock();
    return pro__sim_host_clock(process_of(base)->host);
}

static int open_backend(const backend_config *config, backend **opened, backend_failure *failure) {
    if (config->options->embedded || !pro__sim_current_thread) {
        *failure = (backend_failure){"an embedded loop cannot be simulated", "run it by itself"};
        return -ENOTSUP;
    }
    loop_backend *self = NEW(loop_backend);
    self->process = pro__sim_current_thread->process;
    self->backend = (backend){.methods = {.bind = bind_thread,
                                          .start = start,
                                          .cancel = cancel,
                                          .forget = forget,
                                          .wait = wait_for_calls,
                                          .destroy = destroy,
                                          .perform = perform,
                                          .now = read_clock},
                              .host_fd = -1,
                              .loopless = &self->process->loopless,
                              .config = *config,
                              .name = "sim"};
    self->waker_wait = (pending_call){.backend = self, .interest = PRO_READABLE};
    list_append(&self->process->loops, &self->link);
    watch_waker(self);
    *opened = &self->backend;
    return 0;
}

void pro__sim_backend_init_loopless(process *owner) {
    owner->loopless = (backend){.methods = {.perform = perform, .now = read_clock},
                                .loopless = &owner->loopless,
                                .open = open_backend};
}
