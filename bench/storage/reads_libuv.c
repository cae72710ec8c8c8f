/* Random reads with uv_fs_read. Its setting sizes the thread pool. */
#include "load.h"

#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

typedef struct reader {
    uv_fs_t request;
    read_load *load;
    uv_file file;
    char *block;
    uint64_t offset;
} reader;

static void on_read(uv_fs_t *request);

static void read_next(reader *self) {
    self->offset = load_next_offset(self->load);
    uv_buf_t buffer = uv_buf_init(self->block, READ_SIZE);
    int error = uv_fs_read(uv_default_loop(), &self->request, self->file, &buffer, 1,
                           (int64_t)self->offset, on_read);
    if (error)
        load_fail("uv_fs_read", uv_strerror(error));
}

static void on_read(uv_fs_t *request) {
    reader *self = (reader *)request;
    if (request->result != READ_SIZE)
        load_fail("read", request->result < 0 ? uv_strerror((int)request->result) : "short");
    uv_fs_req_cleanup(request);
    if (load_count(self->load, self->block, self->offset))
        read_next(self);
}

/* Opening through the pool starts its threads before the clock does. */
static uv_file open_file(const read_load *load) {
    uv_fs_t opening;
    uv_fs_open(uv_default_loop(), &opening, load->path, load->direct ? UV_FS_O_DIRECT : 0, 0,
               uv_fs_req_cleanup);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    if (opening.result < 0)
        load_fail("open", uv_strerror((int)opening.result));
    return (uv_file)opening.result;
}

int main(int argc, char **argv) {
    static _Alignas(READ_SIZE) char blocks[DEPTH_MAX][READ_SIZE];
    static reader readers[DEPTH_MAX];
    read_load load = load_from(argc, argv);
    setenv("UV_THREADPOOL_SIZE", load.setting, 1);
    uv_file file = open_file(&load);

    load_begin(&load);
    for (size_t i = 0; i < load.depth; i++) {
        readers[i] = (reader){.load = &load, .file = file, .block = blocks[i]};
        read_next(&readers[i]);
    }
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    char detail[32];
    snprintf(detail, sizeof detail, "libuv %s", uv_version_string());
    load_report(&load, detail);
    return 0;
}
