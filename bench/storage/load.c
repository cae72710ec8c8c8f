#include "load.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    READS_PER_CLOCK_LOOK = 64
};

void load_fail(const char *what, const char *why) {
    fprintf(stderr, "%s: %s\n", what, why);
    _Exit(1);
}

read_load load_from(int argc, char **argv) {
    struct stat status;
    if (argc != 6 || strtoul(argv[3], NULL, 10) > DEPTH_MAX)
        load_fail("usage", "FILE direct|cached DEPTH MILLISECONDS SETTING");
    if (stat(argv[1], &status) < 0)
        load_fail(argv[1], strerror(errno));
    return (read_load){.path = argv[1],
                       .direct = strcmp(argv[2], "direct") == 0,
                       .depth = strtoul(argv[3], NULL, 10),
                       .setting = argv[5],
                       .blocks = (uint64_t)status.st_size / READ_SIZE,
                       .random = (uint64_t)clock_ns(),
                       .duration_ns = strtoll(argv[4], NULL, 10) * 1000000};
}

void load_begin(read_load *load) {
    load->began_ns = clock_ns();
}

/* A linear congruential generator with Knuth's constants, whose high half is scaled to the file. */
uint64_t load_next_offset(read_load *load) {
    load->random = load->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return ((load->random >> 32) * load->blocks >> 32) * READ_SIZE;
}

bool load_count(read_load *load, const void *block, uint64_t offset) {
    if (memcmp(block, &offset, sizeof offset) != 0)
        load_fail("read", "the block is not the one that was asked for");
    if (++load->reads % READS_PER_CLOCK_LOOK == 0)
        load->over = clock_ns() - load->began_ns >= load->duration_ns;
    return !load->over;
}

void load_report(const read_load *load, const char *detail) {
    printf("%.0f %s\n", (double)load->reads * 1e9 / (double)(clock_ns() - load->began_ns), detail);
}
