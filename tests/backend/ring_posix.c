/* Rule 7: a full ring is invisible. A reactor has none, and must pass all the same. */
#include "support/common.h"
#include "support/posix.h"

enum {
    SOCKETS = 500
};

static pro_loop *tiny_loop(void) {
    allow_descriptors(2 * SOCKETS + 64);
    return test_loop(&(pro_loop_options){.ring_entries = 8, .completion_entries = 8});
}

BARE_TEST(ring, five_hundred_idle_reads_share_one_deadline) {
    pro_loop *loop = tiny_loop();
    pro_time deadline = pro_now() + 100 * MS;
    char byte;
    probe *reads[SOCKETS];
    for (size_t i = 0; i < SOCKETS; i++)
        reads[i] = start(loop, pro_deadline(pro_read(unix_pair(loop).near, &byte, 1), deadline));
    CHECK_OK(pro_loop_run(loop));
    for (size_t i = 0; i < SOCKETS; i++)
        CHECK_ERROR(reads[i]->result, PRO_ETIMEDOUT);
}

BARE_TEST(ring, ops_cancelled_while_they_wait_for_room_end_too) {
    pro_loop *loop = tiny_loop();
    probe *receives[SOCKETS];
    for (size_t i = 0; i < SOCKETS; i++)
        receives[i] = start(loop, pro_recv_each(unix_pair(loop).near));
    for (size_t i = SOCKETS; i-- > 0;)
        pro_cancel(&receives[i]->op);
    CHECK_OK(pro_loop_run(loop));
    for (size_t i = 0; i < SOCKETS; i++)
        CHECK_ERROR(receives[i]->result, PRO_ECANCELED);
}

static unsigned posts;

static void post_once(void *inbox) {
    CHECK_OK(pro_post(inbox, count_post, &posts));
}

BARE_TEST(ring, an_overflowing_completion_queue_loses_nothing) {
    pro_loop *loop = tiny_loop();
    pro_handle *listener = tcp_listener(loop);
    probe *accepting = start(loop, pro_accept_each(listener));
    pro_inbox *inbox = pro_loop_inbox(loop);
    probe *receives[SOCKETS];
    int peers[SOCKETS];
    for (size_t i = 0; i < SOCKETS; i++) {
        test_pair pair = unix_pair(loop);
        receives[i] = start(loop, pro_recv_each(pair.near));
        peers[i] = (int)pro_handle_fd(pair.far);
    }
    for (unsigned round = 1; round <= 3; round++) {
        turns_during(loop, 5 * MS);
        for (size_t i = 0; i < SOCKETS; i++)
            CHECK_EQ(write(peers[i], "x", 1), 1);
        on_another_thread(post_once, inbox);
        connect_to(loop, listener);
        for (size_t i = 0; i < SOCKETS; i++)
            RUN_UNTIL(loop, receives[i]->bytes == round);
        RUN_UNTIL(loop, accepting->results == round && posts == round);
    }
    test_thread *poster = thread_start(post_once, inbox);
    RUN_UNTIL(loop, posts == 4);
    thread_join(poster);
    pro_inbox_release(inbox);
    CHECK_QUIET(loop);
}
