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
    CHECK_EQ(replay(expect_value, &shared).end.records, RECORDS);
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
    const uint64_t first = 2 * (uint64_t)WAL_MARK_SIZE;
    wal *log = open_log(&summary);
    append(log, "111", 3);
    append(log, "222", 3);
    append(log, "333", 3);
    pro_result whole = pro_await(pro_read_file(test_path("log"), 0)); /* nothing is marked yet */
    CHECK_OK(whole);
    wal_close(log);

    for (size_t size = first; size <= first + 3 * each; size++) {
        CHECK_EQ(unlink(test_path("log")), 0);
        CHECK_OK(pro_await(pro_write_file(test_path("log"), whole.pointer, size)));
        uint64_t count = (size - first) / each + 1;
        log = open_log(&summary);
        CHECK_LE(summary.torn_size, (size - first) % each);
        CHECK_EQ(append(log, "+", 1), count);
        wal_close(log);
        summary = replay(expect_digit, &count);
        CHECK_EQ(summary.end.records, count);
        CHECK_EQ(summary.torn_size, 0);
    }
    pro_result_release(&whole);
    return (pro_result){0};
}

TEST(wal, goes_on_after_a_cut_at_every_byte) {
    in_fiber(loop, cut_and_reopen);
}

/* Mostly small, so that direct writes follow buffered ones and cross the ends of prepared space. */
static size_t size_of_record(uint64_t number) {
    return number % 50 == 0 ? 70000 : number * 997 % 9000;
}

static pro_result expect_pattern(wal_record record, void *pattern) {
    CHECK_EQ(record.size, size_of_record(record.number));
    CHECK_MEMORY(record.data, (const char *)pattern + record.number, record.size);
    return (pro_result){0};
}

static pro_result append_all_sizes(void *arg) {
    (void)arg;
    char *pattern = test_alloc(71000);
    for (size_t i = 0; i < 71000; i++)
        pattern[i] = (char)test_random(256);
    uint64_t number = 0, size = 2 * (uint64_t)WAL_MARK_SIZE;
    pro_file_info info;
    for (int run = 0; run < 2; run++) {
        wal *log = open_log(&(wal_summary){0});
        for (int i = 0; i < 270; i++) {
            number++;
            CHECK_EQ(append(log, pattern + number, size_of_record(number)), number);
            size += WAL_RECORD_HEADER_SIZE + size_of_record(number);
        }
        wal_summary open = replay(expect_pattern, pattern);
        CHECK(open.end.records == number && !open.torn_size);
        CHECK_EQ(open.end.mark.records, number - 270 + 256);
        CHECK_OK(pro_await(pro_stat(test_path("log"), &info)));
        CHECK(info.size > size);
        wal_close(log);
        CHECK_EQ(replay(expect_pattern, pattern).end.mark.records, number);
        CHECK_OK(pro_await(pro_stat(test_path("log"), &info)));
        CHECK_EQ(info.size, size);
    }
    return (pro_result){0};
}

TEST(wal, prepares_space_while_it_is_open_and_gives_it_back) {
    in_fiber(loop, append_all_sizes);
}

/* By now the reader has read zeros where these go. */
static pro_result append_behind_the_reader(wal_record record, void *log) {
    static const char large[300000];
    if (record.number == 1) {
        append(log, large, sizeof large);
        append(log, large, sizeof large);
        append(log, "last", 4);
    }
    return (pro_result){0};
}

static pro_result read_beside_a_writer(void *arg) {
    (void)arg;
    wal *log = open_log(&(wal_summary){0});
    append(log, "first", 5);
    CHECK_EQ(replay(append_behind_the_reader, log).end.records, 4);
    wal_close(log);
    return (pro_result){0};
}

TEST(wal, a_reader_that_a_writer_overtakes_sees_no_damage) {
    in_fiber(loop, read_beside_a_writer);
}

static pro_result add_without_memory(void *arg) {
    (void)arg;
    static const char large[1 << 20];
    wal *log = open_log(&(wal_summary){0});
    memory_fail_after(0);
    pro_result added = wal_add(log, large, sizeof large);
    memory_restore();
    CHECK_ERROR(added, PRO_ENOMEM);
    CHECK_EQ(append(log, "one", 3), 1);
    wal_close(log);
    CHECK_EQ(replay(NULL, NULL).end.records, 1);
    return (pro_result){0};
}

TEST(wal, a_record_that_gets_no_memory_fails_alone) {
    in_fiber(loop, add_without_memory);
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
    CHECK_EQ(replay(NULL, NULL).end.records, 2);
    return (pro_result){0};
}

TEST(wal, a_cancelled_committer_loses_no_record_of_another) {
    in_fiber(loop, cancel_a_committer);
}
