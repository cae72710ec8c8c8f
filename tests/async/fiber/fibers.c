#include "fibers.h"

#include <stdio.h>

typedef struct fiber_body {
    void (*run)(pro_loop *loop);
} fiber_body;

static pro_result run_body(void *arg) {
    ((fiber_body *)arg)->run(pro_fiber_loop());
    return SUCCESS;
}

void run_in_fiber(pro_loop *loop, void (*body)(pro_loop *loop)) {
    CHECK_OK(pro_block_on(loop, pro_fiber_run(run_body, &(fiber_body){body}, NULL)));
}

pro_fiber *spawn(pro_loop *loop, pro_fiber_fn *function, void *arg) {
    pro_fiber *fiber;
    CHECK_OK(pro_spawn(loop, function, arg, NULL, &fiber));
    return fiber;
}

pro_result reap(pro_fiber *fiber) {
    pro_result result = pro_await(pro_join(fiber));
    pro_fiber_release(fiber);
    return result;
}

void let_others_run(void) {
    for (int i = 0; i < 50; i++)
        CHECK_OK(pro_yield());
}

int fibers_affordable(int count) {
    return count < MOST_FIBERS ? count : MOST_FIBERS;
}

pro_result wait_forever(void *arg) {
    pro_result result = pro_await(pro_never());
    if (arg)
        *(int *)arg = result.error;
    return result;
}

pro_result fail_with(void *arg) {
    return pro_result_of_error(*(int *)arg);
}

pro_result return_counted(void *arg) {
    return pro_result_of_pointer(arg, count_call);
}

void count_call(void *counter) {
    ++*(int *)counter;
}

void log_error(const char *name, int error, void *arg) {
    error_log *log = arg;
    log->count++;
    log->error = error;
    snprintf(log->name, sizeof log->name, "%s", name);
}

void log_unseen_error(pro_loop *loop, pro_result result, const char *source, void *arg) {
    (void)loop;
    log_error(source, result.error, arg);
}
