/* commits_wal FILE MILLISECONDS WRITERS [BACKEND] prints "COMMITS_PER_SECOND". Each writer
 * waits for its record to be durable before it adds the next. With 0 writers there is no log and no
 * loop, only a write and a sync for each record. */
#include "helper.h"
#include "wal/log.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    RECORD_SIZE = 100,
    WRITERS_MAX = 64
};

typedef struct commit_load {
    const char *path;
    int64_t duration_ns;
    size_t writers;
    wal *log;
    int64_t began_ns;
    int64_t ended_ns;
    uint64_t commits;
} commit_load;

static const char record[WAL_RECORD_HEADER_SIZE + RECORD_SIZE] = "a record";

static bool count_commit(commit_load *load) {
    load->commits++;
    load->ended_ns = clock_ns();
    return load->ended_ns - load->began_ns < load->duration_ns;
}

static void sync_each_record(commit_load *load) {
    int fd = open(load->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || fsync(fd) < 0)
        err(1, "%s", load->path);
    load->began_ns = clock_ns();
    do {
        if (write(fd, record, sizeof record) != (ssize_t)sizeof record || fdatasync(fd) < 0)
            err(1, "%s", load->path);
    } while (count_commit(load));
    close(fd);
}

static pro_result write_records(void *arg) {
    commit_load *load = arg;
    pro_result result;
    do {
        result = wal_add(load->log, record, RECORD_SIZE);
        if (!result.error)
            result = wal_commit(load->log, (uint64_t)result.number);
    } while (!result.error && count_commit(load));
    return result;
}

static pro_result run_writers(void *arg) {
    commit_load *load = arg;
    wal_summary summary;
    pro_result result = wal_open(load->path, &load->log, &summary);
    if (result.error)
        return result;
    pro_request writers[WRITERS_MAX];
    for (size_t i = 0; i < load->writers; i++)
        writers[i] = pro_fiber_run(write_records, load, NULL);
    load->began_ns = clock_ns();
    result = pro_await(pro_all(writers, NULL, load->writers));
    wal_close(load->log);
    if (result.error)
        return result;

    result = wal_open(load->path, &load->log, &summary);
    wal_close(load->log);
    if (!result.error && summary.end.records != load->commits)
        errx(1, "the log does not hold the records that were committed");
    return result;
}

static void commit_in_groups(commit_load *load, const char *backend) {
    pro_loop *loop;
    pro_reason why;
    int error = pro_loop_create(&loop, &(pro_loop_options){.backend = backend}, &why);
    if (error)
        errx(error == PRO_EBACKEND ? EXIT_SKIPPED : 1, "%s", why.text);
    pro_result result = pro_block_on(loop, pro_fiber_run(run_writers, load, NULL));
    if (result.error)
        errx(1, "%s: %s", load->path, pro_result_message(result));
    pro_loop_destroy(loop);
}

int main(int argc, char **argv) {
    if (argc < 4 || strtoul(argv[3], NULL, 10) > WRITERS_MAX)
        errx(1, "usage: commits_wal FILE MILLISECONDS WRITERS [BACKEND]");
    commit_load load = {.path = argv[1],
                        .duration_ns = strtoll(argv[2], NULL, 10) * 1000000,
                        .writers = strtoul(argv[3], NULL, 10)};
    if (load.writers)
        commit_in_groups(&load, argv[4]);
    else
        sync_each_record(&load);
    printf("%f\n", (double)load.commits * 1e9 / (double)(load.ended_ns - load.began_ns));
    return unlink(load.path) < 0;
}
