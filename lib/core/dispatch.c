/* The completion dispatcher: the turns of a loop, and the calls that run them. */
#include "core/buffer.h"
#include "core/inbox.h"
#include "core/op.h"

void pro_defer(pro_loop *loop, pro_task *task) {
    task_queue_push(&loop->ready, task);
}

/* What handlers make ready runs in the same turn only up to the budget, so that no chain of them
 * keeps the loop from its timers and the kernel. */
static void run_ready_tasks(pro_loop *loop) {
    size_t budget = loop->ready.count + loop->options.turn_budget;
    while (loop->ready.count && budget--) {
        pro_task *task = task_queue_pop(&loop->ready);
        task->run(task);
        loop_clear_context(loop);
    }
}

static pro_time time_to_wait(const pro_loop *loop, pro_time limit) {
    if (loop->ready.count || limit <= 0)
        return 0;
    pro_time due = pro__wheel_next(&loop->timers);
    if (due == PRO_FOREVER)
        return limit;
    pro_time left = due - pro__os_now();
    if (left <= 0)
        return 0;
    return left < limit ? left : limit;
}

static int turn(pro_loop *loop, pro_time limit) {
    loop->turns++;
    if (loop->starved_count)
        pro__receivers_retry(loop);

    pro_time timeout = time_to_wait(loop, limit);
    if (timeout && !pro__inbox_may_sleep(loop->inbox))
        timeout = 0;
    int error = loop->backend->methods.wait(loop->backend, timeout);

    if (loop->timers.armed)
        pro__wheel_advance(&loop->timers, pro__os_now());
    pro__inbox_deliver(loop->inbox, loop);
    run_ready_tasks(loop);
    return error ? pro_error_from_native(-error) : 0;
}

static void close_handles(pro_loop *loop) {
    while (!list_is_empty(&loop->handles))
        pro_handle_close(CONTAINER_OF(loop->handles.first, pro_handle, link));
}

static void begin_destruction(pro_loop *loop) {
    loop->state = PRO_LOOP_CLOSING;
    pro__inbox_refuse_posts(loop->inbox);
    pro__ops_cancel(&loop->ops, PRO_ECANCELED);
    close_handles(loop);
    pro__extensions_closing(loop);
}

/* Handlers that run now may still be given handles, hold ops or post tasks. */
static int finish_destruction(pro_loop *loop) {
    int error = 0;
    while (!error) {
        close_handles(loop);
        pro__inbox_deliver(loop->inbox, loop);
        if (!loop->ready.count && !list_is_empty(&loop->held))
            pro_cancel(op_public(CONTAINER_OF(loop->held.first, op, link)));
        else if (loop->ops_in_flight && loop->owner == pro__os_thread_id())
            error = turn(loop, PRO_FOREVER);
        else if (loop->ops_in_flight || loop->ready.count)
            run_ready_tasks(loop);
        else if (pro__inbox_close(loop->inbox))
            break;
    }
    /* If the backend has failed, the kernel may yet write to the loop's memory. Leave it be. */
    if (!error)
        pro__loop_tear_down(loop);
    return error;
}

static int check_usable(const pro_loop *loop) {
    if (!loop)
        return PRO_EINVAL;
    if (loop_has_forked(loop))
        return PRO_EFORKED;
    if (loop->owner && loop->owner != pro__os_thread_id())
        return PRO_ETHREAD;
    if (loop->state == PRO_LOOP_CLOSED)
        return PRO_ECLOSED;
    return loop->running ? PRO_ENESTED : 0;
}

static int claim(pro_loop *loop) {
    int error = check_usable(loop);
    if (error || loop->owner)
        return error;
    error = loop->backend->methods.bind(loop->backend);
    if (!error)
        loop->owner = pro__os_thread_id();
    return pro_error_from_native(-error);
}

/* Returns the caller's context, which handlers do not see. */
static pro_context *enter(pro_loop *loop) {
    loop->running = true;
    return pro_context_swap(loop, NULL);
}

static int leave(pro_loop *loop, pro_context *outer, int error) {
    if (loop->state == PRO_LOOP_CLOSING) {
        pro_context_release(outer);
        return finish_destruction(loop);
    }
    loop->context = outer;
    loop->running = false;
    return error;
}

static bool has_foreground_work(const pro_loop *loop) {
    return loop->foreground_ops || loop->ready.count > loop->ready_deliveries ||
           pro__inbox_has_mail(loop->inbox);
}

int pro_loop_run(pro_loop *loop) {
    int error = claim(loop);
    if (error)
        return error;
    pro_context *outer = enter(loop);
    /* Background results that are ready get one turn, or a chain of them would never end. */
    bool has_work = loop->ready.count || has_foreground_work(loop);
    while (!error && !loop->stop_wanted && loop->state == PRO_LOOP_OPEN && has_work) {
        error = turn(loop, PRO_FOREVER);
        has_work = has_foreground_work(loop);
    }
    loop->stop_wanted = false;
    return leave(loop, outer, error);
}

int pro_loop_run_once(pro_loop *loop, pro_time timeout) {
    int error = claim(loop);
    if (error)
        return error;
    pro_context *outer = enter(loop);
    return leave(loop, outer, turn(loop, timeout));
}

void pro_loop_stop(pro_loop *loop) {
    if (loop)
        loop->stop_wanted = true;
}

static void store_result(pro_op *finished, pro_result result, void *destination) {
    (void)finished;
    *(pro_result *)destination = result;
}

pro_result pro_block_on(pro_loop *loop, pro_request request) {
    int error = pro_request_repeats(request) ? PRO_EINVAL : claim(loop);
    if (error) {
        pro_request_discard(request);
        return (pro_result){.error = error};
    }
    pro_op awaited = {0};
    pro_result result = {0};
    pro_submit(loop, &awaited, request, store_result, &result);
    pro_context *outer = enter(loop);
    /* The op is on this stack, so even a failing backend cannot be left with it. */
    while (loop->state == PRO_LOOP_OPEN && pro_in_flight(&awaited)) {
        error = turn(loop, PRO_FOREVER);
        if (error)
            pro_cancel_with(&awaited, error);
    }
    leave(loop, outer, 0);
    return result;
}

int pro_loop_destroy(pro_loop *loop) {
    if (!loop)
        return 0;
    int error = loop->ops_in_flight ? claim(loop) : check_usable(loop);
    if (error == PRO_ETHREAD && !loop->ops_in_flight && !loop->running)
        error = 0;
    if (error && error != PRO_ENESTED)
        return error;
    if (loop->state == PRO_LOOP_OPEN)
        begin_destruction(loop);
    return error == PRO_ENESTED ? 0 : leave(loop, enter(loop), 0);
}
