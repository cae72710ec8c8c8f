/* Describing a loop. */
#include "buffers/lending.h"
#include "core/inbox.h"
#include "inspect/monitor.h"
#include "queues/queues.h"
#include "requests/net/resolver.h"
#include "threads/loop_threads.h"

#include <proactor/inspect.h>

pro_loop_info pro_loop_describe(const pro_loop *loop) {
    if (!loop || loop->state == PRO_LOOP_CLOSED)
        return (pro_loop_info){0};
    bool fell_back = loop->fallback.cause[0];
    return (pro_loop_info){.backend = loop->backend->name,
                           .chosen_by = loop->chosen_by,
                           .fallback_cause = fell_back ? loop->fallback.cause : NULL,
                           .fallback_advice = fell_back ? loop->fallback.advice : NULL,
                           .buffer_size = loop->options.buffer_size,
                           .buffer_pool_bytes = loop->options.buffer_pool_bytes,
                           .features = loop->backend->features,
                           .buffers_per_handle = loop->options.buffers_per_handle,
                           .ring_entries = loop->backend->ring_entries,
                           .completion_entries = loop->backend->completion_entries,
                           .turn_budget = loop->options.turn_budget,
                           .inbox_limit = loop->options.inbox_limit,
                           .file_threads = loop->options.file_threads,
                           .work_threads = loop->options.work_threads,
                           .io_share = loop->options.io_share,
                           .embedded = loop->options.embedded,
                           .spin = loop->options.spin};
}

static pro_pool_stats count_file_threads(const pro_loop *loop) {
    pro_pool_stats counts = pro__lanes_count(&loop->threads->lanes);
    pro__queues_add_counts(loop->queues, &counts);
    return counts;
}

pro_loop_stats pro_loop_get_stats(const pro_loop *counted) {
    if (!counted || counted->state == PRO_LOOP_CLOSED)
        return (pro_loop_stats){0};
    pro_loop *loop = (pro_loop *)counted; /* only to take its locks */
    const buffer_pool *pool = &loop->buffers->pool;
    const backend_counts *calls = &loop->backend->counts;
    monitor_totals totals = loop->monitor ? loop->monitor->totals : (monitor_totals){0};
    pro_pool_stats files = count_file_threads(loop);
    size_t own_timers =
        wheel_is_armed(&loop->buffers->trim) + wheel_is_armed(&loop->threads->lanes.check);
    return (pro_loop_stats){
        .turns = loop->turns,
        .ops_submitted = loop->ops_submitted,
        .ops_in_flight = loop->ops_in_flight,
        .handles_open = loop->handles_open,
        .buffers_allocated = pool->count,
        .buffers_lent = pool->count - pool->idle_count,
        .receivers_starved = loop->receives_waiting,
        .inbox_depth = pro__inbox_depth(loop->inbox),
        .jobs_queued = files.queued + pro__workers_count(&loop->threads->for_work).queued,
        .worker_threads = files.threads + pro__devices_threads(&loop->threads->lanes) +
                          loop->threads->for_work.thread_count,
        .timers_armed = loop->timers.armed - own_timers,
        .ready_depth = loop->ready.count,
        .tasks_run = loop->tasks_run,
        .largest_batch = loop->largest_batch,
        .turns_cut_short = loop->turns_cut_short,
        .system_calls = calls->system_calls,
        .submissions = calls->submissions,
        .submission_batches = calls->submission_batches,
        .largest_submission = calls->largest_submission,
        .stalls = totals.stalls,
        .time_in_kernel = totals.in_kernel,
        .time_in_handlers = totals.in_handlers,
        .ready_waits = totals.ready_waits,
        .ready_wait_total = totals.ready_wait_total,
        .ready_wait_longest = totals.ready_wait_longest,
        .buffer_bytes_lent = pool->lent_bytes,
        .buffer_bytes_idle = pool->idle_bytes};
}

pro_pool_stats pro_loop_get_pool_stats(const pro_loop *loop, pro_loop_pool which) {
    if (!loop || loop->state == PRO_LOOP_CLOSED || loop_has_forked(loop))
        return (pro_pool_stats){0};
    if (which == PRO_LOOP_POOL_FILES)
        return count_file_threads(loop);
    worker_set *workers = which == PRO_LOOP_POOL_WORK    ? &loop->threads->for_work
                          : which == PRO_LOOP_POOL_NAMES ? pro__resolver_workers((pro_loop *)loop)
                                                         : NULL;
    return workers ? pro__workers_count(workers) : (pro_pool_stats){0};
}

const char *pro_feature_name(uint32_t feature) {
    static const char *const names[] = {"single_issuer",     "defer_taskrun",    "submit_all",
                                        "registered_ring",   "multishot_accept", "buffer_ring",
                                        "multishot_recv",    "worker_cap",       "no_iowait",
                                        "pipe_nosignal",     "sqpoll",           "registered_files",
                                        "registered_memory", "multishot_poll"};
    enum {
        COUNT = sizeof names / sizeof *names
    };
    _Static_assert(PRO_FEATURE_ALL == (1 << COUNT) - 1, "every feature has a name");
    for (unsigned bit = 0; bit < COUNT; bit++)
        if (feature == 1U << bit)
            return names[bit];
    return NULL;
}

#define QUOTE(text) #text
#define DOTTED(major, minor, patch) QUOTE(major) "." QUOTE(minor) "." QUOTE(patch)

const char *pro_version(void) {
    return DOTTED(PRO_VERSION_MAJOR, PRO_VERSION_MINOR, PRO_VERSION_PATCH);
}
