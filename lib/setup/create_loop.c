/* Putting a loop together: the core, a backend, and the layers that the core reaches by hooks. */
#include "buffers/lending.h"
#include "core/call.h"
#include "core/inbox.h"
#include "inspect/monitor.h"
#include "queues/queues.h"
#include "requests/stream/gather.h"
#include "requests/stream/overlap.h"
#include "setup/options.h"
#include "threads/loop_threads.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct whole_loop {
    pro_loop loop;
    loop_buffers buffers;
    loop_threads threads;
} whole_loop;

static void stop_layers(pro_loop *loop) {
    pro_trace_destroy(pro_trace_stop(loop));
    pro__monitor_destroy(loop);
    pro__queues_destroy(loop);
    pro__lanes_destroy(&loop->threads->lanes);
    pro__workers_destroy(&loop->threads->for_calls);
    pro__workers_destroy(&loop->threads->for_work);
}

static void free_loop(pro_loop *loop) {
    pro__buffer_pool_destroy(&loop->buffers->pool);
    allocator_give(&loop->memory.allocator, loop, sizeof(whole_loop));
}

static const loop_hooks hooks = {.offload = pro__offload,
                                 .track_pending = pro__ring_track,
                                 .track_slow = pro__ring_track_slow,
                                 .enqueue = pro__queue_call,
                                 .set_held_back = pro__overlap_set_held_back,
                                 .release_buffer = pro_buffer_release,
                                 .can_resume_receives = pro__receives_can_resume,
                                 .resume_receives = pro__receives_resume,
                                 .gather = pro__gather,
                                 .gather_step = pro__gather_step,
                                 .stop = stop_layers,
                                 .free = free_loop};

static int open_backend(pro_loop *loop, pro_reason *why) {
    const char *name = loop->options.backend;
    loop->chosen_by = "options";
    if (!name || !*name) {
        name = backend_getenv("PROACTOR_BACKEND");
        loop->chosen_by = "PROACTOR_BACKEND";
    }
    if (!name || !*name) {
        name = NULL;
        loop->chosen_by = "default";
    }
    backend_config config = {.options = &loop->options,
                             .allocator = &loop->memory.allocator,
                             .waker = pro__inbox_waker(loop->inbox),
                             .report = pro__call_report,
                             .before_send = pro__gather_pending,
                             .attach_buffer = pro__buffer_attach,
                             .detach_buffer = pro__buffer_detach};
    int error = pro__backend_select(name, &config, &loop->backend, &loop->fallback);
    if (!error && loop->options.embedded)
        pro__embed_open(loop);
    if (error && name)
        snprintf(why->text, sizeof why->text, "cannot use backend \"%.40s\" (from %s): %s; %s",
                 name, loop->chosen_by, loop->fallback.cause, loop->fallback.advice);
    else if (error == PRO_ENOTSUP)
        snprintf(why->text, sizeof why->text, "%s; %s", loop->fallback.cause,
                 loop->fallback.advice);
    return error;
}

static int create(pro_loop **created, const pro_loop_options *given, pro_reason *why) {
    pro_loop_options options = *given;
    int error = pro__options_resolve(&options, why);
    if (error)
        return error;
    pro_allocator allocator = pro__allocator_or_default(options.allocator);
    whole_loop *whole = allocator_take(&allocator, sizeof *whole);
    if (!whole)
        return PRO_ENOMEM;
    pro_loop *loop = memset(whole, 0, sizeof *whole);
    loop->hooks = &hooks;
    loop->buffers = &whole->buffers;
    loop->threads = &whole->threads;
    loop->references = 1;
    loop->options = options;
    loop->memory.allocator = allocator;
    loop->turns_are_timed = !given->turn_budget;
    pro__buffers_init(loop, given);
    pro__os_fork_guard_open(&loop->fork_guard);
    pro__loop_workers_init(loop, &whole->threads.for_calls, "proactor-file", options.file_threads);
    pro__loop_workers_init(loop, &whole->threads.for_work, "proactor-work", options.work_threads);
    pro__lanes_init(&whole->threads.lanes, loop, &whole->threads.for_calls);

    error = pro__inbox_create(&loop->inbox, &allocator, options.inbox_limit);
    if (!error)
        error = open_backend(loop, why);
    if (error)
        pro__loop_tear_down(loop);
    else
        *created = loop;
    return error;
}

int pro_loop_create(pro_loop **loop, const pro_loop_options *options, pro_reason *why) {
    pro_reason unwanted;
    why = why ? why : &unwanted;
    why->text[0] = '\0';
    int error = PRO_EINVAL;
    if (loop) {
        *loop = NULL;
        error = create(loop, options ? options : &(pro_loop_options){0}, why);
    }
    if (error && !why->text[0])
        snprintf(why->text, sizeof why->text, "cannot create a loop: %s", pro_strerror(error));
    return error;
}
