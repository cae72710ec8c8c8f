/* A small file over HTTP. */
#include "http/files.h"
#include "workloads/workloads.h"

static outcome start(entrant *self) {
    return files_start_wrk(self, (http_load){.file_size = 1024});
}

const workload http_workload =
    FILES_WORKLOAD("http", "a 1 KiB file over HTTP, against nginx", start, "nginx-copy", 1.8);
