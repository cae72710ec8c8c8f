/* What a deeper queue gets from the page cache. */
#include "storage/readers.h"
#include "workloads/workloads.h"

const workload cached_depths_workload = {
    .name = "cached-depths",
    .summary = "4 KiB random reads from the page cache, by queue depth",
    .start = reader_start_cached,
    OVER_DEPTHS,
};
