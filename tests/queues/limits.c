/* A queue's limit and rate, on the real backend. */
#include "queues.h"

#include <stdio.h>

/* A queue whose rate lets nothing start for an hour. */
static pro_queue spent_queue(pro_loop *loop, pro_handle *file) {
    pro_queue queue = queue_with(loop, (pro_queue_options){.name = "spent", .bytes_per_second = 1});
    CHECK_BYTES(run_in(loop, queue, pro_read_at(file, test_alloc(4 * KIB), 4 * KIB, 0)), 4 * KIB);
    return queue;
}

static pro_handle *patterned_file(pro_loop *loop, size_t size) {
    return file_with(loop, "file", test_pattern(size), size);
}

static probe *start_read(pro_loop *loop, pro_queue queue, pro_handle *file) {
    return start_in(loop, queue, pro_read_at(file, test_alloc(1), 1, 0));
}

TEST(limits, a_thousand_calls_go_in_order_within_the_limit) {
    pro_queue queue = queue_with(loop, (pro_queue_options){.in_flight_limit = 1});
    pro_file_info info;
    const char *path = test_path(".");
    probe *calls[1000];
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        calls[i] = start_in(loop, queue, pro_stat(path, &info));
    CHECK_EQ(STAT(queue, waiting), COUNT_OF(calls) - 1);
    CHECK_TEXT(pro_op_describe(&calls[1]->op).state, "in I/O queue");
    while (pro_loop_has_work(loop)) {
        CHECK_LE(STAT(queue, in_flight), 1);
        CHECK_OK(pro_loop_run_once(loop, PRO_FOREVER));
    }
    for (size_t i = 1; i < COUNT_OF(calls); i++) {
        CHECK_OK(calls[i]->result);
        CHECK(calls[i]->order > calls[i - 1]->order);
    }
    pro_queue_stats stats = pro_queue_get_stats(loop, queue);
    CHECK_EQ(stats.started, COUNT_OF(calls));
    CHECK_EQ(stats.waited, COUNT_OF(calls) - 1);
    CHECK_EQ(stats.waiting_peak, COUNT_OF(calls) - 1);
    CHECK_EQ(stats.waiting + stats.in_flight, 0);
    CHECK(stats.wait_longest > 0 && stats.wait_total > stats.wait_longest);
}

/* The bound is a lower one, so a slow machine cannot fail it. */
TEST(limits, a_rate_spreads_a_transfer_out_and_loses_nothing) {
    pro_handle *file = file_with(loop, "file", "", 0);
    pro_queue queue = queue_with(loop, (pro_queue_options){.bytes_per_second = 20 * MIB});
    char *data = test_pattern(MIB + 5);
    char *back = test_alloc(2 * MIB);
    pro_time began = pro_now();
    CHECK_BYTES(run_in(loop, queue, pro_write_at(file, data, MIB + 5, 0)), MIB + 5);
    CHECK_BYTES(run_in(loop, queue, pro_read_at(file, back, 2 * MIB, 0)), MIB + 5);
    CHECK_GE(pro_now() - began, 65 * MS);
    CHECK_MEMORY(back, data, MIB + 5);
    CHECK_EQ(STAT(queue, bytes), 2 * (MIB + 5));
    CHECK_GE(STAT(queue, started), 6);
}

TEST(limits, stream_writes_keep_their_order_across_queues) {
    pro_handle *file = file_with(loop, "file", "", 0);
    pro_queue slow = queue_with(loop, (pro_queue_options){.bytes_per_second = 8 * MIB});
    char *data = test_pattern(400 * KIB);
    start_in(loop, slow, pro_write(file, data, 300 * KIB));
    CHECK_OK(pro_block_on(loop, pro_write(file, data + 300 * KIB, 100 * KIB)));
    char *back = test_alloc(400 * KIB);
    CHECK_BYTES(pro_block_on(loop, pro_read_at(file, back, 400 * KIB, 0)), 400 * KIB);
    CHECK_MEMORY(back, data, 400 * KIB);
}

