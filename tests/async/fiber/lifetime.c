/* Stacks, lack of memory, and destroying a loop that has fibers. */
#include "fibers.h"

static pro_result use_stack(void *bytes) {
    volatile char *deep = __builtin_alloca(*(size_t *)bytes);
    for (size_t at = 0; at < *(size_t *)bytes; at += 1024)
        deep[at] = 1;
    return pro_await(pro_nop());
}

TEST(stack, is_as_large_as_asked) {
    const size_t asked[] = {0, 1, 100000, 8 << 20, PRO_STACK_MAX};
    size_t used[] = {240 << 10, 2 << 10, 100000, (8 << 20) - (16 << 10), 16 << 20};
    for (size_t i = 0; i < COUNT_OF(asked); i++) {
        pro_fiber_options options = {.stack_size = asked[i]};
        CHECK_OK(pro_block_on(loop, pro_fiber_run(use_stack, &used[i], &options)));
    }
}

static pro_result tell_frame(void *arg) {
    (void)arg;
    return pro_result_of_pointer(__builtin_frame_address(0), NULL);
}

FIBER_TEST(stack, is_reused_and_a_warm_spawn_allocates_nothing) {
    void *first = reap(spawn(loop, tell_frame, NULL)).pointer;
    uint64_t allocations = memory_allocations();
    for (int i = 0; i < 100; i++)
        CHECK(reap(spawn(loop, tell_frame, NULL)).pointer == first);
    CHECK_EQ(memory_allocations(), allocations);
}

static pro_result keep_mark(void *arg) {
    volatile uintptr_t mark = (uintptr_t)arg;
    pro_await(pro_never());
    CHECK_EQ(mark, (uintptr_t)arg);
    return SUCCESS;
}

FIBER_TEST(stack, is_never_shared_while_fibers_come_and_go) {
    uint32_t count = (uint32_t)fibers_affordable(1000);
    pro_fiber **fibers = test_alloc(count * sizeof(pro_fiber *));
    for (int wave = 0; wave < 4; wave++) {
        for (uint32_t i = 0; i < count; i++)
            if (!fibers[i])
                fibers[i] = spawn(loop, keep_mark, &fibers[i]);
        for (uint32_t i = 0; i < count; i++) {
            if (wave < 3 && test_random(3) == 0)
                continue;
            pro_fiber_cancel(fibers[i]);
            CHECK_OK(reap(fibers[i]));
            fibers[i] = NULL;
        }
    }
}

static pro_result clean_up_in_vain(void *cleanups) {
    CHECK_OK(pro_shield_begin());
    CHECK_OK(pro_fiber_local_set(cleanups, cleanups, count_call));
    CHECK_ERROR(pro_await(pro_never()), PRO_ECANCELED);
    CHECK_ERROR(pro_await(pro_sleep(PRO_FOREVER)), PRO_ECLOSED);
    CHECK(reap(spawn(pro_fiber_loop(), wait_forever, NULL)).error);
    return SUCCESS;
}

static pro_result emit_forever(void *ended) {
    while (!pro_emit(SUCCESS))
        continue;
    count_call(ended);
    return SUCCESS;
}

TEST(destroy, unwinds_parked_queued_and_unstarted_fibers) {
    int ended[4] = {0};
    int cleanups = 0;
    pro_scope *scope;
    CHECK_OK(pro_scope_create(loop, &(pro_scope_options){.limit = 1}, &scope));
    CHECK_OK(pro_fork(scope, pro_fiber_run(wait_forever, &ended[0], NULL), NULL));
    CHECK_OK(pro_fork(scope, pro_fiber_run(wait_forever, &ended[1], NULL), NULL));
    pro_fiber *held = spawn(loop, wait_forever, &ended[2]);
    probe *joining = start(loop, pro_join(held));
    CHECK_OK(pro_spawn(loop, clean_up_in_vain, &cleanups, NULL, NULL));
    pro_pause(&start(loop, pro_generate(emit_forever, &cleanups, NULL))->op);
    settle(loop);
    CHECK_OK(pro_spawn(loop, wait_forever, &ended[3], NULL, NULL));

    CHECK_OK(pro_loop_destroy(loop));
    for (size_t i = 0; i < COUNT_OF(ended); i++) /* the queued one starts on a closing loop */
        CHECK_ERROR(ended[i], i == 1 ? PRO_ECLOSED : PRO_ECANCELED);
    CHECK_EQ(cleanups, 2);
    CHECK_EQ(joining->finals, 1);
    pro_fiber_cancel(held);
    pro_fiber_release(held);
    CHECK_ERROR(pro_fork(scope, pro_nop(), NULL), PRO_ECLOSED);
    pro_scope_destroy(scope);
}

static pro_result destroy_own_loop(void *ended) {
    CHECK_OK(pro_loop_destroy(pro_fiber_loop()));
    return wait_forever(ended);
}

TEST(destroy, works_from_inside_a_fiber) {
    int ended = 0;
    CHECK_OK(pro_spawn(loop, destroy_own_loop, &ended, NULL, NULL));
    CHECK_OK(pro_loop_run(loop));
    CHECK(ended == PRO_ECANCELED || ended == PRO_ECLOSED);
}

static pro_result emit_once(void *arg) {
    (void)arg;
    return pro_result_of_error(pro_emit(SUCCESS));
}

static void *return_at_once(pro_coroutine *self, void *arg) {
    (void)self;
    return arg;
}

/* Each step asks for a stack of a new size, so that it needs memory of its own. */
static pro_result use_everything(void *arg) {
    pro_loop *loop = pro_fiber_loop();
    pro_fiber *child = NULL;
    pro_scope *scope = NULL;
    pro_stream *stream = NULL;
    pro_coroutine *coroutine = NULL;
    pro_fiber_options sizes[] = {
        {.stack_size = 1 << 16}, {.stack_size = 1 << 17}, {.stack_size = 1 << 19}};
    int error = pro_fiber_local_set(arg, arg, NULL);
    if (!error)
        error = pro_spawn(loop, tell_frame, NULL, &sizes[0], &child);
    if (!error)
        CHECK_OK(reap(child)); /* a join needs no memory */
    if (!error)
        error = pro_scope_create(loop, NULL, &scope);
    if (!error) {
        for (int i = 0; i < 20; i++)
            pro_fork(scope, pro_fiber_run(tell_frame, NULL, &sizes[1]), NULL);
        error = pro_await(pro_scope_join(scope)).error;
    }
    if (!error)
        error = pro_stream_create(loop, pro_generate(emit_once, NULL, &sizes[2]), 0, &stream);
    if (!error)
        error = pro_await(pro_next(stream)).error;
    if (!error)
        error = pro_coroutine_create(loop, return_at_once, NULL, 1 << 20, &coroutine);
    pro_stream_destroy(stream);
    CHECK_OK(pro_coroutine_destroy(coroutine));
    return pro_result_of_error(error);
}

BARE_TEST(memory, any_allocation_may_fail) {
    int failures = 0;
    for (uint64_t allowed = 0;; allowed++) {
        pro_loop *loop = test_loop(NULL);
        settle(loop);
        memory_fail_after(allowed);
        pro_result result = pro_block_on(loop, pro_fiber_run(use_everything, &failures, NULL));
        bool refused = memory_restore();
        CHECK_OK(pro_loop_destroy(loop));
        if (!refused) {
            CHECK_OK(result);
            break;
        }
        CHECK(!result.error || result.error == PRO_ENOMEM);
        failures += result.error != 0;
    }
    CHECK_GE(failures, 3);
}
