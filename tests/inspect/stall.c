/* On a loaded machine any handler may be slow, so these look only for the one that must be. */
#include "watching.h"

#include <stdio.h>

static void note_stall(pro_loop *loop, const pro_stall *stall, void *log) {
    (void)loop;
    char line[600];
    CHECK_GE(stall->duration, MS);
    int size = snprintf(line, sizeof line, "%s|%s|%s|%s\n", stall->kind, stall->function_name,
                        stall->fiber ? stall->fiber : "-", stall->text);
    write_to_page(line, (size_t)size, log);
}

static const char *log_stalls(pro_loop *loop) {
    page *log = test_alloc(sizeof *log);
    CHECK_OK(pro_loop_on_stall(loop, MS, note_stall, log));
    return log->text;
}

TEST(stall, names_a_slow_handler_and_its_request) {
    const char *log = log_stalls(loop);
    run_slow_handler(loop);
    CHECK_CONTAINS(log, "nop|slow_handler|-|slow_handler (nop) held the loop for ");
    CHECK_EQ(pro_loop_get_stats(loop).stalls, 1);
}

TEST(stall, is_silent_below_the_threshold_and_once_removed) {
    page *log = test_alloc(sizeof *log);
    CHECK_OK(pro_loop_on_stall(loop, AN_HOUR, note_stall, log));
    run_slow_handler(loop);
    CHECK_OK(pro_loop_on_stall(loop, MS, note_stall, log));
    CHECK_OK(pro_loop_run_once(loop, 3 * MS));
    CHECK_OK(pro_loop_on_stall(loop, 0, NULL, NULL));
    run_slow_handler(loop);
    CHECK_TEXT(log->text, "");
    CHECK_ERROR(pro_loop_on_stall(loop, 0, note_stall, log), PRO_EINVAL);
}

static pro_result slow_twice(void *arg) {
    (void)arg;
    hog(2 * MS);
    CHECK_OK(pro_await(pro_sleep(1)));
    hog(2 * MS);
    return (pro_result){0};
}

TEST(stall, names_a_slow_fiber_in_one_line) {
    const char *log = log_stalls(loop);
    CHECK_OK(pro_spawn(loop, slow_twice, NULL, &(pro_fiber_options){.name = "a\n\033[2J"}, NULL));
    CHECK_OK(pro_loop_run(loop));
    CHECK_CONTAINS(log, "task|slow_twice|a\n");
    CHECK_CONTAINS(log, "|fiber \"a\\u000a\\u001b[2J\" in slow_twice (sleep) held the loop for ");
}

static void slow_task(pro_task *task) {
    (void)task;
    hog(2 * MS);
}

static void slow_post(pro_loop *loop, void *arg) {
    (void)arg;
    hog(2 * MS);
    pro_loop_stop(loop);
}

TEST(stall, names_a_slow_task_and_a_slow_post) {
    const char *log = log_stalls(loop);
    pro_task task = {.run = slow_task};
    pro_defer(loop, &task);
    pro_inbox *inbox = pro_loop_inbox(loop);
    CHECK_OK(pro_post(inbox, slow_post, NULL));
    pro_inbox_release(inbox);
    CHECK_OK(pro_loop_run(loop));
    CHECK_CONTAINS(log, "task|slow_task|");
    CHECK_CONTAINS(log, "post|slow_post|");
}

static pro_result slow_step(pro_result result, void *arg) {
    (void)arg;
    hog(2 * MS);
    return result;
}

TEST(stall, names_the_slow_step_of_a_future) {
    const char *log = log_stalls(loop);
    pro_future_release(pro_map(pro_async(loop, pro_nop()), slow_step, NULL));
    CHECK_OK(pro_loop_run(loop));
    CHECK_CONTAINS(log, "|slow_step|");
}

static void slow_listener(pro_future *future, pro_result result, void *arg) {
    (void)future;
    slow_step(result, arg);
}

TEST(stall, names_the_slow_listener_of_a_future) {
    const char *log = log_stalls(loop);
    pro_future *future = pro_async(loop, pro_nop());
    CHECK_OK(pro_future_listen(future, slow_listener, NULL));
    pro_future_release(future);
    CHECK_OK(pro_loop_run(loop));
    CHECK_CONTAINS(log, "|slow_listener|");
}

static void destroy_on_stall(pro_loop *loop, const pro_stall *stall, void *arg) {
    (void)arg;
    CHECK(stall->function == (pro_code *)slow_handler && stall->arg == loop);
    CHECK_OK(pro_loop_on_stall(loop, 0, NULL, NULL));
    CHECK_OK(pro_loop_destroy(loop));
}

TEST(stall, the_hook_may_remove_itself_and_destroy_the_loop) {
    CHECK_OK(pro_loop_on_stall(loop, MS, destroy_on_stall, NULL));
    probe *pending = start(loop, pro_never());
    run_slow_handler(loop);
    CHECK_ERROR(pending->result, PRO_ECANCELED);
    CHECK_EQ(pro_loop_state_of(loop), PRO_LOOP_CLOSED);
}

BARE_TEST(stall, what_is_no_function_is_named_by_its_address) {
    char name[PRO_FUNCTION_NAME_SIZE];
    CHECK_TEXT(pro_function_name(NULL, name), "(none)");
    CHECK_TEXT(pro_function_name((pro_code *)(uintptr_t)0x10, name), "0x10");
    CHECK_TEXT(pro_function_name((pro_code *)pro_submit, name), "pro_submit");
}
