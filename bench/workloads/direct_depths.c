/* What a deeper queue gets from the device. */
#include "storage/readers.h"
#include "workloads/workloads.h"

const workload direct_depths_workload = {
    .name = "direct-depths",
    .summary = "4 KiB random reads with direct I/O, by queue depth",
    .start = reader_start_direct,
    OVER_DEPTHS,
};