TEST(limits, a_waiting_call_ends_on_a_cancel_a_deadline_a_close_and_the_loops_end) {
    pro_handle *file = patterned_file(loop, 4 * KIB);
    pro_handle *again = open_handle(loop, pro_open(test_path("file"), PRO_OPEN_READ, 0));
    pro_queue queue = spent_queue(loop, file);
    CHECK_OK(pro_queue_configure(
        loop, queue, &(pro_queue_options){.bytes_per_second = 1, .in_flight_limit = 2}));
    probe *reads[5];
    for (size_t i = 0; i < COUNT_OF(reads); i++)
        reads[i] = start_read(loop, queue, i == 2 ? again : file);
    CHECK_QUIET(loop);
    CHECK_BYTES(finish(start_read(loop, PRO_QUEUE_DEFAULT, file)), 1);
    pro_cancel(&reads[0]->op);
    CHECK_ERROR(finish(reads[0]), PRO_ECANCELED);
    pro_set_deadline(&reads[4]->op, pro_now() + MS);
    CHECK_ERROR(finish(reads[4]), PRO_ETIMEDOUT);
    CHECK_OK(run_in(loop, queue, pro_close(again)));
    CHECK(finish(reads[2]).error);
    CHECK_EQ(STAT(queue, cancelled), 3);
    CHECK_EQ(STAT(queue, waiting), 2);
    CHECK_OK(pro_loop_destroy(loop));
    CHECK_ERROR(reads[1]->result, PRO_ECANCELED);
    CHECK_ERROR(reads[3]->result, PRO_ECANCELED);
}

TEST(limits, a_cancelled_write_reports_the_pieces_that_it_wrote) {
    pro_handle *file = file_with(loop, "file", "", 0);
    pro_queue queue = queue_with(loop, (pro_queue_options){.bytes_per_second = 1});
    probe *writing = start_in(loop, queue, pro_write_at(file, test_pattern(MIB), MIB, 0));
    RUN_UNTIL(loop, STAT(queue, waiting));
    pro_cancel(&writing->op);
    CHECK_ERROR(finish(writing), PRO_ECANCELED);
    pro_file_info info;
    CHECK_OK(pro_block_on(loop, pro_stat_handle(file, &info)));
    CHECK_EQ(writing->result.bytes, 64 * KIB);
    CHECK_EQ(info.size, 64 * KIB);
}

TEST(limits, a_write_that_appends_or_syncs_stays_whole) {
    unsigned flags = PRO_OPEN_WRITE | PRO_OPEN_CREATE | PRO_OPEN_APPEND;
    pro_handle *log = open_handle(loop, pro_open(test_path("log"), flags, 0600));
    char *data = test_pattern(256 * KIB);
    pro_request writes[] = {
        pro_write(log, data, 256 * KIB),
        pro_write_with(pro_write_at(file_with(loop, "file", "", 0), data, 256 * KIB, 0),
                       PRO_WRITE_SYNC)};
    for (size_t i = 0; i < COUNT_OF(writes); i++) {
        pro_queue queue = queue_with(loop, (pro_queue_options){.bytes_per_second = 1});
        CHECK_BYTES(run_in(loop, queue, writes[i]), 256 * KIB);
        CHECK_EQ(STAT(queue, bytes), 256 * KIB);
    }
}

/* Both would share the first one's call. */
TEST(limits, a_full_queues_sync_does_not_hold_up_another_queues) {
    pro_handle *file = patterned_file(loop, 4 * KIB);
    pro_queue queue = spent_queue(loop, file);
    CHECK_OK(pro_queue_configure(
        loop, queue, &(pro_queue_options){.bytes_per_second = 1, .in_flight_limit = 1}));
    probe *reading = start_read(loop, queue, file);
    probe *syncing = start_in(loop, queue, pro_sync(file));
    CHECK_OK(pro_block_on(loop, pro_sync(file)));
    CHECK_OK(finish(syncing));
    CHECK_EQ(reading->finals, 0);
    CHECK_EQ(STAT(queue, in_flight), 0);
}

static pro_handle *durable_file(pro_loop *loop) {
    unsigned flags = PRO_OPEN_READ | PRO_OPEN_WRITE | PRO_OPEN_CREATE | PRO_OPEN_DATA_SYNC;
    return open_handle(loop, pro_open(test_path("durable"), flags, 0600));
}

