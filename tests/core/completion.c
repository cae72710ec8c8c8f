/* Rules 1 and 2: one final completion for every op, and never inside the call that caused it. */
#include "support/common.h"

#include <stdlib.h>

static void check_completes_later(pro_loop *loop, pro_request request, int error, int line) {
    probe *started = start(loop, request);
    CHECK(pro_in_flight(&started->op));
    test_check_result(__FILE__, line, "the request", finish(started), error);
    settle(loop);
    CHECK_EQ(started->finals, 1);
    CHECK_EQ(started->results, 0);
    CHECK_EQ(started->result.type, PRO_VALUE_NONE);
}
#define COMPLETES(request, error) check_completes_later(loop, (request), (error), __LINE__)

TEST(completion, trivial_requests_complete_once) {
    COMPLETES(pro_nop(), 0);
    COMPLETES(pro_fail(PRO_EIO), PRO_EIO);
    COMPLETES(pro_fail(-5000), -5000);
    COMPLETES((pro_request){0}, PRO_EINVAL);
}

static void check_every_handle_request(pro_loop *loop, pro_handle *handle, int error) {
    char byte = 0;
    pro_iovec piece = {&byte, 1};
    pro_address address = address_of(udp_socket(loop));
    pro_file_info info;
    COMPLETES(pro_read(handle, &byte, 1), error);
    COMPLETES(pro_read_exactly(handle, &byte, 1), error);
    COMPLETES(pro_readv(handle, &piece, 1), error);
    COMPLETES(pro_write(handle, &byte, 1), error);
    COMPLETES(pro_writev(handle, &piece, 1), error);
    COMPLETES(pro_recv(handle), error);
    COMPLETES(pro_recv_each(handle), error);
    COMPLETES(pro_send(handle, buffer_with(loop, "x")), error);
    COMPLETES(pro_accept(handle), error);
    COMPLETES(pro_accept_each(handle), error);
    COMPLETES(pro_send_to(handle, &byte, 1, &address), error);
    COMPLETES(pro_recv_from(handle, &byte, 1, NULL), error);
    COMPLETES(pro_shutdown(handle), error);
    COMPLETES(pro_ready(handle, PRO_READABLE), error);
    COMPLETES(pro_ready_each(handle, PRO_READABLE), error);
    COMPLETES(pro_stat_handle(handle, &info), error);
    COMPLETES(pro_read_at(handle, &byte, 1, 0), error);
    COMPLETES(pro_write_at(handle, &byte, 1, 0), error);
    COMPLETES(pro_sync(handle), error);
    COMPLETES(pro_send_file(handle, file_with(loop, "source", "x", 1), 0, 1), error);
    COMPLETES(pro_send_file(unix_pair(loop).near, handle, 0, 1), error);
    CHECK_EQ(pro_loop_get_stats(loop).buffers_lent, 0);
}

TEST(completion, a_null_handle_is_invalid) {
    check_every_handle_request(loop, NULL, PRO_EINVAL);
    COMPLETES(pro_close(NULL), PRO_EINVAL);
}

TEST(completion, another_loops_handle_is_invalid) {
    test_pair foreign = unix_pair(test_loop(NULL));
    check_every_handle_request(loop, foreign.near, PRO_EINVAL);
    COMPLETES(pro_close(foreign.near), PRO_EINVAL);
    COMPLETES(pro_open_at(foreign.near, "x", 0, 0, NULL), PRO_EINVAL);
    send_text(foreign.near, "unharmed");
    expect_text(foreign.far, "unharmed");
}

TEST(completion, a_closed_handle_says_so) {
    pro_handle *handle = unix_pair(loop).near;
    pro_handle_close(handle);
    check_every_handle_request(loop, handle, PRO_ECLOSED);
    COMPLETES(pro_open_at(handle, "x", 0, 0, NULL), PRO_ECLOSED);
}

