/* Combinators. Every member is held from the start, which copies its arguments, and is launched
 * when the limit allows. */
#include <proactor/combine.h>

#include "base/list.h"
#include "result.h"

typedef enum combine_rule {
    RULE_ALL,
    RULE_ALL_SETTLED,
    RULE_ANY,
    RULE_RACE
} combine_rule;

enum {
    ARG_REQUESTS,
    ARG_RESULTS,
    ARG_COUNT,
    ARG_RULE,
    ARG_LIMIT
};

typedef struct member {
    pro_op op;
    pro_result result;
    bool launched;
} member;

typedef struct combination {
    pro_op *op;
    combine_rule rule;
    pro_result *results;
    member *members;
    size_t count;
    size_t limit;
    size_t next; /* the first that has not been launched */
    size_t running;
    size_t ended;
    member *decider;
    member *first_failure;
    bool started;
    bool stopped; /* all members have been cancelled */
} combination;

static void stop(combination *all, int reason) {
    if (all->stopped)
        return;
    all->stopped = true;
    for (size_t i = 0; i < all->count; i++)
        pro_cancel_with(&all->members[i].op, reason);
}

static pro_result outcome(combination *all) {
    member *decider = all->decider;
    int cancelled = pro_op_cancelled(all->op);
    if (!decider && all->rule == RULE_ANY && !cancelled)
        decider = all->first_failure;
    if (!decider) {
        pro_result sum = {0};
        for (size_t i = 0; i < all->count; i++) {
            const pro_result *result = &all->members[i].result;
            sum.bytes += result->bytes;
            if (cancelled && (result->error == cancelled || all->rule == RULE_ANY))
                sum.error = cancelled;
        }
        return sum;
    }
    pro_result result = decider->result;
    if (!all->results && (all->rule == RULE_ANY || all->rule == RULE_RACE)) {
        decider->result = without_value(result);
        return result;
    }
    result = without_value(result);
    result.type = PRO_VALUE_NUMBER;
    result.number = decider - all->members;
    return result;
}

static void advance(combination *all) {
    if (!all->started)
        return;
    while (!all->stopped && all->next < all->count && all->running < all->limit) {
        member *next = &all->members[all->next++];
        if (!pro_in_flight(&next->op))
            continue; /* its handle was closed while it was held */
        next->launched = true;
        all->running++;
        pro_launch(&next->op);
    }
    if (all->ended == all->count)
        pro_op_finish(all->op, outcome(all));
}

static bool decides(combine_rule rule, int error) {
    return rule == RULE_RACE || rule == (error ? RULE_ALL : RULE_ANY);
}

static void on_member_ended(pro_op *op, pro_result result, void *arg) {
    combination *all = arg;
    member *ended = CONTAINER_OF(op, member, op);
    ended->result = result;
    all->ended++;
    all->running -= ended->launched;
    if (result.error && !all->first_failure)
        all->first_failure = ended;
    if (!all->decider && decides(all->rule, result.error)) {
        all->decider = ended;
        stop(all, PRO_ECANCELED);
    }
    advance(all);
}

static void refuse_members(const pro_request *request, int error) {
    const pro_request *requests = request->args[ARG_REQUESTS].constant;
    pro_result *results = request->args[ARG_RESULTS].pointer;
    for (size_t i = 0; i < request->args[ARG_COUNT].size; i++) {
        if (requests)
            pro_request_discard(requests[i]);
        if (results)
            results[i] = (pro_result){.error = error};
    }
}

static int check_members(const pro_request *requests, size_t count, combine_rule rule) {
    if (count == 0)
        return rule == RULE_ANY || rule == RULE_RACE ? PRO_EINVAL : 0;
    if (!requests)
        return PRO_EINVAL;
    for (size_t i = 0; i < count; i++)
        if (pro_request_repeats(requests[i]))
            return PRO_EINVAL;
    return count > SIZE_MAX / sizeof(member) ? PRO_ENOMEM : 0;
}

static int combine_prepare(pro_op *op) {
    combination *all = pro_op_state(op);
    pro_loop *loop = pro_op_loop(op);
    const pro_arg *args = pro_op_request(op)->args;
    const pro_request *requests = args[ARG_REQUESTS].constant;
    size_t count = (size_t)args[ARG_COUNT].size;
    all->op = op;
    all->rule = (combine_rule)args[ARG_RULE].number;
    all->results = args[ARG_RESULTS].pointer;
    all->limit = (size_t)args[ARG_LIMIT].size;

    int error = check_members(requests, count, all->rule);
    if (!error && count) {
        all->members = pro_loop_allocate(loop, count * sizeof(member));
        error = all->members ? 0 : PRO_ENOMEM;
    }
    if (error) {
        refuse_members(pro_op_request(op), error);
        return error;
    }
    all->count = count;
    for (size_t i = 0; i < count; i++) {
        all->members[i] = (member){0};
        pro_hold(loop, &all->members[i].op, pro_background(requests[i]), on_member_ended, all);
    }
    return 0;
}

static void combine_cancel(pro_op *op) {
    stop(pro_op_state(op), pro_op_cancelled(op));
}

static void combine_start(pro_op *op) {
    combination *all = pro_op_state(op);
    all->started = true;
    if (pro_op_cancelled(op))
        combine_cancel(op);
    advance(all);
}

static void combine_dispose(pro_op *op) {
    combination *all = pro_op_state(op);
    for (size_t i = 0; i < all->count; i++) {
        if (all->results)
            all->results[i] = all->members[i].result;
        else
            pro_result_release(&all->members[i].result);
    }
    pro_loop_free(pro_op_loop(op), all->members, all->count * sizeof(member));
}

static void combine_discard(const pro_request *request) {
    refuse_members(request, PRO_ECANCELED);
}

static const pro_class combine_class = {.name = "combinator",
                                        .state_size = sizeof(combination),
                                        .flags = PRO_CLASS_ALWAYS_STARTS,
                                        .prepare = combine_prepare,
                                        .start = combine_start,
                                        .cancel = combine_cancel,
                                        .dispose = combine_dispose,
                                        .discard = combine_discard};

static pro_request combine(combine_rule rule, const pro_request *requests, pro_result *results,
                           size_t count) {
    return (pro_request){.kind = &combine_class,
                         .args = {[ARG_REQUESTS] = {.constant = requests},
                                  [ARG_RESULTS] = {.pointer = results},
                                  [ARG_COUNT] = {.size = count},
                                  [ARG_RULE] = {.number = rule},
                                  [ARG_LIMIT] = {.size = SIZE_MAX}}};
}

pro_request pro_all(const pro_request *requests, pro_result *results, size_t count) {
    return combine(RULE_ALL, requests, results, count);
}

pro_request pro_all_settled(const pro_request *requests, pro_result *results, size_t count) {
    return combine(RULE_ALL_SETTLED, requests, results, count);
}

pro_request pro_any(const pro_request *requests, pro_result *results, size_t count) {
    return combine(RULE_ANY, requests, results, count);
}

pro_request pro_race(const pro_request *requests, pro_result *results, size_t count) {
    return combine(RULE_RACE, requests, results, count);
}

pro_request pro_sequence(const pro_request *requests, pro_result *results, size_t count) {
    return pro_limit(pro_all(requests, results, count), 1);
}

pro_request pro_limit(pro_request combinator, size_t limit) {
    if (combinator.kind != &combine_class) {
        pro_request_discard(combinator);
        return pro_fail(PRO_EINVAL);
    }
    if (limit && limit < combinator.args[ARG_LIMIT].size)
        combinator.args[ARG_LIMIT].size = limit;
    return combinator;
}
