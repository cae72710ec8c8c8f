/* appends_proactor FILE MILLISECONDS growing|prepared|direct blocking|separate|durable|sync|future
 * [BACKEND] prints "COMMITS_PER_SECOND". Each record is durable before the next is written. */
#include "helper.h"

#include <proactor/proactor.h>

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    RECORD_SIZE = 120,
    BLOCK_SIZE = 4096,
    PREPARED_SIZE = 4 << 20,
    WARM_UP_COMMITS = 8
};

typedef struct append_load {
    pro_loop *loop;
    pro_handle *file;
    char *record;
    size_t size;
    uint64_t offset;
    uint64_t end; /* of the prepared space, where writing starts again at 0 */
} append_load;

typedef void committer(const append_load *load);

static pro_result run(const append_load *load, pro_request request) {
    pro_result result = pro_block_on(load->loop, request);
    if (result.error)
        errx(result.error == PRO_ENOTSUP ? EXIT_SKIPPED : 1, "%s", pro_result_message(result));
    return result;
}

static pro_request write_record(const append_load *load) {
    return pro_write_at(load->file, load->record, load->size, load->offset);
}

static void commit_blocking(const append_load *load) {
    int fd = (int)pro_handle_fd(load->file);
    if (pwrite(fd, load->record, load->size, (off_t)load->offset) != (ssize_t)load->size ||
        fdatasync(fd) < 0)
        err(1, "write");
}

static void commit_separately(const append_load *load) {
    run(load, write_record(load));
    run(load, pro_sync_data(load->file));
}

static void commit_durable(const append_load *load) {
    run(load, pro_write_with(write_record(load), PRO_WRITE_DURABLE));
}

static void commit_with_sync(const append_load *load) {
    run(load, pro_write_with(write_record(load), PRO_WRITE_SYNC));
}

/* The loop runs meanwhile, as it does for a handler or a fiber. */
static void commit_as_future(const append_load *load) {
    pro_request write = pro_write_with(write_record(load), PRO_WRITE_DURABLE);
    run(load, pro_future_consume(pro_async(load->loop, write)));
}

static committer *committer_named(const char *name) {
    if (!strcmp(name, "blocking"))
        return commit_blocking;
    if (!strcmp(name, "separate"))
        return commit_separately;
    if (!strcmp(name, "future"))
        return commit_as_future;
    return strcmp(name, "sync") ? commit_durable : commit_with_sync;
}

static void open_log(append_load *load, const char *path, const char *kind) {
    bool direct = !strcmp(kind, "direct");
    unsigned flags = PRO_OPEN_READ | PRO_OPEN_WRITE | PRO_OPEN_CREATE | PRO_OPEN_TRUNCATE;
    load->file = run(load, pro_open(path, flags | (direct ? PRO_OPEN_DIRECT : 0), 0600)).handle;
    load->size = direct ? BLOCK_SIZE : RECORD_SIZE;
    load->end = UINT64_MAX;
    if (strcmp(kind, "growing") != 0)
        load->end = run(load, pro_write_zeros(load->file, 0, PREPARED_SIZE)).bytes;
    run(load, pro_sync(load->file));
}

static void append(append_load *load, committer *commit) {
    load->offset = load->offset + load->size > load->end ? 0 : load->offset;
    commit(load);
    load->offset += load->size;
}

int main(int argc, char **argv) {
    if (argc < 5)
        errx(1, "usage: appends_proactor FILE MILLISECONDS KIND METHOD [BACKEND]");
    append_load load = {0};
    pro_reason why;
    int error = pro_loop_create(&load.loop, &(pro_loop_options){.backend = argv[5]}, &why);
    if (error)
        errx(error == PRO_EBACKEND ? EXIT_SKIPPED : 1, "%s", why.text);
    load.record = pro_aligned_allocate(load.loop, BLOCK_SIZE);
    if (!load.record)
        errx(1, "out of memory");
    memset(load.record, 'r', BLOCK_SIZE);
    open_log(&load, argv[1], argv[3]);

    committer *commit = committer_named(argv[4]);
    for (int i = 0; i < WARM_UP_COMMITS; i++)
        append(&load, commit);
    int64_t duration_ns = strtoll(argv[2], NULL, 10) * 1000000;
    int64_t began_ns = clock_ns(), elapsed_ns, commits = 0;
    do {
        append(&load, commit);
        commits++;
    } while ((elapsed_ns = clock_ns() - began_ns) < duration_ns);

    memset(load.record, 0, BLOCK_SIZE);
    run(&load, pro_read_at(load.file, load.record, load.size, load.offset - load.size));
    if (load.record[load.size - 1] != 'r')
        errx(1, "the file does not hold the last record");
    printf("%f\n", (double)commits * 1e9 / (double)elapsed_ns);
    pro_handle_release(load.file);
    pro_aligned_free(load.loop, load.record, BLOCK_SIZE);
    pro_loop_destroy(load.loop);
    return unlink(argv[1]) < 0;
}