TEST(completion, bad_stream_arguments_are_invalid) {
    pro_handle *socket = unix_pair(loop).near;
    char byte = 0;
    pro_iovec *pieces = test_alloc((PRO_IOVEC_MAX + 1) * sizeof *pieces);
    COMPLETES(pro_read(socket, NULL, 1), PRO_EINVAL);
    COMPLETES(pro_read_exactly(socket, NULL, 1), PRO_EINVAL);
    COMPLETES(pro_write(socket, NULL, 1), PRO_EINVAL);
    COMPLETES(pro_readv(socket, NULL, 1), PRO_EINVAL);
    COMPLETES(pro_writev(socket, NULL, 1), PRO_EINVAL);
    COMPLETES(pro_readv(socket, pieces, PRO_IOVEC_MAX + 1), PRO_EINVAL);
    COMPLETES(pro_writev(socket, pieces, SIZE_MAX), PRO_EINVAL);
    COMPLETES(pro_writev(socket, &(pro_iovec){NULL, 1}, 1), PRO_EINVAL);
    pro_iovec overflowing[] = {{&byte, SIZE_MAX}, {&byte, 2}};
    COMPLETES(pro_writev(socket, overflowing, 2), PRO_EINVAL);
    COMPLETES(pro_send(socket, NULL), PRO_EINVAL);
    COMPLETES(pro_ready(socket, 1U << 20), PRO_EINVAL);
}

TEST(completion, other_bad_arguments_are_invalid) {
    pro_file_info info;
    COMPLETES(pro_listen(NULL, NULL), PRO_EINVAL);
    COMPLETES(pro_listen_on(NULL, NULL), PRO_EINVAL);
    COMPLETES(pro_connect(NULL, NULL), PRO_EINVAL);
    COMPLETES(pro_connect_to(NULL, NULL), PRO_EINVAL);
    COMPLETES(pro_listen("nonsense", NULL), PRO_EADDRESS);
    COMPLETES(pro_connect("nonsense", NULL), PRO_EADDRESS);
    COMPLETES(pro_listen_on(&(pro_address){.size = 0}, NULL), PRO_EINVAL);
    COMPLETES(pro_connect_to(&(pro_address){.size = 4096}, NULL), PRO_EINVAL);
    COMPLETES(pro_send_to(udp_socket(loop), "x", 1, NULL), PRO_EINVAL);
    COMPLETES(pro_open(NULL, 0, 0), PRO_EINVAL);
    COMPLETES(pro_open(test_path("x"), 1U << 30, 0), PRO_EINVAL);
    COMPLETES(pro_open(test_path("x"), PRO_OPEN_TRUNCATE, 0), PRO_EINVAL);
    COMPLETES(pro_stat(NULL, &info), PRO_EINVAL);
    COMPLETES(pro_stat(".", NULL), PRO_EINVAL);
    COMPLETES(pro_stat_at(NULL, ".", PRO_OPEN_CREATE, &info), PRO_EINVAL);
    COMPLETES(pro_interval(0), PRO_EINVAL);
    COMPLETES(pro_interval(-1), PRO_EINVAL);
    COMPLETES(pro_work(NULL, NULL), PRO_EINVAL);
}

TEST(completion, an_op_that_cannot_be_used_is_refused_and_its_request_discarded) {
    probe *waiting = start(loop, pro_never());
    pro_handle *socket = unix_pair(loop).near;
    pro_op op = {0};
    CHECK_ERROR(
        pro_submit(loop, &waiting->op, pro_send(socket, buffer_with(loop, "a")), NULL, NULL),
        PRO_EBUSY);
    CHECK_ERROR(pro_submit(NULL, &op, pro_send(socket, buffer_with(loop, "b")), NULL, NULL),
                PRO_EINVAL);
    CHECK_ERROR(pro_submit(loop, NULL, pro_send(socket, buffer_with(loop, "c")), NULL, NULL),
                PRO_EINVAL);
    CHECK_GIVES(NULL, pro_send(socket, buffer_with(loop, "d")), PRO_EINVAL);
    pro_request_discard(pro_send(socket, buffer_with(loop, "e")));
    pro_request_discard((pro_request){0});
    CHECK_EQ(pro_loop_get_stats(loop).buffers_lent, 0);
    pro_cancel(&waiting->op);
    CHECK_ERROR(finish(waiting), PRO_ECANCELED);
}

