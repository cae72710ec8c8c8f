/* Depth costs no stack. Each test runs on the smallest that a fiber can have under a sanitizer. */
#include "growth.h"

#include <stdlib.h>

enum {
    DEPTH = 20000
};

#define SMALL_STACK_TEST(name)                                                                     \
    static void name##_body(pro_loop *loop);                                                       \
    static pro_result name##_fiber(void *loop) {                                                   \
        name##_body(loop);                                                                         \
        return (pro_result){0};                                                                    \
    }                                                                                              \
    TEST(nesting, name) {                                                                          \
        pro_fiber_options options = {.stack_size = 64 * 1024};                                     \
        CHECK_OK(pro_block_on(loop, pro_fiber_run(name##_fiber, loop, &options)));                 \
    }                                                                                              \
    static void name##_body(__attribute__((unused)) pro_loop *loop)

typedef pro_request combinator(const pro_request *requests, pro_result *results, size_t count);

/* `innermost` inside `depth` combinators, on alternate sides of `other`. */
static pro_request fold(combinator *combine, pro_request innermost, pro_request other,
                        pro_request (*pairs)[2], size_t depth) {
    for (size_t i = 0; i < depth; i++) {
        pairs[i][i % 2] = innermost;
        pairs[i][!(i % 2)] = other;
        innermost = combine(pairs[i], NULL, 2);
    }
    return innermost;
}

static void *new_pairs(void) {
    return test_alloc(DEPTH * sizeof(pro_request[2]));
}

SMALL_STACK_TEST(combinators_complete) {
    void *pairs = new_pairs();
    CHECK_OK(pro_await(fold(pro_sequence, pro_nop(), pro_nop(), pairs, DEPTH)));
    CHECK_ERROR(pro_await(fold(pro_all, pro_fail(PRO_EIO), pro_never(), pairs, DEPTH)), PRO_EIO);
    CHECK_OK(pro_await(fold(pro_any, pro_never(), pro_nop(), pairs, DEPTH)));
}

SMALL_STACK_TEST(combinators_are_cancelled_held_or_running) {
    pro_request nested = fold(pro_race, pro_never(), pro_never(), new_pairs(), DEPTH);
    CHECK_ERROR(pro_await(pro_timeout(nested, 0)), PRO_ETIMEDOUT);
    probe *running = start(loop, nested);
    pro_cancel(&running->op);
    while (!running->finals)
        CHECK_OK(pro_yield());
    CHECK_ERROR(running->result, PRO_ECANCELED);
}

TEST(nesting, held_combinators_end_with_their_loop) {
    probe held = {.loop = loop};
    pro_request nested = fold(pro_all, pro_never(), pro_never(), new_pairs(), DEPTH);
    CHECK_OK(pro_hold(loop, &held.op, nested, probe_record, &held));
    CHECK_OK(pro_loop_destroy(loop));
    CHECK(held.finals == 1 && held.result.error);
}

static void count_discard(const pro_request *request) {
    ++*(size_t *)request->args[0].pointer;
}

static void count_start(pro_op *op) {
    count_discard(pro_op_request(op));
    pro_op_finish(op, (pro_result){0});
}

/* Adds one when it is started or discarded. */
static pro_request counted(size_t *count) {
    static const pro_class kind = {.name = "counted",
                                   .flags = PRO_CLASS_ALWAYS_STARTS,
                                   .start = count_start,
                                   .discard = count_discard};
    return (pro_request){.kind = &kind, .args = {{.pointer = count}}};
}

SMALL_STACK_TEST(every_member_is_consumed_once_if_discarded_or_out_of_memory) {
    size_t consumed = 0;
    pro_request leaf = counted(&consumed);
    pro_request nested = fold(pro_all, leaf, pro_all(&leaf, NULL, 1), new_pairs(), DEPTH);
    pro_request_discard(nested);
    CHECK_EQ(consumed, DEPTH + 1);
    memory_fail_after(DEPTH / 2);
    CHECK_ERROR(pro_await(nested), PRO_ENOMEM);
    CHECK(memory_restore());
    CHECK_EQ(consumed, 2 * (DEPTH + 1));
}

TEST(nesting, a_combinator_that_contains_itself_is_refused) {
    pro_request pairs[5][2];
    for (size_t length = 1; length <= COUNT_OF(pairs); length++) {
        pro_request ring = fold(pro_sequence, pro_nop(), pro_nop(), pairs, length);
        pairs[0][0] = ring;
        CHECK_ERROR(pro_block_on(loop, ring), PRO_EINVAL);
        pro_request_discard(ring);
    }
}

static void check_turn(pro_op *op) {
    const pro_arg *args = pro_op_request(op)->args;
    CHECK_EQ((*(int *)args[0].pointer)++, args[1].number);
    pro_op_finish(op, (pro_result){0});
}

TEST(nesting, members_start_depth_first) {
    static const pro_class kind = {.name = "turn", .start = check_turn};
    int next = 0;
    pro_request turns[4];
    for (int i = 0; i < 4; i++)
        turns[i] = (pro_request){.kind = &kind, .args = {{.pointer = &next}, {.number = i}}};
    pro_request outer[] = {turns[0], pro_all(&turns[1], NULL, 2), turns[3]};
    probe *started = start(loop, pro_all(outer, NULL, COUNT_OF(outer)));
    CHECK_EQ(next, 4);
    CHECK_OK(finish(started));
}

GROWTH_TEST(nesting, combinators, 5000) {
    void *pairs = calloc(count, sizeof(pro_request[2]));
    CHECK(pairs);
    wait_and_cancel(loop, fold(pro_all, pro_never(), pro_never(), pairs, count), 1);
    CHECK_OK(pro_block_on(loop, fold(pro_race, pro_nop(), pro_never(), pairs, count)));
    free(pairs);
}

static pro_result no_transfer(void *state, const pro_iovec *pieces, size_t count) {
    (void)state;
    (void)pieces;
    (void)count;
    return pro_result_of_error(PRO_EAGAIN);
}

static void count_layer(void *destroyed) {
    ++*(size_t *)destroyed;
}

SMALL_STACK_TEST(layers_close) {
    static const pro_layer layer = {
        .read = no_transfer, .write = no_transfer, .destroy = count_layer};
    size_t destroyed = 0;
    pro_handle *top;
    pro_handle *peer;
    CHECK_OK(pro_socket_pair(loop, &top, &peer));
    for (size_t i = 0; i < DEPTH; i++) {
        pro_handle *below = top;
        CHECK_OK(pro_layer_push(below, &layer, &destroyed, &top));
        pro_handle_release(below);
    }
    CHECK_OK(pro_await(pro_close(keep(top))));
    CHECK_EQ(destroyed, DEPTH);
    CHECK_ERROR(pro_await(pro_recv(keep(peer))), PRO_EOF);
}
