/* The log as a program uses it: many writers, and reopening. */
#include "support/posix.h"
#include "wal/log.h"

#include <stdio.h>

enum {
    WRITERS = 64,
    RECORDS_EACH = 5,
    RECORDS = WRITERS * RECORDS_EACH
};

typedef struct crowd {
    wal *log;
    int next_value;
    int value_of[RECORDS + 1]; /* by record number */
    uint64_t last_seen_durable;
    int commits;
} crowd;

static void in_fiber(pro_loop *loop, pro_fiber_fn *body) {
    CHECK_OK(pro_block_on(loop, pro_fiber_run(body, NULL, NULL)));
}

static wal *open_log(wal_summary *summary) {
    wal *log;
    CHECK_OK(wal_open(test_path("log"), &log, summary));
    return log;
}

static uint64_t append(wal *log, const void *data, size_t size) {
    pro_result added = wal_add(log, data, size);
    CHECK_OK(added);
    CHECK_OK(wal_commit(log, (uint64_t)added.number));
    return (uint64_t)added.number;
}

static wal_summary replay(wal_visit_fn *visit, void *arg) {
    pro_result opened = pro_await(pro_open(test_path("log"), PRO_OPEN_READ, 0));
    CHECK_OK(opened);
    wal_summary summary;
    CHECK_OK(wal_replay(opened.handle, visit, arg, &summary));
    pro_handle_release(opened.handle);
    return summary;
}

static pro_result write_some(void *arg) {
    crowd *shared = arg;
    for (int i = 0; i < RECORDS_EACH; i++) {
        int value = ++shared->next_value;
        uint64_t number = append(shared->log, &value, sizeof value);
        uint64_t durable = wal_last_durable(shared->log);
        CHECK(number <= durable && durable <= RECORDS);
        shared->value_of[number] = value;
        shared->commits += durable != shared->last_seen_durable;
        shared->last_seen_durable = durable;
    }
    return (pro_result){0};
}

static pro_result expect_value(wal_record record, void *arg) {
    CHECK_EQ(record.size, sizeof(int));
    CHECK_MEMORY(record.data, &((crowd *)arg)->value_of[record.number], sizeof(int));
    return (pro_result){0};
}

static pro_result write_together(void *arg) {
    (void)arg;
    crowd shared = {.log = open_log(&(wal_summary){0})};
    pro_request writers[WRITERS];
    for (int i = 0; i < WRITERS; i++)
        writers[i] = pro_fiber_run(write_some, &shared, NULL);
    CHECK_OK(pro_await(pro_all(writers, NULL, WRITERS)));
    wal_close(shared.log);
    CHECK_LE(shared.commits, 2 * RECORDS_EACH + 1);
    CHECK_EQ(replay(expect_value, &shared).records, RECORDS);
    return (pro_result){0};
}

TEST(wal, many_writers_share_their_syncs) {
    in_fiber(loop, write_together);
}

static pro_result expect_digit(wal_record record, void *count) {
    bool is_new = record.number == *(uint64_t *)count;
    CHECK_EQ(record.size, is_new ? 1 : 3);
    CHECK_EQ(record.data[0], is_new ? '+' : '0' + record.number);
    return (pro_result){0};
}

static pro_result cut_and_reopen(void *arg) {
    (void)arg;
    const uint64_t each = WAL_RECORD_HEADER_SIZE + 3;
    wal_summary summary;
    wal *log = open_log(&summary);
    append(log, "111", 3);
    append(log, "222", 3);
    append(log, "333", 3);
    wal_close(log);
    pro_result whole = pro_await(pro_read_file(test_path("log"), 0));
    CHECK_BYTES(whole, WAL_FILE_HEADER_SIZE + 3 * each);

    for (size_t size = 0; size <= whole.bytes; size++) {
        CHECK_EQ(unlink(test_path("log")), 0);
        CHECK_OK(pro_await(pro_write_file(test_path("log"), whole.pointer, size)));
        bool has_header = size >= WAL_FILE_HEADER_SIZE;
        uint64_t count = (has_header ? (size - WAL_FILE_HEADER_SIZE) / each : 0) + 1;
        log = open_log(&summary);
        CHECK_EQ(summary.torn_size, has_header ? (size - WAL_FILE_HEADER_SIZE) % each : size);
        CHECK_EQ(append(log, "+", 1), count);
        wal_close(log);
        summary = replay(expect_digit, &count);
        CHECK_EQ(summary.records, count);
        CHECK_EQ(summary.torn_size, 0);
    }
    pro_result_release(&whole);
    return (pro_result){0};
}

TEST(wal, goes_on_after_a_cut_at_every_byte) {
    in_fiber(loop, cut_and_reopen);
}

static pro_result commit_first(void *log) {
    return wal_commit(log, 1);
}

static pro_result cancel_a_committer(void *arg) {
    (void)arg;
    wal *log = open_log(&(wal_summary){0});
    CHECK_OK(wal_add(log, "one", 3));
    CHECK_OK(wal_add(log, "two", 3));
    pro_fiber *committer;
    CHECK_OK(pro_spawn(pro_fiber_loop(), commit_first, log, NULL, &committer));
    for (int turn = 0; turn < 3; turn++)
        CHECK_OK(pro_yield());
    pro_fiber_cancel(committer);
    CHECK_OK(wal_commit(log, 2));
    CHECK_OK(pro_await(pro_join(committer)));
    pro_fiber_release(committer);
    CHECK_ERROR(wal_commit(log, 3), PRO_EINVAL);
    CHECK_ERROR(wal_add(log, "", WAL_RECORD_MAX + 1), PRO_ETOOLONG);
    wal_close(log);
    CHECK_EQ(replay(NULL, NULL).records, 2);
    return (pro_result){0};
}

TEST(wal, a_cancelled_committer_loses_no_record_of_another) {
    in_fiber(loop, cancel_a_committer);
}
