/* inspected.sh checks the JSON itself. */
#include "watching.h"

static const char *json_of(pro_trace *trace) {
    page *out = test_alloc(sizeof *out);
    CHECK_OK(pro_trace_write(&trace, 1, write_to_page, out));
    pro_trace_destroy(trace);
    return out->text;
}

TEST(trace, records_without_allocating_and_outlives_its_loop) {
    test_pair pair = tcp_pair(loop);
    pro_trace_mark(loop, "too early");
    CHECK_OK(pro_trace_start(loop, &(pro_trace_options){.events = 200}));
    uint64_t allocations = memory_allocations();
    run_slow_handler(loop);
    CHECK_EQ(memory_allocations(), allocations);
    send_text(pair.far, "hello");
    start(loop, pro_never());
    pro_trace *trace = pro_trace_stop(loop);
    CHECK(!pro_trace_stop(loop));
    CHECK_OK(pro_loop_destroy(loop));
    const char *json = json_of(trace);
    CHECK_CONTAINS(json, "\"name\":\"slow_handler\"");
    CHECK_CONTAINS(json, "\"bytes\":5,\"fd\":");
    CHECK_EQ(count_in(json, "\"unfinished\":true"), 1);
    CHECK_EQ(count_in(json, "too early"), 0);
    CHECK_CONTAINS(json, "\"dropped\":0}");
}

TEST(trace, keeps_the_latest_events_even_beside_a_crowd_of_pending_ops) {
    for (int i = 0; i < 20; i++)
        start(loop, pro_never());
    CHECK_OK(pro_trace_start(loop, &(pro_trace_options){.events = 8}));
    for (int i = 0; i < 100; i++)
        pro_trace_mark(loop, i < 94 ? "old" : "new");
    const char *json = json_of(pro_trace_stop(loop));
    CHECK_EQ(count_in(json, "\"old\""), 0);
    CHECK_EQ(count_in(json, "\"new\""), 6);
    CHECK_EQ(count_in(json, "unfinished"), 2);
    CHECK_CONTAINS(json, "\"dropped\":94}");
}

static pro_result trace_a_while(void *arg) {
    (void)arg;
    CHECK_OK(pro_trace_start(pro_fiber_loop(), NULL));
    CHECK_OK(pro_await(pro_sleep(1)));
    CHECK_OK(pro_await(pro_sleep(1)));
    CHECK_CONTAINS(json_of(pro_trace_stop(pro_fiber_loop())), "\"function\":\"trace_a_while\"");
    return pro_await(pro_nop());
}

TEST(trace, starts_and_stops_inside_a_fiber) {
    CHECK_OK(pro_block_on(loop, pro_fiber_run(trace_a_while, NULL, NULL)));
}

TEST(trace, failures_are_reported) {
    CHECK_ERROR(pro_trace_start(loop, &(pro_trace_options){.events = SIZE_MAX}), PRO_EINVAL);
    CHECK_OK(pro_loop_measure(loop, false));
    memory_fail_after(0);
    CHECK_ERROR(pro_trace_start(loop, NULL), PRO_ENOMEM);
    memory_restore();
    CHECK_OK(pro_trace_start(loop, NULL));
    CHECK_ERROR(pro_trace_start(loop, NULL), PRO_EBUSY);

    pro_trace *traces[] = {pro_trace_stop(loop), NULL};
    unsigned calls = 0;
    CHECK_ERROR(pro_trace_write(traces, 2, refuse_text, &calls), PRO_EINVAL);
    CHECK_ERROR(pro_trace_write(traces, 1, refuse_text, &calls), PRO_ENOSPC);
    CHECK_ERROR(pro_trace_save(traces, 1, test_path("missing/trace.json")), PRO_ENOENT);
    pro_trace_destroy(traces[0]);
    CHECK_OK(pro_trace_start(loop, NULL)); /* for the loop to discard */
}
