/* The defaults and limits of a loop's options. */
#include "setup/options.h"
#include "backend/backend.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    POOL_BUFFERS_MAX = 65536,
    RING_ENTRIES_MAX = 32768,
    THREADS_MAX = 4096
};

static bool within(const char *name, size_t value, size_t least, size_t most, pro_reason *why) {
    if (value >= least && value <= most)
        return true;
    snprintf(why->text, sizeof why->text, "%s is %zu, but must be from %zu to %zu", name, value,
             least, most);
    return false;
}

static size_t or_default(size_t value, size_t fallback) {
    return value ? value : fallback;
}

static size_t at_least(size_t value, size_t least) {
    return value > least ? value : least;
}

/* Large buffers save calls on bulk data, and pages that a small message leaves untouched cost no
 * memory. A smaller pool has more need of many. */
static size_t buffer_size_for(size_t pool_bytes) {
    size_t size = 128 << 10;
    while (size > 16 << 10 && pool_bytes / size < 2048)
        size /= 2;
    return size;
}

static bool resolve_spin(pro_time *spin, pro_reason *why) {
    const char *text = backend_getenv("PROACTOR_SPIN_US");
    if (*spin || !text || !*text) {
        *spin = *spin < 0 ? 0 : *spin;
        if (*spin > PRO_SECOND)
            snprintf(why->text, sizeof why->text, "spin is %lld ns, but must be at most a second",
                     (long long)*spin);
        return *spin <= PRO_SECOND;
    }
    char *end;
    long long microseconds = strtoll(text, &end, 10);
    bool valid = !*end && microseconds >= 0 && microseconds <= PRO_SECOND / PRO_MICROSECOND;
    if (valid)
        *spin = microseconds * PRO_MICROSECOND;
    else
        snprintf(why->text, sizeof why->text,
                 "PROACTOR_SPIN_US is \"%.40s\", but must be a whole number from 0 to 1000000",
                 text);
    return valid;
}

int pro__options_resolve(pro_loop_options *options, pro_reason *why) {
    if (options->allocator && (!options->allocator->allocate || !options->allocator->release)) {
        snprintf(why->text, sizeof why->text, "the allocator lacks a function");
        return PRO_EINVAL;
    }
    size_t pool_bytes = or_default(options->buffer_pool_bytes, 256 << 20);
    options->buffer_size = or_default(options->buffer_size, buffer_size_for(pool_bytes));
    size_t buffers = pool_bytes / options->buffer_size;
    if (!options->buffer_pool_bytes && buffers > POOL_BUFFERS_MAX)
        buffers = POOL_BUFFERS_MAX;
    options->buffer_pool_bytes = buffers * options->buffer_size;
    options->buffers_per_handle =
        or_default(options->buffers_per_handle, at_least(buffers / 64, 2));
    if (!options->ring_entries)
        options->ring_entries = options->completion_entries && options->completion_entries < 1024
                                    ? options->completion_entries
                                    : 1024;
    size_t ring_entries = options->ring_entries;
    options->completion_entries = or_default(
        options->completion_entries, ring_entries * (ring_entries > RING_ENTRIES_MAX / 2 ? 2 : 4));
    options->turn_budget = or_default(options->turn_budget, 256);
    options->inbox_limit = or_default(options->inbox_limit, 16384);
    options->file_threads = or_default(options->file_threads, 32);
    options->disk_window = or_default(options->disk_window, 1 << 20);
    options->work_threads =
        or_default(options->work_threads, at_least((unsigned)CURRENT_CALL(CALL_CPU_COUNT), 4));
    options->enable_features &= PRO_FEATURE_ALL;
    /* With it, completions wait for the loop to enter the ring, and the ring's descriptor has been
     * seen to become readable 14 ms late. */
    if (options->embedded)
        options->disable_features |= PRO_FEATURE_DEFER_TASKRUN;

    bool valid = within("buffer_size", options->buffer_size, 64, 16 << 20, why) &&
                 within("buffer_pool_bytes / buffer_size", buffers, 2, POOL_BUFFERS_MAX, why) &&
                 within("ring_entries", ring_entries, 1, RING_ENTRIES_MAX, why) &&
                 within("completion_entries", options->completion_entries, ring_entries,
                        (size_t)2 * RING_ENTRIES_MAX, why) &&
                 within("inbox_limit", options->inbox_limit, 1, 1 << 22, why) &&
                 within("io_share", options->io_share, 0, 99, why) &&
                 within("file_threads", options->file_threads, 1, THREADS_MAX, why) &&
                 within("work_threads", options->work_threads, 1, THREADS_MAX, why) &&
                 resolve_spin(&options->spin, why);
    return valid ? 0 : PRO_EINVAL;
}
