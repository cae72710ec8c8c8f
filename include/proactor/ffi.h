/* Handlers for other languages. A pro_handler takes its result by value, which many
 * foreign-function interfaces cannot do in a callback. These take it by pointer. */
#ifndef PROACTOR_FFI_H
#define PROACTOR_FFI_H

#include <proactor/request.h>

PRO_BEGIN_DECLS

typedef struct pro_ffi_op pro_ffi_op;

/* Like pro_handler. `result` is valid until it returns, and the handler owns its value. */
typedef void pro_ffi_handler(pro_ffi_op *op, pro_result *result, void *arg);

/* A pro_op with room for such a handler, under the same rules: zero it, and neither move nor free
 * it until its final completion. Its address is that of `op`, for pro_cancel and the like. */
struct pro_ffi_op {
    pro_op op;
    union {
        pro_ffi_handler *handler; /* used by the library */
        uint64_t reserved;
    };
};

/* pro_submit, with a handler that takes its result by pointer. */
PRO_API int pro_ffi_submit(pro_loop *loop, pro_ffi_op *op, pro_request request,
                           pro_ffi_handler *handler, void *arg);

PRO_END_DECLS

#endif
