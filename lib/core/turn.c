/* One turn of a loop: ask the kernel, fire the timers, take the messages, run what is ready. */
#include "core/turn.h"
#include "core/call.h"
#include "core/inbox.h"

/* Less would spend a turn that found little I/O mostly on asking for more. */
#define LEAST_TASK_TIME (50 * PRO_MICROSECOND)

/* After this long, a turn leaves the tasks that its handlers have made ready to the next. */
#define TURN_TIME (500 * PRO_MICROSECOND)
/* For each of these that a turn has taken, the next takes one more batch of I/O. */
#define TIME_PER_BATCH (100 * PRO_MICROSECOND)
/* A turn sleeps no longer than this while new file calls may be stuck behind each other. */
#define NEW_FILE_CALLS_WAIT (25 * PRO_MILLISECOND)

enum {
    EXTRA_BATCHES_MAX = 16
};

OUT_OF_LINE static size_t run_monitored_tasks(pro_loop *loop, size_t most) {
    const monitor_hooks *monitoring = loop->monitoring; /* a task may turn it off */
    size_t left = most;
    for (; left && loop->ready.count; left--)
        monitoring->run_task(loop);
    return most - left;
}

/* Runs at most `most` tasks, and says how many. */
static inline size_t run_tasks(pro_loop *loop, size_t most) {
    if (loop_is_monitored(loop))
        return run_monitored_tasks(loop, most);
    size_t left = most;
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

/* What handlers make ready runs in the same turn, but only up to a count and a time, so that no
 * chain of them keeps the loop from its timers and the kernel. The first such round is mostly calls
 * that succeeded at once, and is spared the look at the clock. */
void pro__turn_run_ready(pro_loop *loop) {
    size_t tasks = run_tasks(loop, loop->ready.count);
    pro_time began = loop->clock_is_precise ? loop->clock : 0;
    for (size_t budget = loop->options.turn_budget; budget && loop->ready.count;) {
        size_t round = run_tasks(loop, loop->ready.count < budget ? loop->ready.count : budget);
        tasks += round;
        budget -= round;
        if (!loop->ready.count || !loop->turns_are_timed)
            continue;
        pro_time now = backend_now();
        began = began ? began : now;
        if (now - began > TURN_TIME)
            break;
    }
    count_batch(loop, tasks);
}

/* Moves the tasks that have joined the queue since it was `before` to its front. */
static size_t put_new_tasks_first(task_queue *queue, const task_queue *before) {
    size_t new_tasks = queue->count - before->count;
    if (new_tasks && before->count) {
        queue->last->next = queue->first;
        queue->first = before->last->next;
        queue->last = before->last;
        queue->last->next = NULL;
    }
    return new_tasks;
}

static void run_io_then_tasks(pro_loop *loop, const task_queue *before_wait) {
    size_t new_tasks = put_new_tasks_first(&loop->ready, before_wait);
    pro_time began = backend_now();
    size_t tasks = run_tasks(loop, new_tasks);
    pro_time io_ended = backend_now();

    unsigned share = loop->options.io_share;
    pro_time allowed = (io_ended - began) * (100 - share) / share;
    pro_time limit = io_ended + (allowed > LEAST_TASK_TIME ? allowed : LEAST_TASK_TIME);
    pro__inbox_deliver(loop->inbox, loop);
    do
        tasks += run_tasks(loop, 1);
    while (loop->ready.count && backend_now() < limit);
    count_batch(loop, tasks);
}

pro_time pro__turn_time_to_wait(const pro_loop *loop, pro_time limit) {
    if (turn_has_work(loop) || limit <= 0)
        return 0;
    pro_time due = pro__wheel_next(&loop->timers);
    if (due == PRO_FOREVER)
        return limit;
    pro_time left = due - backend_now();
    if (left <= 0)
        return 0;
    return left < limit ? left : limit;
}

static int wait_for_io(pro_loop *loop, pro_time timeout) {
    return loop_is_monitored(loop) ? loop->monitoring->wait(loop, timeout)
                                   : loop->backend->methods.wait(loop->backend, timeout);
}

/* A backend takes ready I/O in small batches, which suits quick handlers. Beside slow ones that
 * would leave I/O a small share of the time. */
static int catch_up(pro_loop *loop) {
    pro_time batches = (backend_now() - loop->clock) / TIME_PER_BATCH;
    int error = 0;
    for (int i = 0; !error && loop->backend->has_more && i < batches && i < EXTRA_BATCHES_MAX; i++)
        error = wait_for_io(loop, 0);
    return error;
}

static bool has_something_to_run(const pro_loop *loop) {
    return turn_has_work(loop) || pro__inbox_has_messages(loop->inbox);
}

/* Looks for I/O without sleeping, until the loop's spin or `limit` has passed. */
static int spin(pro_loop *loop, pro_time *limit) {
    pro_time began = backend_now();
    pro_time longest = pro__turn_time_to_wait(loop, *limit);
    longest = longest < loop->options.spin ? longest : loop->options.spin;
    pro_time spent = 0;
    int error = 0;
    for (; !error && spent < longest && !has_something_to_run(loop); spent = backend_now() - began)
        error = wait_for_io(loop, 0);
    if (*limit != PRO_FOREVER)
        *limit -= spent;
    return error;
}

/* Any look for I/O can return a buffer or start a file call, so what bounds the sleep is read here,
 * after the last of them. */
static int sleep_until_ready(pro_loop *loop, pro_time limit) {
    if (loop->new_file_calls.count > 1 && limit > NEW_FILE_CALLS_WAIT)
        limit = NEW_FILE_CALLS_WAIT;
    pro_time timeout = pro__turn_time_to_wait(loop, limit);
    if (timeout && !pro__inbox_may_sleep(loop->inbox))
        timeout = 0;
    return wait_for_io(loop, timeout);
}

/* Timers are no traffic, so a loop that has only those left stops spinning. */
static int spin_then_sleep(pro_loop *loop, pro_time limit) {
    int error = 0;
    bool found = false;
    if (loop->has_traffic && limit > 0 && !has_something_to_run(loop)) {
        error = spin(loop, &limit);
        found = has_something_to_run(loop);
    }
    size_t before = loop->ready.count;
    if (!error && !found)
        error = sleep_until_ready(loop, limit);
    if (!before)
        loop->has_traffic = has_something_to_run(loop);
    return error;
}

static int collect_events(pro_loop *loop, pro_time limit) {
    if (loop->receives_waiting)
        loop->hooks->resume_receives(loop);
    int error = loop->backend->has_more ? catch_up(loop) : 0;
    if (!error)
        error = loop->options.spin ? spin_then_sleep(loop, limit) : sleep_until_ready(loop, limit);
    if (loop->new_file_calls.count)
        pro__calls_track_new(loop);
    loop->clock_is_precise = loop->timers.armed || loop->backend->has_more;
    loop->clock = loop->clock_is_precise ? backend_now() : backend_coarse_now();
    if (loop->timers.armed)
        pro__wheel_advance(&loop->timers, loop->clock);
    return error ? pro_error_from_native(-error) : 0;
}

int pro__turn(pro_loop *loop, pro_time limit) {
    loop->turns++;
    task_queue before_wait = loop->ready;
    int error = collect_events(loop, limit);
    if (loop->options.io_share) {
        run_io_then_tasks(loop, &before_wait);
    } else {
        pro__inbox_deliver(loop->inbox, loop);
        pro__turn_run_ready(loop);
    }
    return error;
}
