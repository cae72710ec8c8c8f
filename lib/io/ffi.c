/* Handlers that take their result by pointer. */
#include <proactor/ffi.h>

static void call_by_pointer(pro_op *op, pro_result result, void *arg) {
    pro_ffi_op *whole = (pro_ffi_op *)(void *)op;
    whole->handler(whole, &result, arg);
}

int pro_ffi_submit(pro_loop *loop, pro_ffi_op *op, pro_request request, pro_ffi_handler *handler,
                   void *arg) {
    int error =
        pro_submit(loop, op ? &op->op : NULL, request, handler ? call_by_pointer : NULL, arg);
    /* Only now, so that an op that is still in flight keeps its handler. None has run yet. */
    if (op && !error)
        op->handler = handler;
    return error;
}
