/* Writes with PRO_OPEN_DATA_SYNC that fail, or overlap one that does. This file's pwritev stands in
 * for the C library's, which pro_copy_range calls on every backend. */
#include "storage.h"
#include "support/posix.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <sys/uio.h>

/* The nth write at this offset posts `entered`, waits for the nth release, and then fails if there
 * is an `error`. */
#define SLOW_OFFSET 77777

static struct {
    sem_t entered;
    sem_t turns[2];
    atomic_uint held;
    unsigned released;
    int error;
} disk;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) ssize_t pwritev(int fd, const struct iovec *pieces,
                                                       int count, off_t offset) {
    if (offset == SLOW_OFFSET) {
        sem_t *turn = &disk.turns[disk.held++ % 2];
        CHECK(sem_post(&disk.entered) == 0 && sem_wait(turn) == 0);
        errno = disk.error;
        if (disk.error)
            return -1;
    }
    return syscall(SYS_pwritev, (long)fd, pieces, (long)count, (long)offset, (long)(offset >> 32));
}

typedef struct scene {
    pro_handle *folder;
    pro_handle *source;
    pro_handle *file;
} scene;

static scene open_files(pro_loop *loop) {
    CHECK(sem_init(&disk.entered, 0, 0) == 0 && sem_init(&disk.turns[0], 0, 0) == 0 &&
          sem_init(&disk.turns[1], 0, 0) == 0);
    pro_handle *folder = make_folder(loop, "folder");
    return (scene){folder, make_file(folder, "source", "s", 1),
                   open_in(folder, "file", READ_WRITE | PRO_OPEN_CREATE | PRO_OPEN_DATA_SYNC)};
}

static probe *start_slow_write(const scene *files) {
    pro_loop *loop = pro_handle_loop(files->file);
    probe *slow = start(loop, pro_copy_range(files->source, 0, files->file, SLOW_OFFSET, 1));
    while (sem_trywait(&disk.entered) != 0)
        CHECK_OK(pro_loop_run_once(loop, PRO_MILLISECOND));
    return slow;
}

static pro_result finish_slow_write(probe *slow, int error) {
    disk.error = error;
    CHECK_EQ(sem_post(&disk.turns[disk.released++ % 2]), 0);
    return finish(slow);
}

static void wait_for_contents(const scene *files, const char *text) {
    pro_loop *loop = pro_handle_loop(files->file);
    char found[16] = "";
    while (strcmp(found, text) != 0)
        RUN(pro_read_at(files->file, found, strlen(text), 0));
    turns_during(loop, 20 * PRO_MILLISECOND);
}

enum {
    STREAM_WRITE,
    SYNC = 4,
    OVERLAPPING
};

/* One op of each kind, whose calls all succeed while the slow write is under way. */
static void start_overlapping(const scene *files, probe *ops[OVERLAPPING]) {
    pro_loop *loop = pro_handle_loop(files->file);
    static char c[] = "c";
    ops[STREAM_WRITE] = start(loop, pro_write(files->file, "a", 1));
    ops[1] = start(loop, pro_write_at(files->file, "b", 1, 1));
    ops[2] = start(loop, pro_writev_at(files->file, &(pro_iovec){c, 1}, 1, 2));
    ops[3] = start(loop, pro_copy_range(files->source, 0, files->file, 3, 1));
    ops[SYNC] = start(loop, pro_sync_data(files->file));
    wait_for_contents(files, "abcs");
    for (int i = 0; i < OVERLAPPING; i++)
        CHECK_EQ(ops[i]->finals, 0);
}

TEST(data_sync, a_failure_reaches_everything_that_overlapped_it) {
    scene files = open_files(loop);
    probe *slow = start_slow_write(&files), *ops[OVERLAPPING];
    start_overlapping(&files, ops);
    CHECK_ERROR(finish_slow_write(slow, ENOSPC), PRO_ENOSPC);
    for (int i = 0; i < OVERLAPPING; i++) {
        pro_result result = finish(ops[i]);
        CHECK_ERROR(result, i == STREAM_WRITE || i == SYNC ? PRO_EUNSYNCED : PRO_ENOSPC);
        CHECK_EQ(result.bytes, i == STREAM_WRITE);
    }
    CHECK_BYTES(RUN(pro_write_at(files.file, "again", 5, 0)), 5);
    GIVES(pro_sync(files.file), PRO_EUNSYNCED);
}

TEST(data_sync, a_cancel_or_a_deadline_ends_the_wait_of_a_sync_but_not_of_the_next) {
    scene files = open_files(loop);
    probe *slow = start_slow_write(&files);
    GIVES(pro_timeout(pro_sync(files.file), 10 * PRO_MILLISECOND), PRO_ETIMEDOUT);
    probe *cancelled = start(loop, pro_sync(files.file)), *next = start(loop, pro_sync(files.file));
    turns_during(loop, 10 * PRO_MILLISECOND);
    pro_cancel(&cancelled->op);
    CHECK_ERROR(finish(cancelled), PRO_ECANCELED);
    turns_during(loop, 10 * PRO_MILLISECOND);
    CHECK_EQ(next->finals, 0);
    CHECK_ERROR(finish_slow_write(slow, EIO), PRO_EIO);
    CHECK_ERROR(finish(next), PRO_EUNSYNCED);
}

