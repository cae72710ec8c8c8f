/* Random reads that the page cache answers. */
#include "reads/readers.h"
#include "workloads/workloads.h"

static outcome start(entrant *self) {
    return reader_start(self, false);
}

static const target targets[] = {
    {"proactor-uring", 0, AT_LEAST, 1, FIO_AT_ITS_BEST},
    {"proactor-epoll", 0, AT_LEAST, 1, FIO_AT_ITS_BEST},
    {0},
};

const workload cached_reads_workload =
    READS_WORKLOAD("cached-reads", "4 KiB random reads from the page cache", start, targets);
