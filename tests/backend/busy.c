/* Handles that have been busy for a while, which io_uring treats differently. */
#include "support/common.h"

static test_pair busy_pair(pro_loop *loop) {
    test_pair pair = tcp_pair(loop);
    for (int round = 0; round < 250; round++) {
        send_text(pair.far, "x");
        expect_text(pair.near, "x");
    }
    return pair;
}

TEST(busy, a_close_reaches_the_peer_while_other_receives_are_pending) {
    test_pair bystander = busy_pair(loop);
    start(loop, pro_recv_each(bystander.near));
    test_pair pair = busy_pair(loop);
    CHECK_OK(pro_block_on(loop, pro_close(pair.near)));
    CHECK_GIVES(loop, pro_recv(pair.far), PRO_EOF);
}

TEST(busy, a_reused_descriptor_number_reaches_its_new_socket) {
    for (int generation = 0; generation < 2; generation++) {
        test_pair pair = busy_pair(loop);
        send_text(pair.near, "last");
        expect_text(pair.far, "last");
        pro_handle_close(pair.near);
        pro_handle_close(pair.far);
    }
}

TEST(busy, a_handle_that_moved_is_no_longer_held_by_its_first_loop) {
    test_pair pair = busy_pair(loop);
    pro_parcel parcel;
    CHECK_OK(pro_handle_pack(pair.near, &parcel));
    pro_parcel_discard(&parcel);
    CHECK_GIVES(loop, pro_recv(pair.far), PRO_EOF);
}
