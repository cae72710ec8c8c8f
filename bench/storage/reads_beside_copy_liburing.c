/* reads_beside_copy_liburing SOURCE TARGET MILLISECONDS PIECE_KIB DEPTH SPINS
 *
 * The best that the disk allows, with no scheduler: beside the reads, the copy keeps DEPTH pieces
 * in flight. If SPINS is 1, the program polls for completions instead of sleeping. */
#include "beside_copy.h"

#include <err.h>
#include <fcntl.h>
#include <liburing.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE_SIZE ((size_t)2 << 20)
#define COPY_MEMORY_SIZE ((size_t)COPIERS * CHUNK_SIZE)
#define MEMORY_SIZE (COPY_MEMORY_SIZE + HUGE_PAGE_SIZE)

/* The reader's, or a copier's. */
typedef struct transfer {
    char *region; /* a copier goes round this, so that it uses as much memory as the library's */
    size_t region_pieces;
    size_t pieces_read;
    char *memory;
    unsigned size;
    uint64_t offset;
    bool writes;
    int64_t began_ns;
} transfer;

typedef struct disk_load {
    struct io_uring ring;
    int source;
    int target;
    uint64_t size;
    char *memory;
    bool spins;
    uint64_t random;
    uint64_t next_offset;
    int64_t duration_ns;
    transfer reader;
    latencies latencies;
} disk_load;

static void submit(disk_load *load, transfer *next) {
    struct io_uring_sqe *entry = io_uring_get_sqe(&load->ring);
    if (next->writes)
        io_uring_prep_write_fixed(entry, load->target, next->memory, next->size, next->offset, 0);
    else
        io_uring_prep_read_fixed(entry, load->source, next->memory, next->size, next->offset, 0);
    io_uring_sqe_set_data(entry, next);
    next->began_ns = clock_ns();
    if (io_uring_submit(&load->ring) != 1)
        errx(1, "cannot submit");
}

static void start_read(disk_load *load, transfer *next) {
    next->writes = false;
    if (next == &load->reader) {
        next->offset = random_block(&load->random, load->size);
    } else {
        next->offset = load->next_offset + next->size <= load->size ? load->next_offset : 0;
        load->next_offset = next->offset + next->size;
        next->memory = next->region + next->pieces_read++ % next->region_pieces * next->size;
    }
    submit(load, next);
}

static transfer *await_transfer(disk_load *load) {
    while (load->spins && !io_uring_cq_ready(&load->ring))
        io_uring_get_events(&load->ring);
    struct io_uring_cqe *completion;
    if (io_uring_wait_cqe(&load->ring, &completion))
        errx(1, "cannot wait");
    transfer *ended = io_uring_cqe_get_data(completion);
    if (completion->res != (int)ended->size || *(const uint64_t *)ended->memory != ended->offset)
        errx(1, "a transfer failed or brought the wrong block");
    io_uring_cqe_seen(&load->ring, completion);
    return ended;
}

/* Gives the copy's MB/s. */
static double run_phase(disk_load *load, bool reads, unsigned depth, unsigned piece) {
    transfer copiers[COPIERS];
    int64_t began_ns = clock_ns();
    uint64_t copied = 0;
    load->latencies.count = 0;
    if (reads)
        start_read(load, &load->reader);
    for (size_t i = 0; i < depth; i++) {
        size_t pieces = COPY_MEMORY_SIZE / depth / piece;
        copiers[i] = (transfer){
            .region = load->memory + i * pieces * piece, .region_pieces = pieces, .size = piece};
        start_read(load, &copiers[i]);
    }
    for (unsigned in_flight = depth + reads; in_flight;) {
        transfer *ended = await_transfer(load);
        int64_t now_ns = clock_ns();
        bool is_copier = ended != &load->reader;
        if (is_copier)
            copied += piece / 2;
        else
            load->latencies.samples_ns[load->latencies.count++] = now_ns - ended->began_ns;
        if (now_ns - began_ns >= load->duration_ns || load->latencies.count == SAMPLES_MAX) {
            in_flight--;
        } else if (is_copier && !ended->writes) {
            ended->writes = true;
            submit(load, ended);
        } else {
            start_read(load, ended);
        }
    }
    return (double)copied * 1e3 / (double)(clock_ns() - began_ns);
}

static void set_up_ring(disk_load *load) {
    unsigned flags = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN;
    if (io_uring_queue_init(2 * COPIERS, &load->ring, flags))
        errx(EXIT_SKIPPED, "needs io_uring of Linux 6.1");
    load->memory = aligned_alloc(HUGE_PAGE_SIZE, MEMORY_SIZE);
    if (!load->memory)
        errx(1, "out of memory");
    madvise(load->memory, MEMORY_SIZE, MADV_HUGEPAGE);
    memset(load->memory, 0, MEMORY_SIZE);
    if (io_uring_register_buffers(&load->ring, &(struct iovec){load->memory, MEMORY_SIZE}, 1))
        errx(EXIT_SKIPPED, "cannot register its memory");
    load->reader = (transfer){.memory = load->memory + COPY_MEMORY_SIZE, .size = READ_SIZE};
}

/* The target is written once beforehand, so that no phase pays for allocating its blocks. */
static void open_files(disk_load *load, const char *source, const char *target) {
    load->source = open(source, O_RDONLY | O_DIRECT | O_CLOEXEC);
    load->target = open(target, O_WRONLY | O_CREAT | O_DIRECT | O_CLOEXEC, 0600);
    if (load->source < 0 || load->target < 0)
        err(1, "open");
    off_t size = lseek(load->source, 0, SEEK_END);
    if (size < CHUNK_SIZE || size % CHUNK_SIZE)
        errx(1, "the source must be a whole number of MiB");
    load->size = (uint64_t)size;
    for (off_t end = lseek(load->target, 0, SEEK_END); end < size; end += CHUNK_SIZE)
        if (pwrite(load->target, load->memory, CHUNK_SIZE, end) != CHUNK_SIZE)
            err(1, "%s", target);
}

int main(int argc, char **argv) {
    unsigned long piece_kib = argc == 7 ? strtoul(argv[4], NULL, 10) : 0;
    unsigned long depth = argc == 7 ? strtoul(argv[5], NULL, 10) : 0;
    if (!piece_kib || piece_kib > CHUNK_SIZE >> 10 || !depth || depth > COPIERS)
        errx(1, "usage: %s SOURCE TARGET MILLISECONDS PIECE_KIB DEPTH SPINS", argv[0]);
    static disk_load load;
    set_up_ring(&load);
    open_files(&load, argv[1], argv[2]);
    load.spins = !strcmp(argv[6], "1");
    load.random = (uint64_t)clock_ns();
    load.duration_ns = phase_ns(argv[3]);

    run_phase(&load, true, COPIERS, CHUNK_SIZE);
    run_phase(&load, true, 0, 0);
    double idle_us = p99_us(&load.latencies);
    double alone = run_phase(&load, false, COPIERS, CHUNK_SIZE);
    double beside = run_phase(&load, true, (unsigned)depth, (unsigned)piece_kib << 10);
    printf("%f %f %f %f\n", idle_us, p99_us(&load.latencies), alone, beside);
    return 0;
}
