/* Shorthand for the classes of this layer and those above it. */
#ifndef PROACTOR_ASYNC_RESULT_H
#define PROACTOR_ASYNC_RESULT_H

#include <proactor/extend.h>

static inline void finish_with(pro_op *op, int error) {
    pro_op_finish(op, (pro_result){.error = error});
}

static inline pro_result without_value(pro_result result) {
    return (pro_result){.error = result.error, .native = result.native, .bytes = result.bytes};
}

/* Whether the value must be released, so that only one party can be given it. */
static inline bool has_owned_value(const pro_result *result) {
    return result->type == PRO_VALUE_HANDLE || result->type == PRO_VALUE_BUFFER ||
           (result->type == PRO_VALUE_POINTER && result->destroy);
}

#endif
