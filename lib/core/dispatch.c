/* The calls that run a loop, and its destruction. */
#include "core/awaiting.h"
#include "core/call.h"
#include "core/inbox.h"
#include "core/turn.h"

enum {
    HOSTED_TURNS_MAX = 4
};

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
            error = pro__turn(loop, PRO_FOREVER);
        else if (loop->ops_in_flight || loop->ready.count)
            pro__turn_run_ready(loop);
        else if (pro__inbox_close(loop->inbox))
            break;
    }
    /* If the backend has failed, the kernel may yet write to the loop's memory. Leave it be. */
    if (!error)
        pro__loop_tear_down(loop);
    return error;
}

/* Returns the caller's context, which handlers do not see. */
static pro_context *enter(pro_loop *loop) {
    loop->running = true;
    loop->outer_backend = pro__current_backend;
    pro__current_backend = loop->backend->loopless;
    loop->host_asleep = false;
    return pro_context_swap(loop, NULL);
}

static int leave(pro_loop *loop, pro_context *outer, int error) {
    backend *outer_backend = loop->outer_backend;
    if (loop->state == PRO_LOOP_CLOSING) {
        pro_context_release(outer);
        error = finish_destruction(loop);
    } else {
        loop->context = outer;
        loop->running = false;
        int hosting_error = loop->options.embedded ? pro__embed_return_to_host(loop) : 0;
        error = error ? error : hosting_error;
    }
    pro__current_backend = outer_backend;
    return error;
}

static bool has_foreground_work(const pro_loop *loop) {
    return loop->foreground_ops || loop->ready.count > loop->ready_deliveries ||
           pro__inbox_has_messages(loop->inbox);
}

bool pro_loop_has_work(const pro_loop *loop) {
    return loop && loop->state != PRO_LOOP_CLOSED && has_foreground_work(loop);
}

int pro_loop_run(pro_loop *loop) {
    int error = pro__loop_bind_thread(loop);
    if (error)
        return error;
    pro_context *outer = enter(loop);
    /* Background results that are ready get one turn, or a chain of them would never end. */
    bool has_work = loop->ready.count || has_foreground_work(loop);
    while (!error && !loop->stop_wanted && loop->state == PRO_LOOP_OPEN && has_work) {
        error = pro__turn(loop, PRO_FOREVER);
        has_work = has_foreground_work(loop);
    }
    loop->stop_wanted = false;
    return leave(loop, outer, error);
}

int pro_loop_run_once(pro_loop *loop, pro_time timeout) {
    int error = pro__loop_bind_thread(loop);
    if (error)
        return error;
    pro_context *outer = enter(loop);
    return leave(loop, outer, pro__turn(loop, timeout));
}

/* What handlers submit has to reach the kernel before the host sleeps. Some of it, such as a send,
 * finishes on the way, and one more turn for that is cheaper than a trip through the host. */
int pro_loop_run_ready(pro_loop *loop) {
    int error = loop && loop->options.embedded ? pro__loop_bind_thread(loop) : PRO_EINVAL;
    if (error)
        return error;
    pro_context *outer = enter(loop);
    int turns = 0;
    do
        error = pro__turn(loop, 0);
    while (!error && ++turns < HOSTED_TURNS_MAX && pro__embed_has_unsent(loop));
    return leave(loop, outer, error);
}

void pro_loop_stop(pro_loop *loop) {
    if (loop)
        loop->stop_wanted = true;
}

static void store_result(pro_op *finished, pro_result result, void *destination) {
    (void)finished;
    *(pro_result *)destination = result;
}

/* Whether pro_block_on waits for this op, itself or through fibers, and for nothing else. */
static bool is_all_that_is_awaited(const op *self) {
    enum {
        NESTING_MAX = 8 /* bounds the search */
    };
    const pro_loop *loop = self->loop;
    if (self->handler == store_result)
        return loop->ops_in_flight == 1;
    if (!(self->request.flags & REQUEST_AWAITED) || loop->ops_in_flight > NESTING_MAX)
        return false;
    size_t waiting = 0;
    bool blocks_caller = false;
    LIST_FOR_EACH (link, &loop->ops) {
        const op *other = CONTAINER_OF(link, op, link);
        waiting += other->request.kind->flags & CLASS_WAITS_FOR_OPS ? 1 : 0;
        blocks_caller |= other->handler == store_result;
    }
    return blocks_caller && waiting + 1 == loop->ops_in_flight;
}

bool pro__call_has_loop_to_itself(const op *self) {
    const pro_loop *loop = self->loop;
    return is_all_that_is_awaited(self) && !loop->ready.count && !loop->timers.armed &&
           !loop->queues && !loop_is_monitored(loop) && !pro__inbox_is_shared(loop->inbox) &&
           !pro__inbox_has_messages(loop->inbox);
}

pro_result pro_block_on(pro_loop *loop, pro_request request) {
    int error = pro_request_repeats(request) ? PRO_EINVAL : pro__loop_bind_thread(loop);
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
        error = pro__turn(loop, PRO_FOREVER);
        if (error)
            pro_cancel_with(&awaited, error);
    }
    leave(loop, outer, 0);
    return result;
}

int pro_loop_destroy(pro_loop *loop) {
    if (!loop)
        return 0;
    int error = loop->ops_in_flight ? pro__loop_bind_thread(loop) : pro__loop_check_runnable(loop);
    if (error == PRO_ETHREAD && !loop->ops_in_flight && !loop->running)
        error = 0;
    if (error && error != PRO_ENESTED)
        return error;
    loop->clock_is_precise = false;
    loop->clock = backend_coarse_now(); /* its handlers may run without a turn */
    if (loop->state == PRO_LOOP_OPEN)
        begin_destruction(loop);
    return error == PRO_ENESTED ? 0 : leave(loop, enter(loop), 0);
}
