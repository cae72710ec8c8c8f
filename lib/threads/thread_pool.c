/* Thread pools that the program makes. */
#include "threads/thread_pool.h"

#include "core/loop.h"

#include <stdio.h>

static const char *what_is_wrong_with(const pro_pool_options *options) {
    if (options->allocator && (!options->allocator->allocate || !options->allocator->release))
        return "the allocator lacks a function";
    if (options->threads > WORKERS_MAX)
        return "threads must be at most 4096";
    if ((unsigned)options->when_full > PRO_POOL_DROP_OLDEST)
        return "when_full is not a pro_pool_policy";
    return NULL;
}

static pro_pool *create(pro_pool_options options) {
    pro_allocator allocator = pro__allocator_or_default(options.allocator);
    pro_pool *pool = allocator_take(&allocator, sizeof *pool);
    if (!pool)
        return NULL;
    snprintf(pool->name, sizeof pool->name, "%s", options.name ? options.name : "pool");
    options.name = pool->name;
    options.threads = options.threads ? options.threads : (unsigned)CURRENT_CALL(CALL_CPU_COUNT);
    options.queue_limit = options.queue_limit ? options.queue_limit : 1024;
    pro__workers_init(&pool->workers, &options);
    atomic_init(&pool->references, 1);
    pro__os_fork_guard_open(&pool->fork_guard);
    return pool;
}

int pro_pool_create(pro_pool **pool, const pro_pool_options *options, pro_reason *why) {
    pro_pool_options chosen = options ? *options : (pro_pool_options){0};
    const char *fault = pool ? what_is_wrong_with(&chosen) : "there is nowhere to store it";
    pro_pool *created = fault ? NULL : create(chosen);
    if (pool)
        *pool = created;
    if (why)
        why->text[0] = '\0';
    if (created)
        return 0;
    if (why)
        snprintf(why->text, sizeof why->text, "cannot create a pool: %s",
                 fault ? fault : pro_strerror(PRO_ENOMEM));
    return fault ? PRO_EINVAL : PRO_ENOMEM;
}

static bool is_usable(const pro_pool *pool) {
    return pool && !os_has_forked(&pool->fork_guard);
}

pro_pool *pro_pool_retain(pro_pool *pool) {
    if (pool)
        atomic_fetch_add_explicit(&pool->references, 1, memory_order_relaxed);
    return pool;
}

void pro_pool_release(pro_pool *pool) {
    if (!is_usable(pool) ||
        atomic_fetch_sub_explicit(&pool->references, 1, memory_order_acq_rel) != 1)
        return;
    pro__workers_destroy(&pool->workers);
    pro__os_fork_guard_close(&pool->fork_guard);
    allocator_give(&pool->workers.allocator, pool, sizeof *pool);
}

void pro_pool_close(pro_pool *pool) {
    if (is_usable(pool))
        pro__workers_close(&pool->workers);
}

const char *pro_pool_name(const pro_pool *pool) {
    return pool ? pool->name : NULL;
}

/* Counting changes nothing, but takes the lock. */
pro_pool_stats pro_pool_get_stats(const pro_pool *pool) {
    return is_usable(pool) ? pro__workers_count((worker_set *)&pool->workers) : (pro_pool_stats){0};
}
