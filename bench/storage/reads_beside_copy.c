/* reads_beside_copy SOURCE TARGET MILLISECONDS BACKEND COPY_SHARES SPIN_US
 *
 * The reads and the copy each have an I/O queue, unless the copy has 0 shares. */
#include "beside_copy.h"

#include <proactor/proactor.h>

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    READ_SHARES = 100
};

typedef struct disk_load {
    pro_loop *loop;
    pro_handle *source;
    pro_handle *target;
    uint64_t size;
    pro_queue reads;
    pro_queue copy;
    uint64_t *block;
    char *chunks;
    uint64_t random;
    uint64_t next_chunk;

    int64_t duration_ns;
    int64_t ends_ns;
    size_t copiers;
    latencies latencies;
    uint64_t copied;
} disk_load;

static pro_result checked(pro_result result) {
    if (result.error)
        errx(result.error == PRO_ENOTSUP ? EXIT_SKIPPED : 1, "%s", pro_result_message(result));
    return result;
}

static void check(int error) {
    checked(pro_result_of_error(error));
}

static pro_result read_blocks(void *arg) {
    disk_load *load = arg;
    check(pro_queue_enter(load->loop, load->reads));
    int64_t began_ns;
    while ((began_ns = clock_ns()) < load->ends_ns && load->latencies.count < SAMPLES_MAX) {
        uint64_t offset = random_block(&load->random, load->size);
        checked(pro_await(pro_read_at(load->source, load->block, READ_SIZE, offset)));
        load->latencies.samples_ns[load->latencies.count++] = clock_ns() - began_ns;
        if (load->block[0] != offset)
            errx(1, "a read brought the wrong block");
    }
    return (pro_result){0};
}

/* A chunk that the end cuts short counts in part. */
static pro_result copy_chunks(void *arg) {
    disk_load *load = arg;
    char *chunk = load->chunks + load->copiers++ * CHUNK_SIZE;
    check(pro_queue_enter(load->loop, load->copy));
    for (;;) {
        uint64_t offset = load->next_chunk++ * CHUNK_SIZE % load->size;
        pro_request steps[] = {pro_read_at(load->source, chunk, CHUNK_SIZE, offset),
                               pro_write_at(load->target, chunk, CHUNK_SIZE, offset)};
        for (int i = 0; i < 2; i++) {
            pro_time left = load->ends_ns - clock_ns();
            pro_result moved = pro_await(pro_timeout(steps[i], left > 0 ? left : 1));
            load->copied += moved.bytes / 2;
            if (moved.error == PRO_ETIMEDOUT || left <= 0)
                return (pro_result){0};
            checked(moved);
        }
        if (*(const uint64_t *)(chunk + CHUNK_SIZE - READ_SIZE) != offset + CHUNK_SIZE - READ_SIZE)
            errx(1, "the copy got the wrong chunk");
    }
}

/* Gives the copy's MB/s. */
static double run_phase(disk_load *load, bool reads, bool copies) {
    int64_t began_ns = clock_ns();
    load->ends_ns = began_ns + load->duration_ns;
    load->copiers = load->latencies.count = load->copied = 0;
    if (reads)
        check(pro_spawn(load->loop, read_blocks, load, NULL, NULL));
    for (int i = 0; copies && i < COPIERS; i++)
        check(pro_spawn(load->loop, copy_chunks, load, NULL, NULL));
    check(pro_loop_run(load->loop));
    return (double)load->copied * 1e3 / (double)(clock_ns() - began_ns);
}

/* The target is written once beforehand, so that no phase pays for allocating its blocks. */
static void open_files(disk_load *load, const char *source, const char *target) {
    pro_loop *loop = load->loop;
    pro_file_info info;
    load->source =
        checked(pro_block_on(loop,
                             pro_open_at(NULL, source, PRO_OPEN_READ | PRO_OPEN_DIRECT, 0, &info)))
            .handle;
    load->size = info.size;
    if (load->size < CHUNK_SIZE || load->size % CHUNK_SIZE)
        errx(1, "the source must be a whole number of MiB");
    unsigned flags = PRO_OPEN_WRITE | PRO_OPEN_CREATE | PRO_OPEN_DIRECT;
    load->target =
        checked(pro_block_on(loop, pro_open_at(NULL, target, flags, 0600, &info))).handle;
    if (info.size < load->size)
        checked(pro_block_on(loop, pro_write_zeros(load->target, 0, load->size)));
}

int main(int argc, char **argv) {
    if (argc != 7)
        errx(1, "usage: reads_beside_copy SOURCE TARGET MILLISECONDS BACKEND COPY_SHARES SPIN_US");
    static disk_load load;
    pro_loop_options options = {.backend = argv[4],
                                .spin = strtoll(argv[6], NULL, 10) * PRO_MICROSECOND};
    pro_reason why;
    int error = pro_loop_create(&load.loop, &options, &why);
    if (error)
        errx(error == PRO_EBACKEND ? EXIT_SKIPPED : 1, "%s", why.text);
    open_files(&load, argv[1], argv[2]);
    load.block = pro_aligned_allocate(load.loop, READ_SIZE);
    load.chunks = pro_aligned_allocate(load.loop, (size_t)COPIERS * CHUNK_SIZE);
    if (!load.block || !load.chunks)
        errx(1, "out of memory");
    load.random = (uint64_t)clock_ns();
    load.duration_ns = phase_ns(argv[3]);

    run_phase(&load, true, true); /* starts the threads and touches the memory */
    run_phase(&load, true, false);
    double idle_us = p99_us(&load.latencies);
    double alone = run_phase(&load, false, true);
    uint32_t shares = (uint32_t)strtoul(argv[5], NULL, 10);
    if (shares) {
        check(
            pro_queue_create(load.loop, &(pro_queue_options){.shares = READ_SHARES}, &load.reads));
        check(pro_queue_create(load.loop, &(pro_queue_options){.shares = shares}, &load.copy));
    }
    double beside = run_phase(&load, true, true);
    printf("%f %f %f %f\n", idle_us, p99_us(&load.latencies), alone, beside);

    pro_handle_release(load.source);
    pro_handle_release(load.target);
    pro_aligned_free(load.loop, load.block, READ_SIZE);
    pro_aligned_free(load.loop, load.chunks, (size_t)COPIERS * CHUNK_SIZE);
    return pro_loop_destroy(load.loop) != 0;
}
