#include "sim/host/thread.h"
#include "os/fiber/checkers.h"
#include "os/fiber/stack.h"
#include "sim/base/shadow.h"
#include "sim/host/host.h"

#include <stdio.h>

#define STACK_BYTES ((size_t)8 << 20)
#define CLOCK_READ_TIME PRO_MICROSECOND

enum {
    FREE_CLOCK_READS = 32
};

_Thread_local thread *pro__sim_current_thread;
_Thread_local process *pro__sim_ending_process;

static pro_sim *world_of(const thread *self) {
    return self->process->host->sim;
}

pro_sim_host *pro__sim_current_host(void) {
    return pro__sim_current_thread ? pro__sim_current_thread->process->host : NULL;
}

thread_state pro__sim_thread_state_for(process *owner) {
    return (thread_state){.backend = &owner->loopless,
                          .substitute = &pro__sim_substitute,
                          .allocator = &owner->allocator};
}

/* Stacks. The world keeps them for itself, so that no process owns the mapping. */

static char *take_stack(pro_sim *sim) {
    if (sim->spare_stacks.count)
        return sim->spare_stacks.items[--sim->spare_stacks.count];
    char *guard = sim->library->stack_map(STACK_GUARD_BYTES + STACK_BYTES);
    if (!guard)
        return NULL;
    if (pro__sim_current_thread)
        pro__sim_substitute.disown(guard);
    if (sim->library->stack_guard(guard, STACK_BYTES))
        return guard + STACK_GUARD_BYTES;
    sim->library->stack_unmap(guard, STACK_GUARD_BYTES + STACK_BYTES);
    return NULL;
}

void pro__sim_stacks_free(pro_sim *sim) {
    for (size_t i = 0; i < sim->spare_stacks.count; i++)
        sim->library->stack_unmap(sim->spare_stacks.items[i] - STACK_GUARD_BYTES,
                                  STACK_GUARD_BYTES + STACK_BYTES);
    free(sim->spare_stacks.items);
}

void pro__sim_thread_free(thread *self) {
    pro_sim *sim = world_of(self);
    unschedule(sim, &self->wake);
    list_remove(&self->process->threads, &self->link);
    sim->library->continuation_destroy(&self->continuation);
    if (!self->has_ended) /* its frames never returned */
        pro__sim_unpoison(self->stack, STACK_BYTES);
    (void)VALGRIND_MAKE_MEM_UNDEFINED(self->stack, STACK_BYTES);
    ARRAY_PUSH(sim->spare_stacks, self->stack);
    free(self);
}

/* Running */

static int run(continuation *started) {
    thread *self = CONTAINER_OF(started, thread, continuation);
    const pro_sim_host_options *options = &self->process->host->options;
    if (self->run)
        self->run(self->arg);
    else
        self->status = options->main(options->arg);
    self->has_ended = true;
    return 0;
}

static void enter(thread *self) {
    const simulator_interface *library = world_of(self)->library;
    int outer_errno = errno;
    errno = self->saved_errno;
    library->swap_thread_state(&self->saved);
    pro__sim_current_thread = self;
    library->continuation_switch(&self->continuation, SIDE_INSIDE, 0);
    pro__sim_current_thread = NULL;
    library->swap_thread_state(&self->saved);
    self->saved_errno = errno;
    errno = outer_errno;
}

static void resume(event *wake) {
    thread *self = CONTAINER_OF(wake, thread, wake);
    self->is_due = self->process->host->pauses;
    if (self->is_due || self->is_halted)
        return;
    enter(self);
    if (!self->has_ended)
        return;
    unschedule(world_of(self), wake);
    if (!self->run)
        pro__sim_host_exited(self->process->host, self->status);
    else if (self->joiner)
        pro__sim_thread_wake(self->joiner);
    else if (self->is_detached)
        pro__sim_thread_free(self);
}