/* The first waits for the rate, the second for a place. */
TEST(limits, durable_writes_that_wait_hold_up_no_sync_and_no_other_write) {
    pro_queue queue = spent_queue(loop, patterned_file(loop, 4 * KIB));
    CHECK_OK(pro_queue_configure(
        loop, queue, &(pro_queue_options){.bytes_per_second = 1, .in_flight_limit = 1}));
    pro_handle *file = file_with(loop, "log", "", 0);
    probe *slow[3];
    for (size_t i = 0; i < COUNT_OF(slow); i++)
        slow[i] = start_in(loop, queue,
                           pro_write_with(pro_write_at(file, "s", 1, i + 1), PRO_WRITE_DURABLE));
    CHECK_OK(pro_block_on(loop, pro_sync(file)));
    CHECK_BYTES(pro_block_on(loop, pro_write_with(pro_write(file, "f", 1), PRO_WRITE_SYNC)), 1);
    CHECK_EQ(STAT(queue, waiting), COUNT_OF(slow));

    pro_cancel(&slow[2]->op);
    CHECK_ERROR(finish(slow[2]), PRO_ECANCELED);
    CHECK_OK(pro_queue_configure(loop, queue, NULL));
    CHECK_BYTES(finish(slow[0]), 1);
    CHECK_BYTES(finish(slow[1]), 1);
    char found[4];
    CHECK_BYTES(pro_block_on(loop, pro_read_at(file, found, sizeof found, 0)), 3);
    CHECK_MEMORY(found, "fss", 3);
}

/* The first waits between two steps, the second for the queue's one thread. */
BARE_TEST(limits, durable_copies_that_wait_hold_up_no_sync) {
    pro_loop *loop = test_loop(&(pro_loop_options){.file_threads = 1});
    pro_handle *source = patterned_file(loop, 256 * KIB), *file = durable_file(loop);
    pro_queue queue = queue_with(loop, (pro_queue_options){.bytes_per_second = 1});
    probe *copies[] = {start_in(loop, queue, pro_write_zeros(file, 256 * KIB, 2 * MIB)),
                       start_in(loop, queue, pro_copy_range(source, 0, file, 0, 256 * KIB))};
    CHECK_OK(pro_block_on(loop, pro_sync(file)));
    RUN_UNTIL(loop, STAT(queue, waiting));
    CHECK_OK(pro_block_on(loop, pro_sync(file)));
    CHECK_EQ(copies[0]->finals + copies[1]->finals, 0);
    CHECK_OK(pro_queue_configure(loop, queue, NULL));
    CHECK_BYTES(finish(copies[0]), 2 * MIB);
    CHECK_BYTES(finish(copies[1]), 256 * KIB);
}

/* The other queue's waiting read keeps it a user of the device, so that the large one is cut. */
BARE_TEST(limits, a_large_read_from_the_cache_lets_other_work_in_between_its_pieces) {
    pro_loop *loop = test_loop(&(pro_loop_options){.disk_window = 128 * KIB});
    pro_handle *file = patterned_file(loop, MIB);
    start_read(loop, spent_queue(loop, file), file);
    char *data = test_alloc(MIB);
    probe *cancelled = start(loop, pro_read_at(file, data, MIB, 0));
    pro_cancel(&cancelled->op);
    CHECK_ERROR(finish(cancelled), PRO_ECANCELED);
    CHECK_LE(cancelled->result.bytes, 64 * KIB);
    CHECK_BYTES(pro_block_on(loop, pro_read_at(file, data, MIB, 0)), MIB);
    CHECK_MEMORY(data, test_pattern(MIB), MIB);
    CHECK_EQ(STAT(PRO_QUEUE_DEFAULT, in_flight), 0);
}

TEST(limits, new_options_apply_to_calls_that_wait) {
    pro_handle *file = patterned_file(loop, 4 * KIB);
    pro_queue queue = spent_queue(loop, file);
    probe *reading = start_read(loop, queue, file);
    settle(loop);
    CHECK_EQ(reading->finals, 0);
    CHECK_OK(pro_queue_configure(loop, queue, NULL));
    CHECK_BYTES(finish(reading), 1);
}