TEST(completion, block_on_refuses_a_repeating_request) {
    CHECK(pro_request_repeats(pro_interval(MS)) && pro_request_repeats(pro_recv_each(NULL)));
    CHECK(pro_request_repeats(pro_accept_each(NULL)));
    CHECK(pro_request_repeats(pro_ready_each(NULL, PRO_READABLE)));
    CHECK(!pro_request_repeats(pro_recv(NULL)) && !pro_request_repeats((pro_request){0}));
    CHECK_GIVES(loop, pro_interval(MS), PRO_EINVAL);
}

static void free_op(pro_op *op, pro_result result, void *calls) {
    CHECK(!result.more);
    count_call(calls);
    free(op);
}

TEST(completion, a_handler_may_free_its_op) {
    test_pair pair = unix_pair(loop);
    pro_handle *file = file_with(loop, "file", "x", 1);
    char bytes[2];
    pro_request requests[] = {pro_nop(),
                              pro_sleep(MS),
                              pro_timeout(pro_read(pair.near, bytes, 1), AN_HOUR),
                              pro_write(pair.far, "x", 1),
                              pro_timeout(pro_recv_each(pair.far), MS),
                              pro_read_at(file, bytes + 1, 1, 0),
                              pro_close(unix_pair(loop).near)};
    unsigned calls = 0;
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        CHECK_OK(pro_submit(loop, calloc(1, sizeof(pro_op)), requests[i], free_op, &calls));
    CHECK_OK(pro_loop_run(loop));
    CHECK_EQ(calls, COUNT_OF(requests));
}

static void resubmit(pro_op *op, pro_result result, void *arg) {
    probe *self = arg;
    probe_record(op, result, self);
    if (self->finals < 100000)
        CHECK_OK(pro_submit(self->loop, op, pro_nop(), resubmit, self));
}

TEST(completion, a_handler_may_resubmit_its_op_without_growing_the_stack) {
    probe chain = {.loop = loop};
    CHECK_OK(pro_submit(loop, &chain.op, pro_nop(), resubmit, &chain));
    CHECK_OK(pro_loop_run(loop));
    CHECK_EQ(chain.finals, 100000);
}

TEST(completion, without_a_handler_results_are_released) {
    test_pair pair = unix_pair(loop);
    send_text(pair.far, "unseen");
    pro_handle_close(pair.far);
    pro_op ops[2] = {0};
    CHECK_OK(pro_submit(loop, &ops[0], pro_listen("127.0.0.1:0", NULL), NULL, NULL));
    CHECK_OK(pro_submit(loop, &ops[1], pro_recv_each(pair.near), NULL, NULL));
    CHECK_OK(pro_loop_run(loop));
    CHECK_EQ(pro_loop_get_stats(loop).handles_open, 1);
    CHECK_EQ(pro_loop_get_stats(loop).buffers_lent, 0);
}

BARE_TEST(completion, releasing_a_result_twice_frees_its_value_once) {
    unsigned calls = 0;
    pro_result result = {.type = PRO_VALUE_POINTER, .pointer = &calls, .destroy = count_call};
    pro_result_release(&result);
    pro_result_release(&result);
    CHECK_EQ(result.type, PRO_VALUE_NONE);
    pro_result_release(&(pro_result){.type = PRO_VALUE_POINTER, .pointer = &calls});
    CHECK_EQ(calls, 1);
}

TEST(completion, no_handler_runs_inside_cancel_or_close) {
    test_pair pair = unix_pair(loop);
    probe *probes[] = {start(loop, pro_sleep(AN_HOUR)), start(loop, pro_recv(pair.near)),
                       start(loop, pro_recv(pair.near))};
    settle(loop);
    pro_cancel(&probes[0]->op);
    pro_handle_close(pair.near);
    for (size_t i = 0; i < COUNT_OF(probes); i++)
        CHECK_EQ(probes[i]->finals, 0);
    for (size_t i = 0; i < COUNT_OF(probes); i++)
        CHECK_ERROR(finish(probes[i]), PRO_ECANCELED);
}