/* Usually a thread gets a CPU at once, and now and then much later than others. */
static pro_time draw_wake_delay(pro_sim_host *host) {
    uint64_t bits = draw(&host->random);
    pro_time most = bits % 64 ? 4 * PRO_MICROSECOND : 256 * PRO_MICROSECOND;
    return 1 + (pro_time)((bits >> 32) * (uint64_t)most >> 32);
}

void pro__sim_thread_wake(thread *self) {
    pro_sim *sim = world_of(self);
    pro_time due = sim->now + draw_wake_delay(self->process->host);
    if (!event_is_scheduled(&self->wake) ||
        due < sim->events.heap.items[self->wake.position - 1].due)
        pro__sim_events_schedule(&sim->events, &self->wake, due);
}

thread *pro__sim_thread_create(process *owner, const char *name) {
    pro_sim *sim = owner->host->sim;
    char *stack = take_stack(sim);
    if (!stack)
        return NULL;
    thread *self = NEW(thread);
    *self = (thread){.process = owner,
                     .state = "has yet to start",
                     /* Above any id of the system's, so that it owns no real loop. */
                     .id = UINT64_C(1) << 62 | (uint64_t)owner->host->index << 40 |
                           ++owner->threads_started,
                     .wake.fire = resume,
                     .saved = pro__sim_thread_state_for(owner),
                     .stack = stack};
    (void)snprintf(self->name, sizeof self->name, "%s", name ? name : "unnamed");
    sim->library->continuation_init(&self->continuation, stack, STACK_BYTES, run);
    if (pro__sim_current_thread)
        pro__sim_substitute.disown(&self->continuation);
    list_append(&owner->threads, &self->link);
    pro__sim_thread_wake(self);
    return self;
}

void pro__sim_thread_start_main(process *owner) {
    if (!pro__sim_thread_create(owner, "main"))
        pro__sim_out_of_memory();
}

/* Waiting */

static void suspend(thread *self, const char *state) {
    self->state = state;
    world_of(self)->library->continuation_switch(&self->continuation, SIDE_OUTSIDE, 0);
}

void pro__sim_thread_wait(pro_time timeout, const char *state) {
    thread *self = pro__sim_current_thread;
    pro_sim_host *host = self->process->host;
    schedule_in(host->sim, &self->wake,
                timeout == PRO_FOREVER ? timeout : time_after(timeout, draw_wake_delay(host)));
    self->clock_reads = 0;
    suspend(self, state);
}

void pro__sim_thread_sleep(pro_time duration, const char *state) {
    thread *self = pro__sim_current_thread;
    if (!self)
        return;
    pro_sim *sim = world_of(self);
    pro_time end = time_after(sim->now, duration);
    bool runs_next = end < events_next_due(&sim->events) && end <= sim->end &&
                     ++sim->steps < sim->options.step_limit;
    if (self->locks || runs_next) {
        sim->now = end == PRO_FOREVER ? sim->now : end;
        return;
    }
    do {
        pro__sim_events_schedule(&sim->events, &self->wake, end);
        suspend(self, state);
    } while (sim->now < end);
}

void pro__sim_thread_read_clock(void) {
    if (pro__sim_current_thread && ++pro__sim_current_thread->clock_reads > FREE_CLOCK_READS)
        pro__sim_thread_sleep(CLOCK_READ_TIME, "computes");
}

void pro__sim_thread_halt(const char *state) {
    pro__sim_current_thread->is_halted = true;
    suspend(pro__sim_current_thread, state);
    abort();
}

void pro__sim_threads_resume(process *owner) {
    LIST_FOR_EACH (link, &owner->threads)
        if (CONTAINER_OF(link, thread, link)->is_due)
            pro__sim_thread_wake(CONTAINER_OF(link, thread, link));
}

bool pro__sim_threads_end(process *owner) {
    bool was_killed = !CONTAINER_OF(owner->threads.first, thread, link)->has_ended;
    LIST_FOR_EACH (link, &owner->threads)
        pro__sim_thread_free(CONTAINER_OF(link, thread, link));
    return was_killed;
}