TEST(limits, copies_replacements_and_zeros_keep_to_the_rate) {
    size_t size = 300 * KIB;
    pro_handle *file = patterned_file(loop, size);
    pro_handle *target = file_with(loop, "target", "", 0);
    pro_request requests[] = {
        pro_copy_file(NULL, test_path("file"), NULL, test_path("copy"), 0),
        pro_copy_range(file, 0, target, 0, size),
        pro_replace_file(NULL, test_path("new"), test_pattern(size), size, 0600),
        pro_write_zeros(target, size, 2 * MIB)};
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        pro_queue queue = queue_with(loop, (pro_queue_options){.bytes_per_second = 1});
        probe *cancelled = start_in(loop, queue, requests[i]);
        RUN_UNTIL(loop, STAT(queue, waiting));
        pro_cancel(&cancelled->op);
        CHECK_ERROR(finish(cancelled), PRO_ECANCELED);
        if (i == 0)
            pro_block_on(loop, pro_unlink(NULL, test_path("copy")));

        probe *resumed = start_in(loop, queue, requests[i]);
        RUN_UNTIL(loop, STAT(queue, waiting));
        CHECK_OK(pro_queue_configure(loop, queue, NULL));
        CHECK_OK(finish(resumed));
        CHECK_GE(STAT(queue, bytes), size);
    }
    const char *results[] = {"copy", "target", "new"};
    for (size_t i = 0; i < COUNT_OF(results); i++)
        expect_bytes(open_handle(loop, pro_open(test_path(results[i]), PRO_OPEN_READ, 0)),
                     test_pattern(size), size);
}

TEST(limits, the_loops_end_stops_a_copy_that_waits) {
    pro_queue queue = spent_queue(loop, patterned_file(loop, MIB));
    probe *copying =
        start_in(loop, queue, pro_copy_file(NULL, test_path("file"), NULL, test_path("copy"), 0));
    RUN_UNTIL(loop, STAT(queue, waiting));
    CHECK_OK(pro_loop_destroy(loop));
    CHECK_ERROR(copying->result, PRO_ECANCELED);
}

static int append_text(const char *text, size_t size, void *all) {
    size_t used = strlen(all);
    snprintf((char *)all + used, 4 * KIB - used, "%.*s", (int)size, text);
    return 0;
}

TEST(limits, the_dump_shows_each_queue) {
    pro_handle *file = patterned_file(loop, 4 * KIB);
    start_read(loop, spent_queue(loop, file), file);
    char *text = test_alloc(4 * KIB);
    CHECK_OK(pro_loop_dump(loop, append_text, text));
    CHECK_CONTAINS(text, "queue \"default\": 0 waiting");
    CHECK_CONTAINS(text, "queue \"spent\": 1 waiting, 0 in flight, 0 of 1 had to wait");
}

static int copy_in_new_queue(pro_loop *loop, pro_handle *from, pro_handle *to) {
    pro_queue queue;
    int error = pro_queue_create(loop, &(pro_queue_options){.in_flight_limit = 1}, &queue);
    if (error)
        return error;
    char byte;
    pro_request parts[] = {pro_copy_range(from, 0, to, 0, KIB), pro_sync(to),
                           pro_read_at(from, &byte, 1, 0)};
    error = run_in(loop, queue, pro_all(parts, NULL, COUNT_OF(parts))).error;
    CHECK_EQ(STAT(queue, waiting) + STAT(queue, in_flight), 0);
    return error;
}

BARE_TEST(limits, a_lack_of_memory_at_any_point_fails_only_the_request) {
    for (uint64_t allowed = 0;; allowed++) {
        pro_loop *loop = test_loop(NULL);
        char name[32];
        snprintf(name, sizeof name, "from %u", (unsigned)allowed);
        pro_handle *from = file_with(loop, name, test_pattern(KIB), KIB);
        snprintf(name, sizeof name, "to %u", (unsigned)allowed);
        pro_handle *to = file_with(loop, name, "", 0);
        memory_fail_after(allowed);
        int error = copy_in_new_queue(loop, from, to);
        bool refused = memory_restore();
        CHECK(!error || (refused && error == PRO_ENOMEM));
        CHECK_OK(copy_in_new_queue(loop, from, to));
        CHECK_OK(pro_loop_destroy(loop));
        if (!refused)
            return;
    }
}
