/* Everything at once, when memory runs out and when the loop goes. */
#include "support/async.h"

typedef struct workload {
    pro_stream *stream;
    pro_channel *channel;
    pro_semaphore *semaphore;
    pro_event *event;
    pro_reader *reader;
    pro_writer *writer;
    pro_promise *promise;
    pro_future *chain;
    int cleanups;
    int item;
    char line[8];
    probe *probes[12];
} workload;

/* Starts one of everything, to wait for ever. What could not be made is NULL, and is refused. */
static void begin(workload *all, pro_loop *loop, test_pair pair) {
    static const char backlog[4 << 20];
    pro_stream_create(loop, pro_interval(HOUR), 0, &all->stream);
    pro_channel_create(loop, sizeof all->item, 0, NULL, &all->channel);
    pro_semaphore_create(loop, 0, &all->semaphore);
    pro_event_create(loop, &all->event);
    pro_reader_create(pair.near, &all->reader);
    pro_writer_create(pair.near, 0, &all->writer);
    pro_future *chain = pro_future_timeout(pro_promise_create(loop, &all->promise), HOUR);
    all->chain = pro_finally(pro_map(chain, add_one, NULL), count_call, &all->cleanups);

    pro_request receive = pro_channel_recv(all->channel, &all->item);
    pro_request inner[] = {pro_never(), pro_read_file("/", 0)};
    pro_request outer[] = {pro_never(), pro_all(inner, NULL, 2), pro_next(all->stream)};
    pro_request requests[COUNT_OF(all->probes)] = {
        pro_next(all->stream),
        receive,
        pro_select(&receive, 1),
        pro_semaphore_acquire(all->semaphore),
        pro_event_wait(all->event),
        pro_read_line(all->reader, all->line, sizeof all->line),
        pro_writer_write(all->writer, backlog, sizeof backlog),
        pro_writer_flush(all->writer),
        pro_future_wait(all->chain),
        pro_future_consume(pro_future_delayed(loop, HOUR, pro_result_of_number(1))),
        pro_sequence(outer, NULL, 3),
        pro_read_to_end(pair.near, 0)};
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        all->probes[i] = start(loop, requests[i]);
}

static void give_up(workload *all) {
    pro_stream_destroy(all->stream);
    pro_channel_destroy(all->channel);
    pro_semaphore_destroy(all->semaphore);
    pro_event_destroy(all->event);
    pro_reader_destroy(all->reader);
    pro_writer_destroy(all->writer);
    pro_promise_release(all->promise);
    pro_future_release(all->chain);
}

static void check_all_failed_once(workload *all) {
    CHECK_EQ(all->cleanups, 1);
    for (size_t i = 0; i < COUNT_OF(all->probes); i++) {
        CHECK_EQ(all->probes[i]->finals, 1);
        CHECK(all->probes[i]->result.error != 0);
        pro_result_release(&all->probes[i]->result);
    }
}

TEST(shortage, the_loop_goes_first) {
    workload all = {0};
    begin(&all, loop, unix_pair(loop));
    settle(loop);
    for (size_t i = 0; i < COUNT_OF(all.probes); i++)
        CHECK_EQ(all.probes[i]->finals, 0);
    CHECK_OK(pro_loop_destroy(loop));
    check_all_failed_once(&all);
    give_up(&all);
}

TEST(shortage, the_objects_go_first) {
    workload all = {0};
    begin(&all, loop, unix_pair(loop));
    give_up(&all);
    CHECK_OK(pro_loop_destroy(loop));
    check_all_failed_once(&all);
}

BARE_TEST(shortage, any_allocation_may_fail) {
    bool refused = true;
    for (uint64_t allowed = 0; refused; allowed++) {
        pro_loop *loop = test_loop(NULL);
        test_pair pair = unix_pair(loop);
        workload all = {0};
        memory_fail_after(allowed);
        begin(&all, loop, pair);
        settle(loop);
        CHECK_OK(pro_loop_destroy(loop));
        refused = memory_restore();
        CHECK(refused || allowed > 0);
        check_all_failed_once(&all);
        give_up(&all);
    }
}

TEST(shortage, a_chain_that_cannot_grow_cleans_up_only_after_its_op) {
    int cleanups = 0;
    pro_future *future = pro_async(loop, pro_never());
    memory_fail_after(0);
    for (int i = 0; i < 10000; i++)
        future = pro_map(future, add_one, NULL);
    future = pro_finally(future, count_call, &cleanups);
    CHECK(memory_restore());
    CHECK_EQ(cleanups, 0);
    CHECK_ERROR(outcome_of(loop, future), PRO_ENOMEM);
    CHECK_EQ(cleanups, 1);
}
