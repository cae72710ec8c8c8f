#include "support/async.h"

#define MILLION 1000000

static pro_future *answer_later(pro_result result, void *loop) {
    (void)result;
    return pro_future_delayed(loop, 0, pro_result_of_number(42));
}

TEST(chain, values_flow_and_skip_recovery) {
    pro_future *future = pro_then(pro_async(loop, pro_nop()), answer_later, loop);
    future = pro_recover(pro_map(future, add_one, NULL), answer_later, loop);
    CHECK_EQ(outcome_of(loop, future).number, 43);
}

TEST(chain, an_error_skips_steps_until_it_is_recovered) {
    int cleanups = 0;
    pro_future *future = pro_then(pro_async(loop, pro_fail(PRO_EIO)), answer_later, loop);
    future = pro_finally(pro_map(future, add_one, NULL), count_call, &cleanups);
    CHECK_ERROR(pro_block_on(loop, pro_future_wait(future)), PRO_EIO);
    CHECK_EQ(cleanups, 1);
    CHECK_EQ(outcome_of(loop, pro_recover(future, answer_later, loop)).number, 42);
}

typedef struct rounds {
    pro_loop *loop;
    int64_t done;
    int64_t wanted;
    uint64_t warm_memory;
    bool keeps_latest;
    pro_future *latest;
} rounds;

static pro_future *go_round(pro_result result, void *arg) {
    (void)result;
    rounds *state = arg;
    if (++state->done == 1000)
        state->warm_memory = memory_in_use();
    if (state->done == state->wanted) {
        CHECK_LE(memory_in_use(), state->warm_memory);
        return NULL;
    }
    pro_future *source =
        state->done % 2 ? ready_number(state->loop, 0) : pro_async(state->loop, pro_nop());
    pro_future *next = pro_then(source, go_round, state);
    pro_future_release(state->latest);
    state->latest = state->keeps_latest ? pro_future_retain(next) : NULL;
    return next;
}

TEST(chain, a_then_loop_does_not_grow) {
    for (int keeps_latest = 0; keeps_latest < 2; keeps_latest++) {
        rounds state = {.loop = loop, .wanted = MILLION, .keeps_latest = keeps_latest};
        CHECK_OK(outcome_of(loop, go_round((pro_result){0}, &state)));
        CHECK_EQ(state.done, MILLION);
        pro_future_release(state.latest);
    }
}

TEST(chain, an_endless_loop_lets_a_timeout_end_it) {
    rounds state = {.loop = loop};
    pro_future *endless = go_round((pro_result){0}, &state);
    CHECK_ERROR(outcome_of(loop, pro_future_timeout(endless, PRO_MILLISECOND)), PRO_ETIMEDOUT);
}

static pro_future *retry(pro_result result, void *loop) {
    (void)result;
    return pro_recover(pro_async(loop, pro_never()), retry, loop);
}

TEST(chain, a_retry_loop_ends_with_its_loop) {
    pro_future *future = retry((pro_result){0}, loop);
    CHECK_OK(pro_loop_destroy(loop));
    CHECK_ERROR(pro_future_peek(future), PRO_ECLOSED);
    pro_future_release(future);
}

TEST(chain, a_value_that_beat_the_cancel_reaches_its_step) {
    pro_future *future = pro_map(ready_number(loop, 1), add_one, NULL);
    pro_future_cancel(future);
    CHECK_EQ(outcome_of(loop, future).number, 2);
}

static pro_future *return_stored(pro_result result, void *stored) {
    (void)result;
    return pro_future_retain(*(pro_future **)stored);
}

TEST(chain, waiting_for_itself_is_an_error) {
    pro_future *end;
    end = pro_map(pro_then(ready_number(loop, 0), return_stored, &end), add_one, NULL);
    CHECK_ERROR(outcome_of(loop, end), PRO_EDEADLOCK);
}

static const char trace_key;

static pro_result read_trace(pro_result result, void *loop) {
    (void)result;
    return pro_result_of_pointer(pro_context_get(loop, &trace_key), NULL);
}

static pro_future *read_trace_later(pro_result result, void *loop) {
    (void)result;
    return pro_map(pro_async(loop, pro_sleep(0)), read_trace, loop);
}

TEST(chain, the_context_follows) {
    int releases = 0;
    pro_future *source = pro_async(loop, pro_sleep(0));
    CHECK_OK(pro_context_set(loop, &trace_key, &releases, count_call));
    pro_future *traced = pro_then(pro_future_retain(source), read_trace_later, loop);
    pro_context_release(pro_context_swap(loop, NULL));
    pro_future *untraced = pro_map(source, read_trace, loop);
    CHECK(outcome_of(loop, traced).pointer == &releases);
    CHECK(outcome_of(loop, untraced).pointer == NULL);
    settle(loop);
    CHECK_EQ(releases, 1);
}
