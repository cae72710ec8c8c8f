#include "job.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    COMPUTE_STEPS = 50000,
    RESULT_PLACE = JOB_MESSAGE_SIZE - sizeof(uint64_t)
};

struct job_setup job_setup;

void job_prepare(void) {
    char *text = getenv("BENCH_JOB");
    if (!text)
        return;
    job_setup.kind = (job_kind)strtol(text, &text, 10);
    job_setup.file = (int)strtol(text, NULL, 10);
}

static uint64_t scramble(uint64_t value) {
    return (value ^ value >> 29) * UINT64_C(0x9e3779b97f4a7c15) + 1;
}

int job_create_file(const char *folder) {
    static alignas(JOB_BLOCK_SIZE) uint64_t words[JOB_BLOCKS * JOB_BLOCK_SIZE / sizeof(uint64_t)];
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        words[i] = scramble(i);
    int file = open(folder, O_TMPFILE | O_RDWR | O_DIRECT, 0600);
    if (file < 0)
        return -1;
    errno = ENOSPC; /* what a short write means */
    if (write(file, words, sizeof words) == sizeof words && fsync(file) == 0)
        return file;
    close(file);
    return -1;
}

static uint64_t argument_of(const char *message) {
    uint64_t argument;
    memcpy(&argument, message + RESULT_PLACE, sizeof argument);
    return argument;
}

uint64_t job_offset(const char *message) {
    return argument_of(message) % JOB_BLOCKS * JOB_BLOCK_SIZE;
}

void job_use_block(char *message, const char *block) {
    memcpy(message + RESULT_PLACE, block, sizeof(uint64_t));
}

void job_answer(char *message, size_t size) {
    if (!job_is_asked(message, size))
        return;
    if (job_setup.kind == JOB_COMPUTE) {
        uint64_t value = argument_of(message);
        for (int step = 0; step < COMPUTE_STEPS; step++)
            value = scramble(value);
        memcpy(message + RESULT_PLACE, &value, sizeof value);
        return;
    }
    alignas(JOB_BLOCK_SIZE) char block[JOB_BLOCK_SIZE];
    if (pread(job_setup.file, block, sizeof block, (off_t)job_offset(message)) != sizeof block)
        err(EXIT_FAILURE, "cannot read the job's file");
    job_use_block(message, block);
}
