/* One turn of a loop: ask the kernel, fire the timers, take the mail, run what is ready. */
#include "core/turn.h"
#include "core/buffer.h"
#include "core/inbox.h"
#include "core/watch.h"

/* Less would spend a turn that found little I/O mostly on asking for more. */
#define LEAST_TASK_TIME (50 * PRO_MICROSECOND)

void pro_defer(pro_loop *loop, pro_task *task) {
    loop_make_ready(loop, task);
}

/* Runs at most `most` tasks, and says how many. */
static size_t run_tasks(pro_loop *loop, size_t most) {
    size_t left = most;
    if (loop_is_watched(loop)) {
        for (; left && loop->ready.count; left--)
            pro__watch_run_task(loop);
        return most - left;
    }
    for (; left && loop->ready.count; left--) {
        pro_task *task = task_queue_pop(&loop->ready);
        task->run(task);
        loop_clear_context(loop);
    }
    return most - left;
}

static void count_batch(pro_loop *loop, size_t tasks) {
    loop->tasks_run += tasks;
    if (tasks > loop->largest_batch)
        loop->largest_batch = tasks;
    if (loop->ready.count)
        loop->turns_cut_short++;
}

/* What handlers make ready runs in the same turn only up to the budget, so that no chain of them
 * keeps the loop from its timers and the kernel. */
void pro__turn_run_ready(pro_loop *loop) {
    count_batch(loop, run_tasks(loop, loop->ready.count + loop->options.turn_budget));
}

/* Moves the tasks that have joined the queue since it was `before` to its front. */
static size_t put_newcomers_first(task_queue *queue, const task_queue *before) {
    size_t newcomers = queue->count - before->count;
    if (newcomers && before->count) {
        queue->last->next = queue->first;
        queue->first = before->last->next;
        queue->last = before->last;
        queue->last->next = NULL;
    }
    return newcomers;
}

static void run_io_then_tasks(pro_loop *loop, const task_queue *before_wait) {
    size_t newcomers = put_newcomers_first(&loop->ready, before_wait);
    pro_time began = pro__os_now();
    size_t tasks = run_tasks(loop, newcomers);
    pro_time io_ended = pro__os_now();

    unsigned share = loop->options.io_share;
    pro_time allowed = (io_ended - began) * (100 - share) / share;
    pro_time limit = io_ended + (allowed > LEAST_TASK_TIME ? allowed : LEAST_TASK_TIME);
    pro__inbox_deliver(loop->inbox, loop);
    do
        tasks += run_tasks(loop, 1);
    while (loop->ready.count && pro__os_now() < limit);
    count_batch(loop, tasks);
}

pro_time pro__turn_time_to_wait(const pro_loop *loop, pro_time limit) {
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

static int gather(pro_loop *loop, pro_time limit) {
    if (loop->starved_count)
        pro__receivers_retry(loop);
    pro_time timeout = pro__turn_time_to_wait(loop, limit);
    if (timeout && !pro__inbox_may_sleep(loop->inbox))
        timeout = 0;
    int error = loop_is_watched(loop) ? pro__watch_wait(loop, timeout)
                                      : loop->backend->methods.wait(loop->backend, timeout);
    loop->clock = loop->timers.armed ? pro__os_now() : pro__os_coarse_now();
    if (loop->timers.armed)
        pro__wheel_advance(&loop->timers, loop->clock);
    return error ? pro_error_from_native(-error) : 0;
}

int pro__turn(pro_loop *loop, pro_time limit) {
    loop->turns++;
    task_queue before_wait = loop->ready;
    int error = gather(loop, limit);
    if (loop->options.io_share) {
        run_io_then_tasks(loop, &before_wait);
    } else {
        pro__inbox_deliver(loop->inbox, loop);
        pro__turn_run_ready(loop);
    }
    return error;
}
