/* Random reads that the page cache answers. */
#include "storage/readers.h"
#include "workloads/workloads.h"

static const target targets[] = {
    {"proactor-uring", 0, AT_LEAST, 1, {FIO_AT_ITS_BEST}},
    {"proactor-epoll", 0, AT_LEAST, 1, {FIO_AT_ITS_BEST}},
    {0},
};

const workload cached_reads_workload = {
    .name = "cached-reads",
    .summary = "4 KiB random reads from the page cache, 32 at a time",
    .start = reader_start_cached,
    .targets = targets,
    AT_ONE_DEPTH,
};
