/* Scenes with futures, fibers and what coordinates them. */
#include "sweep.h"

/* A value whose loss shows as a leak. */
static void free_token(void *token) {
    test_allocator()->release(test_allocator()->state, token, 1);
}

static void *new_token(void) {
    return test_allocator()->allocate(test_allocator()->state, 1);
}

static pro_result token(void) {
    return pro_result_of_pointer(new_token(), free_token);
}

static pro_result pass_on(pro_result result, void *arg) {
    (void)arg;
    return result;
}

static pro_future *pass_on_later(pro_result result, void *loop) {
    return pro_future_delayed(loop, 0, result);
}

static void ignore_error(pro_loop *loop, pro_result result, const char *source, void *arg) {
    (void)loop, (void)result, (void)source, (void)arg;
}

static void count_listener(pro_future *future, pro_result result, void *calls) {
    (void)future, (void)result;
    ++*(unsigned *)calls;
}

static bool futures(stage *on) {
    TRY(pro_loop_on_unseen_error(on->loop, ignore_error, NULL));
    pro_future *chain = pro_promise_create(on->loop, &on->promise);
    chain = pro_then(pro_map(chain, pass_on, NULL), pass_on_later, on->loop);
    chain = pro_future_timeout(pro_recover(chain, pass_on_later, on->loop), 3600 * PRO_SECOND);
    on->future = pro_finally(chain, free_token, new_token());
    unsigned calls = 0;
    int error = pro_future_listen(on->future, count_listener, &calls);
    pro_result value = token();
    if (pro_promise_settle(on->promise, value))
        pro_result_release(&value);
    CHECK_OK(pro_loop_run(on->loop));
    CHECK_EQ(calls, !error);
    TRY(error);
    GET(taken, pro_future_wait(on->future));
    CHECK(taken.pointer == value.pointer);

    pro_request racers[] = {pro_never(), pro_future_consume(pro_future_ready(on->loop, token()))};
    pro_request steps[] = {pro_nop(), pro_race(racers, NULL, 2), pro_sleep(0)};
    pro_request both[] = {pro_sequence(steps, NULL, 3),
                          pro_future_consume(pro_async(on->loop, pro_nop()))};
    DO(pro_limit(pro_all(both, NULL, 2), 1));
    return true;
}

BARE_TEST(sweep, futures) {
    sweep(futures, FAULT_MEMORY);
}

static bool coordination(stage *on) {
    TRY(pro_channel_create(on->loop, sizeof(int), 0, NULL, &on->channel));
    TRY(pro_semaphore_create(on->loop, 1, &on->semaphore));
    TRY(pro_mutex_create(on->loop, &on->mutex));
    TRY(pro_event_create(on->loop, &on->event));
    pro_event_set(on->event);
    int got = 0;
    pro_request receive = pro_channel_recv(on->channel, &got);
    pro_request all[] = {pro_select(&receive, 1), pro_channel_send(on->channel, &(int){7}),
                         pro_semaphore_acquire(on->semaphore), pro_mutex_lock(on->mutex),
                         pro_event_wait(on->event)};
    int error = perform(on, pro_all(all, NULL, COUNT_OF(all))).error;
    CHECK_EQ(pro_semaphore_available(on->semaphore), 1);
    TRY(error);
    return got == 7;
}

BARE_TEST(sweep, coordination) {
    sweep(coordination, FAULT_MEMORY);
}

static bool buffering(stage *on) {
    TRY(pro_pipe(on->loop, &on->ends[0], &on->ends[1]));
    TRY(pro_reader_create(on->ends[0], &on->reader));
    TRY(pro_writer_create(on->ends[1], 8, &on->writer));
    TRY(pro_writer_try_write(on->writer, "one\n", 4));
    DO(pro_writer_write(on->writer, "more than fits;", 15));
    DO(pro_writer_flush(on->writer));
    char text[16] = "";
    DO(pro_read_line(on->reader, text, sizeof text));
    CHECK_TEXT(text, "one");
    DO(pro_read_until(on->reader, ";", 1, text, sizeof text));
    CHECK_TEXT(text, "more than fits");
    return true;
}

BARE_TEST(sweep, buffering) {
    sweep(buffering, FAULT_MEMORY);
}

static pro_result child(void *arg) {
    int error = pro_fiber_local_set(&arg, new_token(), free_token);
    return error ? pro_result_of_error(error) : token();
}

static pro_result parent(void *arg) {
    pro_loop *loop = pro_fiber_loop();
    pro_scope *scope = NULL;
    int error = pro_context_set(loop, &arg, new_token(), free_token);
    if (!error)
        error = pro_spawn(loop, child, NULL, &(pro_fiber_options){.stack_size = 1 << 20}, NULL);
    if (!error)
        error = pro_scope_create(loop, &(pro_scope_options){.limit = 1}, &scope);
    if (error)
        return pro_result_of_error(error);
    pro_fork(scope, pro_fiber_run(child, NULL, NULL), NULL);
    pro_fork(scope, pro_sleep(0), NULL);
    return pro_await(pro_scope_join(scope));
}

static pro_result generate(void *arg) {
    (void)arg;
    return pro_result_of_error(pro_emit(token()));
}

static void *yield_once(pro_coroutine *self, void *arg) {
    pro_coroutine_yield(self, &arg);
    return NULL;
}

static bool fibers(stage *on) {
    TRY(pro_spawn(on->loop, parent, NULL, NULL, &on->fiber));
    DO(pro_join(on->fiber));
    TRY(pro_stream_create(on->loop, pro_generate(generate, NULL, NULL), 0, &on->stream));
    DO(pro_next(on->stream));
    TRY(pro_coroutine_create(on->loop, yield_once, on, 0, &on->coroutine));
    void *yielded = NULL;
    CHECK_OK(pro_coroutine_resume(on->coroutine, &yielded));
    return yielded == on;
}

BARE_TEST(sweep, fibers) {
    sweep(fibers, FAULT_MEMORY);
}

static int count_text(const char *text, size_t size, void *total) {
    (void)text;
    *(size_t *)total += size;
    return 0;
}

static void ignore_stall(pro_loop *loop, const pro_stall *stall, void *arg) {
    (void)loop, (void)stall, (void)arg;
}

static bool inspection(stage *on) {
    TRY(pro_loop_measure(on->loop, true));
    TRY(pro_loop_on_stall(on->loop, 3600 * PRO_SECOND, ignore_stall, NULL));
    TRY(pro_trace_start(on->loop, &(pro_trace_options){.events = 16}));
    DO(pro_sleep(0));
    on->trace = pro_trace_stop(on->loop);
    size_t total = 0;
    TRY(pro_trace_write(&on->trace, 1, count_text, &total));
    return total > 0;
}

BARE_TEST(sweep, inspection) {
    sweep(inspection, FAULT_MEMORY);
}
