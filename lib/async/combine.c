/* Combinators. Every member is held from the start, which copies its arguments, and is launched
 * when the limit allows.
 *
 * Combinators nest to any depth, so none of this recurses. The hooks of a nested combinator only
 * note what is wanted, and the outer one that caused the call then steps into it. */
#include <proactor/combine.h>

#include "base/memory.h"
#include "core/awaiting.h"
#include "deadline.h"
#include "result.h"

#include <string.h>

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

/* Brent's cycle detection along a path of nested requests. A program that reuses one array for
 * every level makes a request that contains itself. */
typedef struct nesting {
    size_t depth;
    const pro_request *checkpoint; /* the request at the latest depth that was a power of two */
} nesting;

typedef struct combination {
    deadline_node deadline;
    struct combination *outer; /* the one that it is a member of, or NULL */
    nesting nesting;
    combine_rule rule;
    pro_result *results;
    member *members;
    size_t count;
    size_t limit;
    size_t held; /* these three count members from the first on */
    size_t cancelled;
    size_t launched;
    size_t running;
    size_t ended;
    member *decider;
    member *first_failure;
    int stop_reason; /* what the members are cancelled with, or 0 */
    bool started;
    bool finished;
    bool driven; /* `outer` is in a call on this one's op, and will step into it afterwards */
} combination;

static const pro_class combine_class;
static const pro_class nested_class;

static nesting nest(nesting outer, const pro_request *inner) {
    size_t depth = outer.depth + 1;
    return (nesting){depth, depth & (depth - 1) ? outer.checkpoint : inner};
}

/* The member's own state, if it is a combinator that has not yet been delivered. */
static combination *inner_of(member *each) {
    bool nested = pro_in_flight(&each->op) && pro_op_request(&each->op)->kind == &nested_class;
    return nested ? pro_op_state(&each->op) : NULL;
}

static void stop(combination *all, int reason) {
    if (!all->stop_reason)
        all->stop_reason = reason;
}

