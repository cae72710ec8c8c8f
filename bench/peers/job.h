/* The slow requests of the mixed workloads. A message that starts with a zero byte asks for the
 * job, whose result replaces its last eight bytes. Any other is just echoed. */
#ifndef BENCH_JOB_H
#define BENCH_JOB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    JOB_MESSAGE_SIZE = 64,
    JOB_EVERY = 16,
    JOB_BLOCK_SIZE = 4096,
    JOB_BLOCKS = 1024
};

typedef enum job_kind {
    JOB_NONE,
    JOB_COMPUTE, /* a chain of multiplications */
    JOB_READ     /* a block of a file, past the page cache */
} job_kind;

/* Set by job_prepare. */
extern struct job_setup {
    job_kind kind;
    int file; /* open for direct I/O */
} job_setup;

/* Reads the environment variable BENCH_JOB: a job_kind and a descriptor. */
void job_prepare(void);

/* A nameless file of JOB_BLOCKS blocks that children inherit, or -1 with errno set. */
int job_create_file(const char *folder);

static inline bool job_is_asked(const char *message, size_t size) {
    return job_setup.kind != JOB_NONE && size == JOB_MESSAGE_SIZE && message[0] == 0;
}

/* Turns a request into its reply, on the calling thread. Exits if the file cannot be read. */
void job_answer(char *message, size_t size);

/* For servers that read the block themselves: where it is, and what to do with it. */
uint64_t job_offset(const char *message);
void job_use_block(char *message, const char *block);

#endif
