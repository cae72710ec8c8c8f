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

#endif