static pro_result outcome(combination *all) {
    member *decider = all->decider;
    int cancelled = pro_op_cancelled(all->deadline.op);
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

/* The next member to cancel, or if the combination has not been stopped to launch. It is `count` if
 * there is none. A cancel launches a shielded member, so it keeps to the limit too. Otherwise an
 * unlock in a sequence would overtake the write before it. */
static size_t next_member(combination *all) {
    if (all->stop_reason && all->cancelled < all->launched)
        return all->cancelled++;
    while ((all->started || all->stop_reason) && all->launched < all->count &&
           all->running < all->limit) {
        member *next = &all->members[all->launched++];
        if (all->stop_reason)
            all->cancelled++;
        if (!pro_in_flight(&next->op))
            continue; /* its handle was closed while it was held */
        next->launched = true;
        all->running++;
        return all->launched - 1;
    }
    return all->count;
}

static void finish_if_done(combination *all) {
    if (!all->started || all->finished || all->ended != all->count)
        return;
    all->finished = true;
    pro_op_finish(all->deadline.op, outcome(all));
}

/* Launches and cancels what is due in `top` and the combinators inside it, depth first. */
static void advance(combination *top) {
    if (top->driven)
        return;
    for (combination *all = top; all;) {
        size_t index = next_member(all);
        if (index == all->count) {
            finish_if_done(all);
            all = all == top ? NULL : all->outer;
            continue;
        }
        member *next = &all->members[index];
        combination *inner = inner_of(next);
        if (inner)
            inner->driven = true;
        if (all->stop_reason)
            pro_cancel_with(&next->op, all->stop_reason);
        else
            pro_launch(&next->op);
        if (inner) {
            inner->driven = false;
            all = inner;
        }
    }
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

/* The nested combinators that a discard has yet to visit. */
typedef struct unvisited {
    const pro_request *request;
    nesting nesting;
} unvisited;

typedef struct discard_stack {
    pro_allocator allocator; /* the default one, since a discard has no loop */
    unvisited *items;
    size_t count;
    size_t capacity;
    unvisited first_items[16];
} discard_stack;

static void free_items(discard_stack *stack) {
    if (stack->items != stack->first_items)
        allocator_give(&stack->allocator, stack->items, stack->capacity * sizeof(unvisited));
}

static bool push(discard_stack *stack, unvisited item) {
    if (stack->count == stack->capacity) {
        size_t size = stack->capacity * sizeof item;
        unvisited *grown = allocator_take(&stack->allocator, 2 * size);
        if (!grown)
            return false;
        memcpy(grown, stack->items, size);
        free_items(stack);
        stack->items = grown;
        stack->capacity *= 2;
    }
    stack->items[stack->count++] = item;
    return true;
}

static void discard_members(unvisited top, int error) {
    discard_stack stack = {.allocator = pro__allocator_or_default(NULL), .count = 1};
    stack.items = stack.first_items;
    stack.items[0] = top;
    stack.capacity = sizeof stack.first_items / sizeof top;
    for (; stack.count; error = PRO_ECANCELED) {
        unvisited outer = stack.items[--stack.count];
        const pro_request *requests = outer.request->args[ARG_REQUESTS].constant;
        pro_result *results = outer.request->args[ARG_RESULTS].pointer;
        size_t count = (size_t)outer.request->args[ARG_COUNT].size;
        for (size_t i = 0; results && i < count; i++)
            results[i] = (pro_result){.error = error};
        for (size_t i = 0; requests && i < count; i++) {
            unvisited inner = {&requests[i], nest(outer.nesting, &requests[i])};
            if (requests[i].kind != &combine_class)
                pro_request_discard(requests[i]);
            else if (inner.request != outer.nesting.checkpoint && !push(&stack, inner))
                discard_members(inner, PRO_ECANCELED);
        }
    }
    free_items(&stack);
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

static int prepare_one_level(pro_op *op) {
    combination *all = pro_op_state(op);
    pro_loop *loop = pro_op_loop(op);
    const pro_arg *args = pro_op_request(op)->args;
    const pro_request *requests = args[ARG_REQUESTS].constant;
    size_t count = (size_t)args[ARG_COUNT].size;
    all->deadline.op = op;
    all->rule = (combine_rule)args[ARG_RULE].number;
    all->results = args[ARG_RESULTS].pointer;
    all->limit = (size_t)args[ARG_LIMIT].size;

    int error = check_members(requests, count, all->rule);
    if (!error && count) {
        all->members = pro_loop_allocate(loop, count * sizeof(member));
        error = all->members ? 0 : PRO_ENOMEM;
    }
    if (error) {
        discard_members((unvisited){.request = pro_op_request(op)}, error);
        return error;
    }
    all->count = count;
    return 0;
}

/* Returns the member's own state if it is a combinator, whose members are still to be held. */
static combination *hold_next(combination *all) {
    const pro_request *requests = pro_op_request(all->deadline.op)->args[ARG_REQUESTS].constant;
    const pro_request *source = &requests[all->held];
    member *next = &all->members[all->held++];
    pro_request request = source == all->nesting.checkpoint ? pro_fail(PRO_EINVAL) : *source;
    if (request.kind == &combine_class)
        request.kind = &nested_class;
    *next = (member){0};
    pro_hold(pro_op_loop(all->deadline.op), &next->op, pro_background(request), on_member_ended,
             all);
    deadline_adopt(&all->deadline, &next->op);
    combination *inner = inner_of(next);
    if (inner) {
        inner->outer = all;
        inner->nesting = nest(all->nesting, source);
    }
    return inner;
}

static int combine_prepare(pro_op *op) {
    int error = prepare_one_level(op);
    for (combination *all = pro_op_state(op); all;) {
        if (all->held == all->count) {
            all = all->outer;
            continue;
        }
        combination *inner = hold_next(all);
        all = inner ? inner : all;
    }
    return error;
}

static void combine_cancel(pro_op *op) {
    stop(pro_op_state(op), pro_op_cancelled(op));
    advance(pro_op_state(op));
}

static void combine_start(pro_op *op) {
    combination *all = pro_op_state(op);
    all->started = true;
    stop(all, pro_op_cancelled(op));
    advance(all);
}

static void combine_dispose(pro_op *op) {
    combination *all = pro_op_state(op);
    pro__deadline_leave(&all->deadline);
    for (size_t i = 0; i < all->count; i++) {
        if (all->results)
            all->results[i] = all->members[i].result;
        else
            pro_result_release(&all->members[i].result);
    }
    pro_loop_free(pro_op_loop(op), all->members, all->count * sizeof(member));
}

static void combine_discard(const pro_request *request) {
    discard_members((unvisited){.request = request}, PRO_ECANCELED);
}

#define COMBINE_CLASS(prepare_hook)                                                                \
    {                                                                                              \
        .name = "combinator", .state_size = sizeof(combination),                                   \
        .flags = PRO_CLASS_ALWAYS_STARTS | CLASS_HAS_DEADLINE_NODE | CLASS_WAITS_FOR_OPS,          \
        .prepare = (prepare_hook), .start = combine_start, .cancel = combine_cancel,               \
        .dispose = combine_dispose, .discard = combine_discard                                     \
    }

static const pro_class combine_class = COMBINE_CLASS(combine_prepare);
static const pro_class nested_class = COMBINE_CLASS(prepare_one_level);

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
