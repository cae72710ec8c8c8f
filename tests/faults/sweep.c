#include "sweep.h"

#include <inttypes.h>

static struct {
    enum fault fault;
    uint64_t nth;
    bool persists;
    uint64_t strikes_before;
} current;

static bool has_struck(void) {
    return fault_count(current.fault) > current.strikes_before;
}

static bool is_its_error(int error) {
    if (current.fault == FAULT_DISK)
        return error == PRO_EIO || error == PRO_ENOSPC || error == PRO_EUNSYNCED;
    return error == (current.fault == FAULT_THREAD ? PRO_EAGAIN : PRO_ENOMEM);
}

bool went_well(const char *file, int line, int error) {
    if (error && !(has_struck() && is_its_error(error)))
        test_fail(file, line, "%s, with fault %#x at chance %" PRIu64 "%s", pro_error_name(error),
                  current.fault, current.nth, current.persists ? " and after" : "");
    return !error;
}

pro_result perform(stage *on, pro_request request) {
    pro_result result = pro_block_on(on->loop, request);
    if (result.type != PRO_VALUE_NONE && result.type != PRO_VALUE_NUMBER) {
        CHECK(on->value_count < COUNT_OF(on->values));
        on->values[on->value_count++] = result;
    }
    return result;
}

static void clear(stage *on) {
    CHECK_OK(pro_group_destroy(on->group));
    while (on->value_count)
        pro_result_release(&on->values[--on->value_count]);
    for (size_t i = 0; i < COUNT_OF(on->ends); i++)
        pro_handle_release(on->ends[i]);
    pro_future_release(on->future);
    pro_promise_release(on->promise);
    pro_stream_destroy(on->stream);
    pro_channel_destroy(on->channel);
    pro_semaphore_destroy(on->semaphore);
    pro_mutex_destroy(on->mutex);
    pro_event_destroy(on->event);
    pro_reader_destroy(on->reader);
    pro_writer_destroy(on->writer);
    pro_fiber_release(on->fiber);
    CHECK_OK(pro_coroutine_destroy(on->coroutine));
    pro_pool_release(on->pool);
    pro_trace_destroy(on->trace);
    pro_aligned_free(on->loop, on->aligned, 1);
}

/* Some requests rightly wait for a shortage to pass. */
static void relent(pro_op *op, pro_result result, void *arg) {
    (void)op, (void)arg;
    if (result.more && has_struck())
        faults_stop();
}

static bool play_once(scene *play) {
    pro_loop_options options = test_options(&(pro_loop_options){
        .allocator = faulty_allocator(), .ring_entries = 8, .buffer_pool_bytes = 64 << 10});
    stage on = {0};
    TRY(pro_loop_create(&on.loop, &options, NULL));
    pro_op relenting = {0};
    CHECK_OK(pro_submit(on.loop, &relenting, pro_background(pro_interval(5 * PRO_MILLISECOND)),
                        relent, NULL));
    bool ended = play(&on);
    if (current.persists)
        clear(&on);
    CHECK_OK(pro_loop_destroy(on.loop));
    if (!current.persists)
        clear(&on);
    return ended;
}

static void sweep_one(scene *play) {
    for (current.nth = 0;; current.nth++) {
        current.strikes_before = fault_count(current.fault);
        faults_at(current.fault, current.nth, current.persists);
        bool ended = play_once(play);
        faults_stop();
        /* A thread that has outlived its loop frees the last of it. */
        for (pro_time limit = pro_now() + 20 * PRO_SECOND; memory_in_use();)
            if (pro_now() > limit)
                FAIL("a leak, with fault %#x at chance %" PRIu64, current.fault, current.nth);
        if (!has_struck()) {
            CHECK(ended);
            CHECK_GE(current.nth, 1);
            return;
        }
    }
}

void sweep(scene *play, unsigned faults) {
    for (unsigned fault = 1; fault <= faults; fault <<= 1) {
        for (int persists = 0; faults & fault && persists < 2; persists++) {
            current.fault = fault;
            current.persists = persists;
            sweep_one(play);
        }
    }
}
