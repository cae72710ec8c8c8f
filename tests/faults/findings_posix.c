/* The shortest form of each bug that the model or a fault has shown. */
#include "faults.h"
#include "support/posix.h"

#include <sys/socket.h>

/* pthread_create's EAGAIN looks like that of a full pipe, after which the call is made again. */
BARE_TEST(findings, a_blocking_pipe_without_a_thread_fails_instead_of_spinning) {
    faults_at_random(FAULT_OLD_KERNEL | FAULT_THREAD, 1, 0);
    pro_loop *loop = test_loop(NULL);
    int fds[2];
    CHECK_EQ(pipe(fds), 0);
    pro_handle *reader = adopt(loop, fds[0], PRO_ADOPT_OWN);
    pro_handle *writer = adopt(loop, fds[1], PRO_ADOPT_OWN);
    CHECK_ERROR(pro_block_on(loop, pro_write(writer, "x", 1)), PRO_EAGAIN);
    faults_stop();
    send_text(writer, "hello");
    expect_text(reader, "hello");
}

BARE_TEST(findings, a_sync_that_found_no_worker_does_not_condemn_the_file) {
    pro_loop *loop = test_loop(NULL);
    if (pro_loop_describe(loop).ring_entries)
        SKIP("a ring syncs without a worker");
    pro_handle *file = adopt(loop, open(test_path("file"), O_RDWR | O_CREAT, 0600), PRO_ADOPT_OWN);
    faults_at(FAULT_MEMORY, 0, false);
    CHECK_ERROR(pro_block_on(loop, pro_sync(file)), PRO_ENOMEM);
    faults_at(FAULT_THREAD, 0, false);
    CHECK_ERROR(pro_block_on(loop, pro_sync(file)), PRO_EAGAIN);
    CHECK_OK(pro_block_on(loop, pro_sync(file)));
}

/* Its kernel serves a waiting call as soon as it can, and not only when the loop next asks. */
static pro_loop *eager_loop(void) {
    return test_loop(&(pro_loop_options){.disable_features = PRO_FEATURE_DEFER_TASKRUN});
}

/* The kernel cannot tell a waiting poll of what a receive has taken and not delivered. */
BARE_TEST(findings, readiness_sees_data_that_a_paused_receive_has_taken) {
    pro_loop *loop = eager_loop();
    test_pair pair = unix_pair(loop);
    probe *receiving = start(loop, pro_recv_each(pair.near));
    settle(loop);
    pro_pause(&receiving->op);
    CHECK_EQ(send((int)pro_handle_fd(pair.far), "hello", 5, 0), 5);
    probe *watching = start(loop, pro_ready(pair.near, PRO_READABLE));
    CHECK_OK(finish(watching));
    pro_cancel(&receiving->op);
    expect_text(pair.near, "hello");
}

BARE_TEST(findings, readiness_sees_a_client_that_a_cancelled_accept_has_taken) {
    pro_loop *loop = eager_loop();
    pro_handle *listener = tcp_listener(loop);
    probe *accepting = start(loop, pro_accept_each(listener));
    settle(loop);
    pro_address address = address_of(listener);
    int client = socket(AF_INET, SOCK_STREAM, 0);
    CHECK_EQ(connect(client, (const struct sockaddr *)address.native, address.size), 0);
    adopt(loop, client, PRO_ADOPT_OWN);
    pro_cancel(&accepting->op);
    CHECK_OK(pro_block_on(loop, pro_ready(listener, PRO_READABLE)));
    open_handle(loop, pro_accept(listener));
}

static const char backlog[1 << 20];

/* A pair whose far end has finished sending, and with a write to it that waits for room. */
static probe *write_to_half_closed(pro_loop *loop, test_pair pair) {
    CHECK_OK(pro_block_on(loop, pro_shutdown(pair.far)));
    return start(loop, pro_write(pair.near, backlog, sizeof backlog));
}

/* The ring takes the half-close for room, tries again and again, and then blocks a thread. */
BARE_TEST(findings, a_half_closed_peer_that_never_reads_holds_up_no_other) {
    pro_loop *loop = test_loop(&(pro_loop_options){.file_threads = 1});
    test_pair stalled = unix_pair(loop);
    test_pair slow = unix_pair(loop);
    write_to_half_closed(loop, stalled);
    turns_during(loop, 10 * PRO_MILLISECOND);
    probe *writing = write_to_half_closed(loop, slow);
    turns_during(loop, 10 * PRO_MILLISECOND);
    pro_request reading = pro_read_exactly(slow.far, test_alloc(sizeof backlog), sizeof backlog);
    CHECK_OK(pro_block_on(loop, reading));
    CHECK_OK(finish(writing));
}

/* Between two of those tries, a cancel does not find the send. */
TEST(findings, a_write_to_a_half_closed_peer_can_be_cancelled_at_any_turn) {
    for (int turns = 0; turns < 12; turns++) {
        probe *writing = write_to_half_closed(loop, unix_pair(loop));
        for (int turn = 0; turn < turns; turn++)
            CHECK_OK(pro_loop_run_once(loop, 0));
        pro_cancel(&writing->op);
        CHECK_ERROR(finish(writing), PRO_ECANCELED);
    }
}
