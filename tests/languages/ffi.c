/* Handlers that take their result by pointer. drive_loop.py uses them from Python. */
#include "support/common.h"

#include <proactor/ffi.h>
#include <stdlib.h>

static void record_and_free(pro_ffi_op *op, pro_result *result, void *error) {
    *(int *)error = result->error;
    free(op);
}

static void never_called(pro_ffi_op *op, pro_result *result, void *arg) {
    (void)op;
    (void)result;
    (void)arg;
    FAIL("a refused submission replaced the handler");
}

TEST(ffi, keeps_the_handler_of_an_op_in_flight) {
    pro_ffi_op *op = calloc(1, sizeof *op);
    int error = 0;
    CHECK_OK(pro_ffi_submit(loop, op, pro_never(), record_and_free, &error));
    CHECK_ERROR(pro_ffi_submit(loop, op, pro_nop(), never_called, NULL), PRO_EBUSY);
    pro_cancel(&op->op);
    CHECK_OK(pro_loop_run(loop));
    CHECK_ERROR(error, PRO_ECANCELED);
}

TEST(ffi, releases_what_no_handler_receives) {
    test_pair pair = tcp_pair(loop);
    pro_ffi_op op = {0};
    CHECK_ERROR(pro_ffi_submit(NULL, &op, pro_nop(), never_called, NULL), PRO_EINVAL);
    CHECK_ERROR(pro_ffi_submit(loop, NULL, pro_send(pair.far, buffer_with(loop, "x")), NULL, NULL),
                PRO_EINVAL);
    send_text(pair.far, "y");
    CHECK_OK(pro_ffi_submit(loop, &op, pro_recv(pair.near), NULL, NULL));
    CHECK_OK(pro_loop_run(loop));
    CHECK_EQ(pro_loop_get_stats(loop).buffers_lent, 0);
}
