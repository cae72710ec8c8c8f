/* Random reads that go to the device. */
#include "storage/readers.h"
#include "workloads/workloads.h"

static const target targets[] = {
    {"proactor-uring", 0, AT_LEAST, 0.97, {FIO_AT_ITS_BEST}},
    {"proactor-uring", 0, AT_LEAST, 3, {"libuv-4"}},
    {"proactor-uring", 0, AT_LEAST, 3, {"libuv-32"}},
    {0},
};

const workload direct_reads_workload = {
    .name = "direct-reads",
    .summary = "4 KiB random reads with direct I/O, 32 at a time",
    .start = reader_start_direct,
    .targets = targets,
    AT_ONE_DEPTH,
};