TEST(data_sync, a_write_that_a_queue_has_let_go_is_waited_for_again) {
    scene files = open_files(loop);
    pro_queue queue;
    CHECK_OK(pro_queue_create(loop, &(pro_queue_options){.bytes_per_second = 10}, &queue));
    pro_request copy = pro_copy_range(files.source, 0, files.file, SLOW_OFFSET, 1);
    probe *slow = start(loop, pro_in_queue(copy, queue)), *ops[OVERLAPPING];
    while (sem_trywait(&disk.entered) != 0)
        CHECK_OK(pro_loop_run_once(loop, PRO_MILLISECOND));
    start_overlapping(&files, ops);
    CHECK_ERROR(finish_slow_write(slow, EIO), PRO_EIO);
    CHECK_ERROR(finish(ops[SYNC]), PRO_EUNSYNCED);
}

TEST(data_sync, a_close_does_not_hide_the_result_of_a_write_that_was_made) {
    scene files = open_files(loop);
    probe *slow = start_slow_write(&files), *ops[OVERLAPPING];
    start_overlapping(&files, ops);
    probe *closing = start(loop, pro_close(files.file));
    CHECK_BYTES(finish_slow_write(slow, 0), 1);
    for (int i = 0; i < SYNC; i++)
        CHECK_BYTES(finish(ops[i]), 1);
    CHECK_OK(finish(closing));
}

BARE_TEST(data_sync, a_write_does_not_wait_for_those_that_start_after_its_call) {
    pro_loop *loop = test_loop(&(pro_loop_options){.backend = "poll", .file_threads = 2});
    scene files = open_files(loop);
    probe *first = start_slow_write(&files);
    probe *write = start(loop, pro_write_at(files.file, "a", 1, 0));
    CHECK_EQ(info_of(files.file).size, 1); /* it follows the write on the one free thread */
    probe *second = start_slow_write(&files);
    CHECK_EQ(sem_post(&disk.turns[disk.released++ % 2]), 0);
    CHECK_BYTES(finish(write), 1);
    CHECK_BYTES(finish_slow_write(second, 0), 1);
    CHECK_BYTES(finish(first), 1);
}

TEST(data_sync, a_refusal_loses_nothing_and_an_io_error_ends_all_writing) {
    scene files = open_files(loop);
    probe *slow = start_slow_write(&files);
    probe *write = start(loop, pro_write_at(files.file, "a", 1, 0));
    CHECK_ERROR(finish_slow_write(slow, EFBIG), PRO_EFBIG);
    CHECK_BYTES(finish(write), 1);
    DOES(pro_sync(files.file));

    CHECK_ERROR(finish_slow_write(start_slow_write(&files), EIO), PRO_EIO);
    GIVES(pro_send_file(files.file, files.source, 0, 1), PRO_EUNSYNCED);
    GIVES(pro_write(files.file, "b", 1), PRO_EUNSYNCED);
}

TEST(data_sync, a_source_that_cannot_be_read_is_no_failure_of_the_destination) {
    scene files = open_files(loop);
    pro_result faulty = RUN(pro_open("/proc/self/mem", PRO_OPEN_READ, 0)); /* nothing is at 0 */
    if (faulty.error)
        SKIP("there is no file whose reads give EIO");
    GIVES(pro_copy_range(keep(faulty.handle), 0, files.file, 0, 1), PRO_EIO);
    GIVES(pro_send_file(files.file, faulty.handle, 0, 1), PRO_EIO);
    pro_result sent = RUN(pro_send_file(files.file, files.source, 0, 2));
    CHECK(sent.error == PRO_EOF && sent.bytes == 1);
    DOES(pro_sync(files.file));
}

TEST(data_sync, many_at_once_all_complete_even_when_memory_runs_out) {
    enum {
        COUNT = 320
    };
    scene files = open_files(loop);
    char *data = test_pattern(COUNT);
    probe *writes[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        if (i == COUNT / 2)
            memory_fail_after(0);
        writes[i] = start(loop, pro_write_at(files.file, data + i, 1, i));
    }
    CHECK(memory_restore());
    for (size_t i = 0; i < COUNT; i++) {
        if (finish(writes[i]).error == PRO_ENOMEM)
            restart(writes[i], pro_write_at(files.file, data + i, 1, i));
    }
    RUN_UNTIL(loop, pro_loop_get_stats(loop).ops_in_flight == 0);
    DOES(pro_sync(files.file));
    expect_file(files.folder, "file", data, COUNT);
}
