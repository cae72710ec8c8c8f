/* A child from its start until it is reaped, and its process group until it is released. A
 * background op is in flight all that time, and so learns of the loop's end. */
#include "requests/process/process.h"
#include "core/handle.h"
#include "core/loop.h"

#include <proactor/ready.h>
#include <proactor/time.h>

#include <errno.h>

#define PAUSE_FIRST PRO_MILLISECOND
#define PAUSE_MAX (64 * PRO_MILLISECOND)

typedef struct waiter {
    list_link link;
    pro_op *op;
    pro_process *process;
} waiter;

pro_process *pro__process_create(pro_loop *loop, const pro_process_options *options) {
    pro_process *process = pro_loop_allocate(loop, sizeof *process);
    if (!process)
        return NULL;
    *process = (pro_process){.loop = loop,
                             .loopless = loop->backend->loopless,
                             .references = 1,
                             .kill_on_release = options->kill_on_release,
                             .pause = PAUSE_FIRST};
    pro_loop_retain(loop);
    return process;
}

static int call_on_child(pro_process *process, os_call_code code, unsigned signal) {
    backend *chosen = process->loop->backend ? process->loop->backend : process->loopless;
    return (int)BACKEND_CALL(chosen, code, .data = &process->child, .value = signal);
}

static void drop_reference(pro_process *process) {
    if (--process->references)
        return;
    pro_loop *loop = process->loop;
    pro_loop_free(loop, process, sizeof *process);
    pro_loop_release(loop);
}

static void finish_wait(const waiter *waiting) {
    const pro_process *process = waiting->process;
    const pro_exit_status *status = &process->status;
    pro_result result = {.error = process->error};
    if (!result.error) {
        result.type = PRO_VALUE_NUMBER;
        result.number = status->native_signal ? 128 + status->native_signal : status->code;
        pro_exit_status *wanted = pro_op_request(waiting->op)->args[1].pointer;
        if (wanted)
            *wanted = *status;
    }
    pro_op_finish(waiting->op, result);
}

static void conclude(pro_process *process, process_state state, int error) {
    process->state = state;
    process->error = error;
    pro_cancel(&process->watching);
    for (list_link *link; (link = list_pop(&process->waiters));)
        finish_wait(CONTAINER_OF(link, waiter, link));
}

/* Until it is reaped, its id cannot be given to another process. */
static bool still_runs(pro_process *process) {
    if (process->state != PROCESS_RUNNING)
        return false;
    os_exchange check = {&process->child, &process->status};
    int outcome = (int)BACKEND_CALL(process->loop->backend, CALL_CHECK_CHILD, .data = &check);
    if (outcome != -EAGAIN)
        conclude(process, PROCESS_ENDED, pro_error_from_native(-outcome));
    return outcome == -EAGAIN;
}

static void abandon(pro_process *process) {
    bool runs = still_runs(process);
    if (process->kill_on_release)
        call_on_child(process, CALL_SIGNAL_CHILD, PRO_SIGKILL);
    call_on_child(process, CALL_FORGET_CHILD_GROUP, 0);
    if (runs) {
        call_on_child(process, CALL_ABANDON_CHILD, 0);
        conclude(process, PROCESS_ABANDONED, PRO_ECLOSED);
    }
}

static void watch(pro_process *process);

/* A descriptor that woke us for nothing would do so for ever, so each serves once. */
static void on_watched(pro_op *watching, pro_result result, void *arg) {
    (void)watching, (void)result;
    pro_process *process = arg;
    pro_handle_release(process->watch);
    process->watch = NULL;
    if (pro_loop_state_of(process->loop) != PRO_LOOP_OPEN)
        abandon(process);
    if (still_runs(process) || process->child.reaches_group)
        watch(process);
    else
        drop_reference(process);
}

static void watch(pro_process *process) {
    pro_request next = pro_ready(process->watch, PRO_READABLE);
    if (process->state == PROCESS_ENDED) {
        next = pro_sleep_until(PRO_FOREVER);
    } else if (!process->watch) {
        next = pro_sleep(process->pause);
        process->pause = process->pause < PAUSE_MAX ? process->pause * 2 : PAUSE_MAX;
    }
    pro_submit(process->loop, &process->watching, pro_background(next), on_watched, process);
}

void pro__process_started(pro_process *process) {
    process->state = PROCESS_RUNNING;
    process->references++;
    os_descriptor descriptor = {0};
    if (pro_loop_state_of(process->loop) == PRO_LOOP_OPEN &&
        !BACKEND_CALL(process->loop->backend, CALL_WATCH_CHILD, .descriptor = &descriptor,
                      .data = &process->child))
        pro__handle_own(process->loop, &descriptor, &process->watch);
    watch(process);
}

pro_handle *pro_process_input(const pro_process *process) {
    return process ? process->pipes[STREAM_INPUT] : NULL;
}

pro_handle *pro_process_output(const pro_process *process) {
    return process ? process->pipes[STREAM_OUTPUT] : NULL;
}

pro_handle *pro_process_errors(const pro_process *process) {
    return process ? process->pipes[STREAM_ERRORS] : NULL;
}

int64_t pro_process_id(const pro_process *process) {
    return process ? process->child.id : -1;
}

int pro_process_kill(pro_process *process, unsigned signal) {
    if (!process || !pro_signal_name(signal))
        return PRO_EINVAL;
    if (loop_has_forked(process->loop))
        return PRO_EFORKED;
    if (process->state == PROCESS_ABANDONED)
        return PRO_ECLOSED;
    bool runs = still_runs(process);
    int error = call_on_child(process, CALL_SIGNAL_CHILD, signal);
    return runs ? pro_error_from_native(-error) : PRO_ESRCH;
}

void pro_process_release(pro_process *process) {
    if (!process)
        return;
    if (process->state != PROCESS_STARTING && !loop_has_forked(process->loop)) {
        if (process->kill_on_release)
            pro_process_kill(process, PRO_SIGKILL);
        call_on_child(process, CALL_FORGET_CHILD_GROUP, 0);
        if (process->state == PROCESS_ENDED)
            pro_cancel(&process->watching);
    }
    for (int i = 0; i < STREAM_COUNT; i++)
        pro_handle_release(process->pipes[i]);
    drop_reference(process);
}

/* Waiting */

static int prepare_wait(pro_op *op) {
    pro_process *process = pro_op_request(op)->args[0].pointer;
    if (!process || process->loop != pro_op_loop(op))
        return PRO_EINVAL;
    process->references++;
    *(waiter *)pro_op_state(op) = (waiter){.op = op, .process = process};
    return 0;
}

static void start_wait(pro_op *op) {
    waiter *self = pro_op_state(op);
    if (self->process->state == PROCESS_RUNNING)
        list_append(&self->process->waiters, &self->link);
    else
        finish_wait(self);
}

static void cancel_wait(pro_op *op) {
    waiter *self = pro_op_state(op);
    list_remove(&self->process->waiters, &self->link);
    pro_op_finish(op, (pro_result){.error = PRO_ECANCELED});
}

static void dispose_wait(pro_op *op) {
    const waiter *self = pro_op_state(op);
    if (self->process)
        drop_reference(self->process);
}

pro_request pro_process_wait(pro_process *process, pro_exit_status *status) {
    static const pro_class kind = {.name = "process_wait",
                                   .state_size = sizeof(waiter),
                                   .prepare = prepare_wait,
                                   .start = start_wait,
                                   .cancel = cancel_wait,
                                   .dispose = dispose_wait};
    return (pro_request){.kind = &kind, .args = {{.pointer = process}, {.pointer = status}}};
}
