/* A large file over HTTP. */
#include "http/files.h"
#include "workloads/workloads.h"

static outcome start(entrant *self) {
    return files_start_wrk(self, (http_load){.file_size = 1 << 20});
}

const workload http_large_workload = FILES_WORKLOAD(
    "http-large", "a 1 MiB file over HTTP, against nginx", start, "nginx-sendfile", 1.0);
