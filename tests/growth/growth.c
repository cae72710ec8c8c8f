#include "growth.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

enum {
    PIECES = 20,
    MOST_TIME_RATIO = 7, /* a large job misses the caches in every pass, and a small one once */
    MOST_MEMORY_RATIO = 2,
    EVICTED_BYTES = 32 << 20,
    CACHE_LINE = 64,
    ATTEMPTS = 4 /* other programs can only add to a job's CPU time, so one good attempt counts */
};

typedef struct cost {
    uint64_t time;
    uint64_t memory;
} cost;

static uint64_t most_memory;

void note_memory(void) {
    if (memory_in_use() > most_memory)
        most_memory = memory_in_use();
}

/* A piece would otherwise find all its memory in the core's cache, where the whole does not fit. */
static void evict_caches(void) {
    static volatile char other_memory[EVICTED_BYTES];
    for (size_t i = 0; i < sizeof other_memory; i += CACHE_LINE)
        other_memory[i]++;
}

static cost measure(growth_job *job, size_t count, int times) {
    pro_loop_options options = test_options(NULL);
    pro_loop *loop;
    CHECK_OK(pro_loop_create(&loop, &options, NULL));
    CHECK_OK(pro_block_on(loop, pro_nop()));
    uint64_t memory_before = most_memory = memory_in_use();
    job(loop, count); /* so that neither size pays for fresh pages */
    uint64_t time = 0;
    for (int i = 0; i < times; i++) {
        evict_caches();
        clock_t began = clock();
        job(loop, count);
        time += (uint64_t)(clock() - began);
    }
    note_memory();
    CHECK_OK(pro_loop_destroy(loop));
    return (cost){time, (most_memory - memory_before) * (uint64_t)times};
}

/* glibc gives a large job's memory back to the system, so only that job would fault it in again. */
static void keep_freed_memory(void) {
#ifdef __GLIBC__
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
#endif
}

void check_growth(growth_job *job, size_t largest) {
    keep_freed_memory();
    for (int attempt = 1;; attempt++) {
        cost pieces = measure(job, largest / PIECES, PIECES);
        cost whole = measure(job, largest, 1);
        if (getenv("PROACTOR_TEST_SHOW_GROWTH"))
            fprintf(stderr, "%zu in one piece: %.2f times the CPU time, %.2f times the memory\n",
                    largest, (double)whole.time / (double)pieces.time,
                    pieces.memory ? (double)whole.memory / (double)pieces.memory : 1);
        CHECK_LE(whole.memory, MOST_MEMORY_RATIO * pieces.memory);
        if (whole.time <= MOST_TIME_RATIO * pieces.time)
            return;
        if (attempt == ATTEMPTS)
            FAIL("%zu in one piece cost %.1f times the CPU time of %d pieces", largest,
                 (double)whole.time / (double)pieces.time, PIECES);
    }
}

static void count_result(pro_op *op, pro_result result, void *arg) {
    (void)op;
    crowd *all = arg;
    all->ended += !result.more;
    all->failed += result.error != 0;
    pro_result_release(&result);
}

crowd *crowd_start(pro_loop *loop, pro_request request, size_t count) {
    crowd *all = calloc(1, sizeof *all + count * sizeof(pro_op));
    CHECK(all);
    all->loop = loop;
    all->count = count;
    for (size_t i = 0; i < count; i++)
        CHECK_OK(pro_submit(loop, &all->ops[i], request, count_result, all));
    note_memory();
    return all;
}

void crowd_cancel(crowd *all) {
    for (size_t i = 0; i < all->count; i++)
        pro_cancel(&all->ops[i % 2 ? i / 2 : all->count - 1 - i / 2]);
}

size_t crowd_finish(crowd *all) {
    RUN_UNTIL(all->loop, all->ended == all->count);
    size_t failed = all->failed;
    free(all);
    return failed;
}

void wait_and_cancel(pro_loop *loop, pro_request request, size_t count) {
    crowd *all = crowd_start(loop, request, count);
    settle(loop);
    crowd_cancel(all);
    CHECK_EQ(crowd_finish(all), count);
}
