/* Building a loop and taking it apart. dispatch.c and turn.c run it. */
#include "buffers/lending.h"
#include "core/call.h"
#include "core/inbox.h"
#include "inspect/monitor.h"
#include "requests/stream/gather.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int open_backend(pro_loop *loop, pro_reason *why) {
    const char *name = loop->options.backend;
    loop->chosen_by = "options";
    if (!name || !*name) {
        name = getenv("PROACTOR_BACKEND");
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
                             .before_send = pro__gather_late,
                             .attach_buffer = pro__buffer_attach,
                             .detach_buffer = pro__buffer_detach};
    int error = pro__backend_select(name, &config, &loop->backend, &loop->fallback);
    if (!error && loop->options.embedded)
        pro__embed_open(loop);
    if (error && name)
        snprintf(why->text, sizeof why->text, "cannot use backend \"%.40s\" (from %s): %s; %s",
                 name, loop->chosen_by, loop->fallback.cause, loop->fallback.advice);
    return error;
}

static int create(pro_loop **created, const pro_loop_options *given, pro_reason *why) {
    pro_loop_options options = *given;
    int error = pro__options_resolve(&options, why);
    if (error)
        return error;
    pro_allocator allocator = pro__allocator_or_default(options.allocator);
    pro_loop *loop = allocator_take(&allocator, sizeof *loop);
    if (!loop)
        return PRO_ENOMEM;
    memset(loop, 0, sizeof *loop);
    loop->references = 1;
    loop->options = options;
    loop->memory.allocator = allocator;
    loop->turns_are_timed = !given->turn_budget;
    pro__buffers_init(loop, given);
    pro__os_fork_guard_open(&loop->fork_guard);
    pro__workers_init(&loop->file_workers, loop, "proactor-file", options.file_threads);
    pro__workers_init(&loop->work_workers, loop, "proactor-work", options.work_threads);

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

void pro__loop_tear_down(pro_loop *loop) {
    loop->state = PRO_LOOP_CLOSED;
    loop_clear_context(loop);
    pro__monitor_destroy(loop);
    pro__workers_destroy(&loop->file_workers);
    pro__workers_destroy(&loop->work_workers);
    if (loop->backend)
        loop->backend->methods.destroy(loop->backend);
    loop->backend = NULL;
    pro_inbox_release(loop->inbox);
    loop->inbox = NULL;
    pro_loop_release(loop);
}

void pro_loop_retain(pro_loop *loop) {
    loop->references++;
}

void pro_loop_release(pro_loop *loop) {
    if (!loop || --loop->references)
        return;
    pro__extensions_destroy(loop);
    pro__buffer_pool_destroy(&loop->pool);
    pro__memory_flush(&loop->memory);
    pro__os_fork_guard_close(&loop->fork_guard);
    allocator_give(&loop->memory.allocator, loop, sizeof *loop);
}

pro_loop_state pro_loop_state_of(const pro_loop *loop) {
    return loop->state;
}

void *pro_loop_allocate(pro_loop *loop, size_t size) {
    return pro__memory_take(&loop->memory, size);
}

void pro_loop_free(pro_loop *loop, void *memory, size_t size) {
    pro__memory_give(&loop->memory, memory, size);
}

const pro_allocator *pro_loop_allocator(const pro_loop *loop) {
    return &loop->memory.allocator;
}

pro_inbox *pro_loop_inbox(pro_loop *loop) {
    return loop ? pro_inbox_retain(loop->inbox) : NULL;
}
