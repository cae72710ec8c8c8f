/* A small file over HTTPS. */
#include "http/files.h"
#include "workloads/workloads.h"

static outcome start(entrant *self) {
    return files_start_wrk(self, (http_load){.file_size = 1024, .secure = true});
}

const workload https_workload =
    FILES_WORKLOAD("https", "a 1 KiB file over TLS 1.3, against nginx", start, "nginx-copy", 1.3);
