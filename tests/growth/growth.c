#include "growth.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    PIECES = 20,
    MOST_TIME_RATIO = 7, /* a large job misses the processor's caches, and a small one does not */
    MOST_MEMORY_RATIO = 2,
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

static cost measure(growth_job *job, size_t count, int times) {
    pro_loop_options options = test_options(NULL);
    pro_loop *loop;
    CHECK_OK(pro_loop_create(&loop, &options, NULL));
    CHECK_OK(pro_block_on(loop, pro_nop()));
    uint64_t memory_before = most_memory = memory_in_use();
    job(loop, count); /* so that neither size pays for fresh pages */
    clock_t began = clock();
    for (int i = 0; i < times; i++)
        job(loop, count);
    uint64_t time = (uint64_t)(clock() - began);
    note_memory();
    CHECK_OK(pro_loop_destroy(loop));
    return (cost){time, (most_memory - memory_before) * (uint64_t)times};
}

void check_growth(growth_job *job, size_t largest) {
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
