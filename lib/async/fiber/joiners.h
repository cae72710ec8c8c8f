/* The joins that wait for a fiber or scope. They are linked through their own requests: a join that
 * could fail for lack of memory would let a parent return while a child still uses its stack. */
#ifndef PROACTOR_ASYNC_FIBER_JOINERS_H
#define PROACTOR_ASYNC_FIBER_JOINERS_H

#include "async/result.h"

enum {
    JOIN_TARGET,
    JOIN_RETAINED,
    JOIN_NEXT
}; /* the request's args */

typedef struct joiners {
    pro_op *first;
    pro_op *last;
} joiners;

static inline void joiners_append(joiners *waiting, pro_op *join) {
    pro_op_request(join)->args[JOIN_NEXT].pointer = NULL;
    if (waiting->first)
        pro_op_request(waiting->last)->args[JOIN_NEXT].pointer = join;
    else
        waiting->first = join;
    waiting->last = join;
}

/* Finishes them all with `result`. A value that has an owner goes to the first. */
static inline void joiners_finish(joiners *waiting, pro_result *result) {
    while (waiting->first) {
        pro_op *join = waiting->first;
        waiting->first = pro_op_request(join)->args[JOIN_NEXT].pointer;
        pro_op_finish(join, *result);
        if (has_owned_value(result))
            *result = (pro_result){.error = result->error ? result->error : PRO_ETAKEN};
    }
}

#endif
