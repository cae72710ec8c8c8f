/* Rule 6 for handles: close means cancel, drain, close. */
#include "support/common.h"

TEST(close, cancels_a_receive_once_and_the_peer_sees_the_end) {
    for (int repeating = 0; repeating < 2; repeating++) {
        test_pair pair = tcp_pair(loop);
        probe *receiving = start(loop, repeating ? pro_recv_each(pair.near) : pro_recv(pair.near));
        settle(loop);
        pro_handle_close(pair.near);
        CHECK_GIVES(loop, pro_recv(pair.far), PRO_EOF);
        CHECK_EQ(receiving->finals, 1);
        CHECK_ERROR(receiving->result, PRO_ECANCELED);
    }
}

TEST(close, completes_after_the_handlers_of_every_op) {
    test_pair pair = tcp_pair_with(
        loop, &(pro_socket_options){.send_buffer_size = 4096, .receive_buffer_size = 4096});
    probe *ops[] = {stalled_write(pair, test_pattern(STALL_SIZE)),
                    start(loop, pro_write(pair.far, "x", 1)), start(loop, pro_shutdown(pair.far)),
                    start(loop, pro_recv(pair.far)),
                    start(loop, pro_ready(pair.far, PRO_READABLE))};
    settle(loop);
    size_t descriptors = open_descriptors();
    probe *closing = start(loop, pro_close(pair.far));
    CHECK_EQ(open_descriptors(), descriptors);
    CHECK_OK(finish(closing));
    for (size_t i = 0; i < COUNT_OF(ops); i++) {
        CHECK_EQ(ops[i]->finals, 1);
        CHECK(ops[i]->order < closing->order);
        CHECK_ERROR(ops[i]->result, PRO_ECANCELED);
    }
    CHECK_EQ(pro_handle_fd(pair.far), -1);
    CHECK_EQ(open_descriptors(), descriptors - 1);
}

TEST(close, is_idempotent_and_ignores_cancels_and_deadlines) {
    test_pair pair = tcp_pair(loop);
    start(loop, pro_recv(pair.near));
    settle(loop);
    probe *expired = start(loop, pro_timeout(pro_close(pair.near), 0));
    probe *cancelled = start(loop, pro_close(pair.near));
    pro_cancel(&cancelled->op);
    pro_handle_close(pair.near);
    CHECK_OK(finish(expired));
    CHECK_OK(finish(cancelled));
    CHECK_EQ(pro_handle_fd(pair.near), -1);
    pro_handle_close(pair.near);
    CHECK_OK(pro_block_on(loop, pro_close(pair.near)));
}

TEST(close, happens_when_the_last_reference_goes) {
    pro_handle *reader;
    pro_handle *writer;
    CHECK_OK(pro_socket_pair(loop, &reader, &writer));
    probe *receiving = start(loop, pro_recv(reader));
    CHECK(pro_handle_retain(reader) == reader);
    pro_handle_release(reader);
    settle(loop);
    CHECK_EQ(receiving->finals, 0);
    pro_handle_release(reader);
    pro_handle_release(NULL);
    CHECK_ERROR(finish(receiving), PRO_ECANCELED);
    CHECK_GIVES(loop, pro_recv(keep(writer)), PRO_EOF);
}

TEST(close, the_handle_may_be_released_while_the_request_is_in_flight) {
    pro_result opened = pro_block_on(loop, pro_open(test_path("file"), PRO_OPEN_CREATE, 0600));
    CHECK_OK(opened);
    probe *syncing = start(loop, pro_sync(opened.handle));
    probe *closing = start(loop, pro_close(opened.handle));
    pro_handle_release(opened.handle);
    CHECK_OK(finish(closing));
    CHECK_EQ(syncing->finals, 1);
}

static void release_on_first_result(pro_op *op, pro_result result, void *arg) {
    pro_handle **handle = arg;
    (void)op;
    CHECK(*handle || !result.more);
    pro_result_release(&result);
    pro_handle_release(*handle);
    *handle = NULL;
}

TEST(close, a_repeating_handler_may_release_its_own_handle) {
    pro_handle *reader;
    pro_handle *writer;
    CHECK_OK(pro_socket_pair(loop, &reader, &writer));
    CHECK_OK(pro_block_on(loop, pro_write(keep(writer), test_pattern(64 * KIB), 64 * KIB)));
    pro_op op = {0};
    CHECK_OK(pro_submit(loop, &op, pro_recv_each(reader), release_on_first_result, &reader));
    CHECK_OK(pro_loop_run(loop));
    CHECK_EQ(pro_loop_get_stats(loop).handles_open, 1);
    CHECK_EQ(pro_loop_get_stats(loop).buffers_lent, 0);
}

TEST(close, a_reused_descriptor_number_gets_no_old_op) {
    test_pair pair = tcp_pair(loop);
    pro_fd number = pro_handle_fd(pair.near);
    start(loop, pro_recv_each(pair.near));
    start(loop, pro_shutdown(pair.near));
    probe *closing = start(loop, pro_close(pair.near));
    pro_handle *listener = tcp_listener(loop);
    CHECK_OK(finish(closing));
    for (int tries = 0; tries < 8 && pro_handle_fd(listener) != number; tries++)
        listener = tcp_listener(loop);
    CHECK_EQ(pro_handle_fd(listener), number);
    probe *accepting = start(loop, pro_accept_each(listener));
    send_text(pair.far, "for the old socket");
    CHECK_QUIET(loop);
    CHECK_EQ(accepting->results + accepting->finals, 0);
    connect_to(loop, listener);
    RUN_UNTIL(loop, accepting->results == 1);
}

TEST(close, frees_a_listeners_port) {
    pro_handle *listener = tcp_listener(loop);
    pro_address address = address_of(listener);
    start(loop, pro_accept_each(listener));
    settle(loop);
    CHECK_OK(pro_block_on(loop, pro_close(listener)));
    open_handle(loop, pro_listen_on(&address, NULL));
}

TEST(close, a_reset_reaches_the_peer_as_one) {
    SKIP_UNDER_WINE("turns a reset into an end of stream");
    test_pair pair = tcp_pair(loop);
    probe *receiving = start(loop, pro_recv(pair.near));
    CHECK_OK(pro_socket_reset(pair.near));
    CHECK_GIVES(loop, pro_recv(pair.far), PRO_ECONNRESET);
    CHECK_ERROR(finish(receiving), PRO_ECANCELED);
    CHECK_ERROR(pro_socket_reset(NULL), PRO_EINVAL);
    CHECK_ERROR(pro_socket_reset(pipe_pair(loop).near), PRO_ENOTSOCK);
}
