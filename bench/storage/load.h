/* The load that every reader applies: random 4 KiB reads of one file. */
#ifndef BENCH_STORAGE_LOAD_H
#define BENCH_STORAGE_LOAD_H

#include "helper.h"

#include <stdbool.h>

enum {
    READ_SIZE = 4096, /* each block of the file begins with its own offset */
    DEPTH_MAX = 128
};

typedef struct read_load {
    const char *path;
    bool direct;
    size_t depth;
    const char *setting; /* the reader's own */
    uint64_t blocks;
    uint64_t random;
    uint64_t reads;
    int64_t duration_ns;
    int64_t began_ns;
    bool over;
} read_load;

/* From the arguments FILE direct|cached DEPTH MILLISECONDS SETTING. Exits if they are wrong. */
read_load load_from(int argc, char **argv);

void load_begin(read_load *load);
uint64_t load_next_offset(read_load *load);

/* Counts a read, and exits if it brought the wrong bytes. True if another is wanted. */
bool load_count(read_load *load, const void *block, uint64_t offset);

/* Prints "READS_PER_SECOND DETAIL". */
void load_report(const read_load *load, const char *detail);

_Noreturn void load_fail(const char *what, const char *why);

#endif
