/* Many ops on one handle. */
#include "growth.h"

#include <stdlib.h>
#include <sys/resource.h>

typedef struct sockets {
    pro_handle *near;
    pro_handle *far;
} sockets;

static sockets open_sockets(pro_loop *loop) {
    sockets pair;
    CHECK_OK(pro_socket_pair(loop, &pair.near, &pair.far));
    return pair;
}

static void close_sockets(sockets pair) {
    pro_handle_release(pair.near);
    pro_handle_release(pair.far);
}

GROWTH_TEST(handles, reads_and_writes, 4000) {
    sockets pair = open_sockets(loop);
    char byte;
    wait_and_cancel(loop, pro_read(pair.near, &byte, 1), count);
    crowd *reads = crowd_start(loop, pro_read(pair.near, &byte, 1), count);
    CHECK_EQ(crowd_finish(crowd_start(loop, pro_write(pair.far, "x", 1), count)), 0);
    CHECK_EQ(crowd_finish(reads), 0);
    close_sockets(pair);
}

GROWTH_TEST(handles, writes_to_a_stalled_peer, 10000) {
    static char block[1 << 20];
    sockets pair = open_sockets(loop);
    crowd *writes = crowd_start(loop, pro_write(pair.far, block, sizeof block), count);
    settle(loop);
    crowd_cancel(writes);
    CHECK_GE(crowd_finish(writes), count - 8);
    close_sockets(pair);
}

GROWTH_TEST(handles, closes, 10000) {
    sockets pair = open_sockets(loop);
    crowd *receives = crowd_start(loop, pro_recv(pair.near), count);
    CHECK_EQ(crowd_finish(crowd_start(loop, pro_close(pair.near), count)), 0);
    CHECK_EQ(crowd_finish(receives), count);
    close_sockets(pair);
}

GROWTH_TEST(handles, reader_and_writer, 10000) {
    sockets pair = open_sockets(loop);
    pro_reader *reader;
    pro_writer *writer;
    char line[8];
    CHECK_OK(pro_reader_create(pair.near, &reader));
    CHECK_OK(pro_writer_create(pair.far, 0, &writer));
    wait_and_cancel(loop, pro_read_line(reader, line, sizeof line), count);
    crowd *lines = crowd_start(loop, pro_read_line(reader, line, sizeof line), count);
    crowd *writes = crowd_start(loop, pro_writer_write(writer, "line\n", 5), count);
    CHECK_EQ(crowd_finish(crowd_start(loop, pro_writer_flush(writer), count)), 0);
    CHECK_EQ(crowd_finish(writes) + crowd_finish(lines), 0);
    pro_reader_destroy(reader);
    pro_writer_destroy(writer);
    close_sockets(pair);
}

static pro_handle *open_file(pro_loop *loop) {
    static const char *path;
    path = path ? path : test_path("file");
    pro_result file =
        pro_block_on(loop, pro_open(path, PRO_OPEN_READ | PRO_OPEN_WRITE | PRO_OPEN_CREATE, 0600));
    CHECK_OK(file);
    return file.handle;
}

GROWTH_TEST(handles, file_reads, 4000) {
    pro_handle *file = open_file(loop);
    CHECK_OK(pro_block_on(loop, pro_write_at(file, "x", 1, 0)));
    char *bytes = malloc(count);
    pro_request *reads = calloc(count, sizeof *reads);
    CHECK(bytes && reads);
    for (size_t i = 0; i < count; i++)
        reads[i] = pro_read_at(file, &bytes[i], 1, 0);
    CHECK_BYTES(pro_block_on(loop, pro_all(reads, NULL, count)), count);
    free(reads);
    free(bytes);
    pro_handle_release(file);
}

GROWTH_TEST(handles, syncs, 5000) {
    pro_handle *file = open_file(loop);
    CHECK_EQ(crowd_finish(crowd_start(loop, pro_sync(file), count)), 0);
    crowd *cancelled = crowd_start(loop, pro_sync(file), count);
    for (size_t i = 0; i < count; i++)
        pro_cancel(&cancelled->ops[i]);
    CHECK_GE(crowd_finish(cancelled), 1);
    pro_handle_release(file);
}

GROWTH_TEST(handles, file_lock, 2000) {
    pro_handle *holder = open_file(loop);
    pro_handle *file = open_file(loop);
    CHECK_OK(pro_block_on(loop, pro_lock_file(holder, 0)));
    wait_and_cancel(loop, pro_lock_file(file, PRO_LOCK_WAIT), count);
    CHECK_OK(pro_block_on(loop, pro_close(holder)));
    pro_handle_release(holder);
    CHECK_EQ(crowd_finish(crowd_start(loop, pro_lock_file(file, PRO_LOCK_WAIT), count)), 0);
    CHECK_OK(pro_block_on(loop, pro_close(file)));
    pro_handle_release(file);
}

static void unlock_by_closing(pro_op *op, pro_result result, void *file) {
    (void)op;
    CHECK_OK(result);
    pro_handle_release(file);
}

TEST(handles, waiters_for_one_file_lock_take_turns_to_try_it) {
    enum {
        WAITERS = 100
    };
    pro_handle *holder = open_file(loop);
    CHECK_OK(pro_block_on(loop, pro_lock_file(holder, 0)));
    pro_op *ops = test_alloc(WAITERS * sizeof *ops);
    for (size_t i = 0; i < WAITERS; i++) {
        pro_handle *file = open_file(loop);
        CHECK_OK(
            pro_submit(loop, &ops[i], pro_lock_file(file, PRO_LOCK_WAIT), unlock_by_closing, file));
    }
    uint64_t before = pro_loop_get_pool_stats(loop, PRO_LOOP_POOL_FILES).submitted;
    pro_time began = pro_now();
    turns_during(loop, 200 * PRO_MILLISECOND);
    uint64_t calls = pro_loop_get_pool_stats(loop, PRO_LOOP_POOL_FILES).submitted - before;
    CHECK_LE(calls, 2 * WAITERS + (pro_now() - began) / (5 * PRO_MILLISECOND));
    pro_handle_release(holder);
    CHECK_OK(pro_loop_run(loop));
}

/* Each subscription has a descriptor or two of its own. */
GROWTH_TEST(handles, signal, 6000) {
    struct rlimit limit;
    CHECK_EQ(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = 13000;
    if (setrlimit(RLIMIT_NOFILE, &limit) != 0)
        SKIP("this needs 13,000 descriptors");
    crowd *subscriptions = crowd_start(loop, pro_signal(PRO_SIGUSR1), count);
    settle(loop);
    for (size_t i = 0; i < count; i++)
        pro_cancel(&subscriptions->ops[i]);
    CHECK_EQ(crowd_finish(subscriptions), count);
}

GROWTH_TEST(handles, readiness_waits_that_are_cancelled, 40000) {
    wait_and_cancel(loop, pro_ready(unix_pair(loop).near, PRO_READABLE), count);
}

TEST(handles, a_thousand_readiness_waits_all_hear_of_one_byte) {
    test_pair pair = unix_pair(loop);
    crowd *all = crowd_start(loop, pro_ready(pair.near, PRO_READABLE), 1000);
    settle(loop);
    pro_cancel(&all->ops[63]);
    pro_cancel(&all->ops[500]);
    CHECK_OK(pro_set_interest(&all->ops[700], PRO_WRITABLE));
    RUN_UNTIL(loop, all->ended == 3);
    send_text(pair.far, "x");
    CHECK_EQ(crowd_finish(all), 2);
}
