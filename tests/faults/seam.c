/* A backend alone decides what time it is and what a call returns. */
#include "core/loop.h"
#include "faults.h"

static backend_methods real;
static os_call_code decided_code;
static int decided_outcome;

/* The call is made all the same, so that a close leaks nothing. */
static int64_t decide(backend *self, const os_call *call) {
    int64_t outcome = real.perform(self, call);
    return call->code == decided_code ? decided_outcome : outcome;
}

static pro_loop *loop_that_fails(os_call_code code, int error) {
    pro_loop *loop = test_loop(NULL);
    real = loop->backend->methods;
    loop->backend->methods.perform = decide;
    decided_code = code;
    decided_outcome = -error;
    return loop;
}

static int error_of(pro_loop *loop, pro_request request) {
    return pro_block_on(loop, request).error;
}

static pro_time stopped_clock(backend *self, bool coarse) {
    (void)self, (void)coarse;
    return 12345;
}

BARE_TEST(seam, the_current_backend_decides_the_time) {
    backend *system = pro__current_backend;
    backend stopped = {.methods = {.perform = system->methods.perform, .now = stopped_clock}};
    pro__current_backend = &stopped;
    pro_time now = pro_now();
    pro__current_backend = system;
    CHECK_EQ(now, 12345);
}

BARE_TEST(seam, the_backend_decides_a_socket_call_and_a_close) {
    pro_loop *loop = loop_that_fails(CALL_LOCAL_ADDRESS, EACCES);
    pro_handle *first;
    pro_handle *second;
    CHECK_EQ(pro_socket_pair(loop, &first, &second), 0);
    CHECK_ERROR(pro_socket_local_address(first, &(pro_address){0}), PRO_EACCES);
    decided_code = CALL_CLOSE;
    CHECK_ERROR(error_of(loop, pro_close(first)), PRO_EACCES);
    pro_handle_release(first);
    pro_handle_release(second);
}

BARE_TEST(seam, the_backend_decides_a_file_call_and_each_step_of_a_compound_one) {
    pro_loop *loop = loop_that_fails(CALL_STAT, EIO);
    pro_file_info info;
    CHECK_ERROR(error_of(loop, pro_stat(test_path("."), &info)), PRO_EIO);
    const os_call_code steps[] = {CALL_WRITE, CALL_SYNC, CALL_CLOSE, CALL_RENAME};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        decided_code = steps[i];
        CHECK_ERROR(error_of(loop, pro_replace_file(NULL, test_path("file"), "x", 1, 0600)),
                    PRO_EIO);
    }
}
