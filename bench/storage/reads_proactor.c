/* Random reads with completion handlers. Its setting names the backend. */
#include "load.h"

#include <proactor/proactor.h>

#include <stdio.h>

typedef struct reader {
    pro_op op;
    read_load *load;
    pro_handle *file;
    char *block;
    uint64_t offset;
} reader;

static pro_handler on_read;

static void read_next(reader *self) {
    self->offset = load_next_offset(self->load);
    pro_submit(pro_handle_loop(self->file), &self->op,
               pro_read_at(self->file, self->block, READ_SIZE, self->offset), on_read, self);
}

static void on_read(pro_op *op, pro_result result, void *arg) {
    (void)op;
    reader *self = arg;
    if (result.bytes != READ_SIZE)
        load_fail("read", pro_result_message(result));
    if (load_count(self->load, self->block, self->offset))
        read_next(self);
}

int main(int argc, char **argv) {
    read_load load = load_from(argc, argv);
    pro_loop_options options = {.backend = load.setting};
    pro_loop *loop;
    pro_reason why;
    int error = pro_loop_create(&loop, &options, &why);
    if (error) {
        puts(why.text);
        return error == PRO_EBACKEND ? EXIT_SKIPPED : 1;
    }
    pro_result opened =
        pro_block_on(loop, pro_open(load.path, load.direct ? PRO_OPEN_DIRECT : 0, 0));
    if (opened.error)
        load_fail("open", pro_result_message(opened));
    size_t size = load.depth * READ_SIZE;
    char *blocks = pro_aligned_allocate(loop, size);
    if (!blocks)
        load_fail("allocate", pro_strerror(PRO_ENOMEM));

    static reader readers[DEPTH_MAX];
    load_begin(&load);
    for (size_t i = 0; i < load.depth; i++) {
        readers[i] =
            (reader){.load = &load, .file = opened.handle, .block = blocks + i * READ_SIZE};
        read_next(&readers[i]);
    }
    error = pro_loop_run(loop);
    if (error)
        load_fail("run", pro_strerror(error));
    load_report(&load, pro_aligned_is_registered(loop, blocks, size) ? "registered memory" : "");
    pro_aligned_free(loop, blocks, size);
    pro_handle_release(opened.handle);
    return pro_loop_destroy(loop) ? 1 : 0;
}
