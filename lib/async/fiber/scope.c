/* Scopes. Each child is an op, held until the limit lets it start. */
#include "async/fiber/fiber.h"
#include "base/instant.h"

#include <proactor/scope.h>
#include <proactor/time.h>

enum {
    DEFAULT_QUEUE_LIMIT = 65536
};

typedef struct scope_child {
    pro_op op;
    list_link link;
    pro_result *slot;
    bool queued;
} scope_child;

struct pro_scope {
    fiber_child as_child;
    pro_loop *loop;
    size_t references; /* the opener's, and one for each child and join */
    pro_scope_policy policy;
    size_t limit;
    size_t queue_limit;
    pro_time deadline;

    list running;
    list queued;
    size_t running_count;
    size_t queued_count;
    joiners joiners;

    int cancelled; /* the reason, or 0 */
    bool closed;
    bool won;
    pro_result outcome; /* the winner's result, or else the first failure */
};

static void release(pro_scope *scope) {
    if (!scope || --scope->references)
        return;
    pro_loop *loop = scope->loop;
    pro_result_release(&scope->outcome);
    pro_loop_free(loop, scope, sizeof *scope);
    pro_loop_release(loop);
}

/* Queued children are cancelled as their turn comes. A cancelled fiber still runs, so cancelling
 * them all now would break the limit. */
static void cancel(pro_scope *scope, int reason) {
    if (scope->cancelled)
        return;
    scope->cancelled = reason;
    LIST_FOR_EACH (link, &scope->running)
        pro_cancel_with(&CONTAINER_OF(link, scope_child, link)->op, reason);
}

static pro_result result_without_winner(const pro_scope *scope) {
    if (scope->cancelled)
        return (pro_result){.error = scope->cancelled};
    return scope->outcome.error ? scope->outcome : (pro_result){.error = PRO_EINVAL};
}

static void finish_joins_if_empty(pro_scope *scope) {
    if (scope->running_count || scope->queued_count)
        return;
    if (scope->policy == PRO_SCOPE_CANCEL_ON_SUCCESS && !scope->won) {
        pro_result failure = result_without_winner(scope);
        joiners_finish(&scope->joiners, &failure);
    } else {
        joiners_finish(&scope->joiners, &scope->outcome);
    }
    if (scope->closed)
        pro__fiber_remove_child(&scope->as_child);
}

static void apply_policy(pro_scope *scope, pro_result result) {
    if (!result.error || scope->won)
        return;
    if (!scope->outcome.error)
        scope->outcome = without_value(result);
    if (result.error == PRO_ETIMEDOUT && pro_now() >= scope->deadline)
        cancel(scope, PRO_ETIMEDOUT);
    if (scope->policy == PRO_SCOPE_CANCEL_ON_FAILURE)
        cancel(scope, PRO_ECANCELED);
}

static void record(pro_scope *scope, pro_result result, pro_result *slot) {
    bool wins = scope->policy == PRO_SCOPE_CANCEL_ON_SUCCESS && !result.error && !scope->won;
    if (scope->closed)
        slot = NULL;
    if (wins) {
        scope->won = true;
        scope->outcome = slot ? (pro_result){.bytes = result.bytes} : result;
        cancel(scope, PRO_ECANCELED);
    }
    apply_policy(scope, result);
    if (slot)
        *slot = result;
    else if (!wins)
        pro_result_release(&result);
}

static void start_queued(pro_scope *scope) {
    while (scope->queued_count && scope->running_count < scope->limit) {
        scope_child *child = CONTAINER_OF(list_pop(&scope->queued), scope_child, link);
        scope->queued_count--;
        child->queued = false;
        list_append(&scope->running, &child->link);
        scope->running_count++;
        launch_unless_cancelled(&child->op, scope->cancelled);
    }
}

static void on_child_ended(pro_op *op, pro_result result, void *arg) {
    pro_scope *scope = arg;
    scope_child *child = CONTAINER_OF(op, scope_child, op);
    record(scope, result, child->slot);
    if (child->queued) { /* the loop is being destroyed */
        list_remove(&scope->queued, &child->link);
        scope->queued_count--;
    } else {
        list_remove(&scope->running, &child->link);
        scope->running_count--;
    }
    pro_loop_free(scope->loop, child, sizeof *child);
    start_queued(scope);
    finish_joins_if_empty(scope);
    release(scope);
}

static int check_fork(const pro_scope *scope, pro_request request) {
    if (!scope || pro_request_repeats(request))
        return PRO_EINVAL;
    if (scope->closed || pro_loop_state_of(scope->loop) == PRO_LOOP_CLOSED)
        return PRO_ECLOSED;
    return scope->queued_count >= scope->queue_limit ? PRO_EFULL : 0;
}

