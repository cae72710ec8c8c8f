/* Random reads that go to the device. */
#include "reads/readers.h"
#include "workloads/workloads.h"

static outcome start(entrant *self) {
    return reader_start(self, true);
}

static const target targets[] = {
    {"proactor-uring", 0, AT_LEAST, 0.97, FIO_AT_ITS_BEST},
    {"proactor-uring", 0, AT_LEAST, 3, {"libuv-4", "libuv-32"}},
    {0},
};

const workload direct_reads_workload =
    READS_WORKLOAD("direct-reads", "4 KiB random reads with direct I/O", start, targets);