/* Consumes `request`, even on an error. */
static int add_child(pro_scope *scope, pro_request request, pro_result *slot) {
    int error = check_fork(scope, request);
    scope_child *child = error ? NULL : pro_loop_allocate(scope->loop, sizeof *child);
    if (!child) {
        pro_request_discard(request);
        return error ? error : PRO_ENOMEM;
    }
    *child = (scope_child){.slot = slot, .queued = true};
    fiber_run_adopt(&request, scope->as_child.parent, &scope->as_child);
    if (scope->deadline != PRO_FOREVER)
        request = pro_deadline(request, scope->deadline);
    if (scope->as_child.parent)
        request = pro_background(request);
    error = pro_hold(scope->loop, &child->op, request, on_child_ended, scope);
    if (error) {
        pro_loop_free(scope->loop, child, sizeof *child);
        return error;
    }
    deadline_adopt(&scope->as_child.deadline, &child->op);
    scope->references++;
    list_append(&scope->queued, &child->link);
    scope->queued_count++;
    start_queued(scope);
    return 0;
}

int pro_fork(pro_scope *scope, pro_request request, pro_result *slot) {
    int error = add_child(scope, request, slot);
    if (error && scope)
        apply_policy(scope, (pro_result){.error = error});
    if (error && slot)
        *slot = (pro_result){.error = error};
    return error;
}

void pro_scope_cancel(pro_scope *scope) {
    if (scope)
        cancel(scope, PRO_ECANCELED);
}

void pro_scope_destroy(pro_scope *scope) {
    if (!scope || scope->closed)
        return;
    scope->closed = true;
    cancel(scope, PRO_ECANCELED);
    finish_joins_if_empty(scope);
    release(scope);
}

static void on_parent_cancelled(fiber_child *child, int reason) {
    cancel(CONTAINER_OF(child, pro_scope, as_child), reason);
}

static void on_parent_returned(fiber_child *child, int error) {
    (void)error;
    pro_scope_destroy(CONTAINER_OF(child, pro_scope, as_child));
}

static pro_time deadline_of(const pro_scope_options *options) {
    pro_time deadline = options->deadline ? options->deadline : PRO_FOREVER;
    if (!options->timeout)
        return deadline;
    pro_time by_timeout = time_after(pro_now(), options->timeout > 0 ? options->timeout : 0);
    return by_timeout < deadline ? by_timeout : deadline;
}

int pro_scope_create(pro_loop *loop, const pro_scope_options *options, pro_scope **scope) {
    static const pro_scope_options defaults = {0};
    if (!scope)
        return PRO_EINVAL;
    *scope = NULL;
    if (!options)
        options = &defaults;
    if (!loop || (unsigned)options->policy > PRO_SCOPE_CANCEL_ON_SUCCESS)
        return PRO_EINVAL;
    pro_scope *opened = pro_loop_allocate(loop, sizeof *opened);
    if (!opened)
        return PRO_ENOMEM;
    *opened = (pro_scope){
        .as_child = {.cancel = on_parent_cancelled, .parent_returned = on_parent_returned},
        .loop = loop,
        .references = 1,
        .policy = options->policy,
        .limit = options->limit ? options->limit : SIZE_MAX,
        .queue_limit = options->queue_limit ? options->queue_limit : DEFAULT_QUEUE_LIMIT,
        .deadline = deadline_of(options)};
    pro_loop_retain(loop);
    opened->cancelled = pro__fiber_add_child(loop, &opened->as_child);
    *scope = opened;
    return 0;
}

size_t pro_scope_running(const pro_scope *scope) {
    return scope->running_count;
}

size_t pro_scope_queued(const pro_scope *scope) {
    return scope->queued_count;
}

static int prepare_join(pro_op *op) {
    pro_arg *args = pro_op_request(op)->args;
    if (!args[JOIN_TARGET].pointer)
        return PRO_EINVAL;
    pro_scope *scope = CONTAINER_OF(args[JOIN_TARGET].pointer, pro_scope, as_child);
    if (scope->loop != pro_op_loop(op))
        return PRO_EINVAL;
    scope->references++;
    args[JOIN_RETAINED].pointer = scope;
    return 0;
}

static void start_join(pro_op *op) {
    pro_scope *scope = pro_op_request(op)->args[JOIN_RETAINED].pointer;
    joiners_append(&scope->joiners, op);
    finish_joins_if_empty(scope);
}

static void dispose_join(pro_op *op) {
    release(pro_op_request(op)->args[JOIN_RETAINED].pointer);
}

const pro_class pro__scope_join_class = {.name = "scope_join",
                                         .flags = PRO_CLASS_SHIELDED | CLASS_JOINS,
                                         .prepare = prepare_join,
                                         .start = start_join,
                                         .dispose = dispose_join};

pro_request pro_scope_join(pro_scope *scope) {
    return (pro_request){.kind = &pro__scope_join_class,
                         .args[JOIN_TARGET].pointer = scope ? &scope->as_child : NULL};
}
