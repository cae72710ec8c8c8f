/* Adopting descriptors, giving them back, and moving handles between loops. */
#include "support/common.h"
#include "support/posix.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <termios.h>

static bool is_open(int fd) {
    return fcntl(fd, F_GETFD) != -1;
}

static void open_sockets(int fds[2]) {
    CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, fds), 0);
}

static void open_pipe(int fds[2]) {
    CHECK_EQ(pipe(fds), 0);
}

static void open_terminal(int fds[2]) {
    fds[1] = posix_openpt(O_RDWR | O_NOCTTY);
    if (fds[1] < 0)
        SKIP("this machine has no pseudo-terminals");
    CHECK(grantpt(fds[1]) == 0 && unlockpt(fds[1]) == 0);
    fds[0] = open(ptsname(fds[1]), O_RDWR | O_NOCTTY);
    struct termios settings;
    CHECK_EQ(tcgetattr(fds[0], &settings), 0);
    cfmakeraw(&settings);
    CHECK_EQ(tcsetattr(fds[0], TCSANOW, &settings), 0);
}

/* Waits, can be cancelled, stalls and moves bulk data, all without blocking the loop. */
static void check_stream(pro_loop *loop, test_pair pair) {
    char byte;
    CHECK_GIVES(loop, pro_timeout(pro_read(pair.near, &byte, 1), 2 * MS), PRO_ETIMEDOUT);
    probe *reading = start(loop, pro_read(pair.near, &byte, 1));
    CHECK_QUIET(loop);
    send_text(pair.far, "x");
    CHECK_BYTES(finish(reading), 1);
    const char *data = test_pattern(STALL_SIZE);
    probe *writing = stalled_write(pair, data);
    expect_bytes(pair.near, data, MIB / 4);
    pro_cancel(&writing->op);
    CHECK_ERROR(finish(writing), PRO_ECANCELED);
    probe *receiving = start(loop, pro_recv_each(pair.near));
    RUN_UNTIL(loop, receiving->bytes >= writing->result.bytes - MIB / 4);
    CHECK_EQ(receiving->bytes, writing->result.bytes - MIB / 4);
}

static void check_adopts(pro_loop *loop, void (*open_both)(int[2]), pro_handle_type type) {
    for (int way = 0; way < 3; way++) {
        int fds[2];
        open_both(fds);
        int flags[2];
        for (int end = 0; end < 2; end++) {
            flags[end] = fcntl(fds[end], F_GETFL) | (way == 1 ? O_NONBLOCK : 0);
            CHECK_EQ(fcntl(fds[end], F_SETFL, flags[end]), 0);
        }
        unsigned permission = way == 2 ? PRO_ADOPT_NONBLOCK : 0;
        test_pair pair = {adopt(loop, fds[0], permission), adopt(loop, fds[1], permission)};
        CHECK_EQ(pro_handle_type_of(pair.near), type);
        CHECK_EQ(pro_handle_fd(pair.near), fds[0]);
        check_stream(loop, pair);
        for (int end = 0; end < 2; end++) {
            CHECK(permission || fcntl(fds[end], F_GETFL) == flags[end]);
            CHECK_OK(pro_block_on(loop, pro_close(end ? pair.far : pair.near)));
            CHECK_EQ(fcntl(fds[end], F_GETFL), flags[end]);
            CHECK_EQ(close(fds[end]), 0);
        }
    }
}

TEST(adopt, a_socket_works_blocking_or_not_and_keeps_its_flags) {
    check_adopts(loop, open_sockets, PRO_HANDLE_STREAM_SOCKET);
}

TEST(adopt, a_pipe_works_blocking_or_not_and_keeps_its_flags) {
    check_adopts(loop, open_pipe, PRO_HANDLE_PIPE);
}

TEST(adopt, a_terminal_works_blocking_or_not_and_keeps_its_flags) {
    check_adopts(loop, open_terminal, PRO_HANDLE_TERMINAL);
}

TEST(adopt, a_blocking_listener_does_not_block_the_loop) {
    pro_handle *original = tcp_listener(loop);
    int fd = (int)pro_handle_fd(original);
    CHECK_EQ(fcntl(fd, F_SETFL, 0), 0);
    pro_handle *listener = adopt(loop, dup(fd), PRO_ADOPT_OWN);
    CHECK_EQ(pro_handle_type_of(listener), PRO_HANDLE_LISTENER);
    probe *accepting = start(loop, pro_accept_each(listener));
    connect_to(loop, listener);
    RUN_UNTIL(loop, accepting->results == 1);
    CHECK_QUIET(loop);
    CHECK_EQ(fcntl(fd, F_GETFL) & O_NONBLOCK, 0);
}

TEST(adopt, devices_that_cannot_be_polled_work) {
    pro_handle *null = adopt(loop, open("/dev/null", O_RDWR), PRO_ADOPT_OWN);
    CHECK_EQ(pro_handle_type_of(null), PRO_HANDLE_OTHER);
    send_text(null, "gone");
    CHECK_GIVES(loop, pro_recv(null), PRO_EOF);
    CHECK_OK(pro_block_on(loop, pro_ready(null, PRO_READABLE)));
    expect_bytes(open_handle(loop, pro_open("/dev/zero", 0, 0)), test_alloc(MIB), MIB);
}

TEST(adopt, a_redirected_file_shares_its_position_and_append_mode) {
    file_with(loop, "file", "0123", 4);
    for (int append = 0; append < 2; append++) {
        int fd = open(test_path("file"), O_WRONLY | (append ? O_APPEND : 0));
        CHECK_EQ(write(fd, "a", 1), 1);
        pro_handle *output = adopt(loop, fd, 0);
        start(loop, pro_write(output, "b", 1));
        send_text(output, "c");
        CHECK_OK(pro_handle_detach(output));
        CHECK_EQ(write(fd, "d", 1), 1);
        CHECK_EQ(close(fd), 0);
    }
    int fd = open(test_path("file"), O_RDONLY);
    CHECK_EQ(lseek(fd, 1, SEEK_SET), 1);
    expect_text(adopt(loop, fd, PRO_ADOPT_OWN), "bcdabc");
    CHECK_EQ(lseek(fd, 0, SEEK_CUR), 7);
}

TEST(adopt, one_descriptor_can_be_borrowed_twice) {
    test_pair pair = unix_pair(loop);
    char byte;
    probe *reading = start(loop, pro_read(pair.near, &byte, 1));
    pro_handle *again = adopt(loop, (int)pro_handle_fd(pair.near), 0);
    CHECK_OK(pro_block_on(loop, pro_ready(again, PRO_WRITABLE)));
    CHECK_OK(pro_handle_detach(again));
    send_text(pair.far, "x");
    CHECK_BYTES(finish(reading), 1);
}

TEST(adopt, a_failure_leaves_the_descriptor_with_the_caller) {
    int fd = open("/dev/null", O_RDONLY);
    pro_handle *handle = (pro_handle *)loop;
    CHECK_ERROR(pro_adopt(loop, fd, PRO_ADOPT_OWN | 1U << 9, &handle), PRO_EINVAL);
    CHECK(!handle);
    CHECK_ERROR(pro_adopt(NULL, fd, PRO_ADOPT_OWN, &handle), PRO_EINVAL);
    CHECK_ERROR(pro_adopt(loop, fd, PRO_ADOPT_OWN, NULL), PRO_EINVAL);
    if (sizeof(pro_fd) > sizeof(int))
        CHECK_ERROR(pro_adopt(loop, (pro_fd)(fd + (INT64_C(1) << 32)), 0, &handle), PRO_EBADF);
    CHECK_EQ(close(fd), 0);
    CHECK_ERROR(pro_adopt(loop, fd, 0, &handle), PRO_EBADF);
    CHECK_ERROR(pro_adopt(loop, -1, 0, &handle), PRO_EBADF);
}

TEST(close, a_live_duplicate_sends_no_event_to_the_reused_number) {
    test_pair old = unix_pair(loop);
    int number = (int)pro_handle_fd(old.near);
    int duplicate = dup(number);
    start(loop, pro_recv_each(old.near));
    settle(loop);
    CHECK_OK(pro_block_on(loop, pro_close(old.near)));
    test_pair fresh = unix_pair(loop);
    CHECK_EQ(pro_handle_fd(fresh.near), number);
    probe *watching = start(loop, pro_ready(fresh.near, PRO_READABLE));
    send_text(old.far, "x");
    CHECK_QUIET(loop);
    CHECK_EQ(watching->finals, 0);
    expect_text(adopt(loop, duplicate, PRO_ADOPT_OWN), "x");
}

TEST(detach, lets_the_descriptor_be_closed_and_its_number_reused_at_once) {
    for (int reached_kernel = 0; reached_kernel < 2; reached_kernel++) {
        int fds[2];
        open_sockets(fds);
        pro_handle *peer = adopt(loop, fds[1], PRO_ADOPT_OWN);
        pro_handle *handle = adopt(loop, fds[0], PRO_ADOPT_OWN);
        probe *watching = start(loop, pro_ready_each(handle, PRO_READABLE));
        if (reached_kernel)
            settle(loop);
        CHECK_OK(pro_handle_detach(handle));
        CHECK_EQ(pro_handle_fd(handle), -1);
        CHECK_EQ(close(fds[0]), 0);
        test_pair fresh = unix_pair(loop);
        CHECK_EQ(pro_handle_fd(fresh.near), fds[0]);
        probe *receiving = start(loop, pro_recv_each(fresh.near));
        CHECK_ERROR(finish(watching), PRO_ECANCELED);
        send_text(fresh.far, "new");
        RUN_UNTIL(loop, receiving->bytes == 3);
        CHECK_EQ(watching->results, 0);
        CHECK_GIVES(loop, pro_recv(peer), PRO_EOF);
    }
}

TEST(detach, is_refused_while_an_op_is_in_flight) {
    test_pair pair = unix_pair(loop);
    char byte;
    probe *watching = start(loop, pro_ready(pair.near, 0));
    probe *reading = start(loop, pro_read(pair.near, &byte, 1));
    pro_parcel parcel;
    CHECK_ERROR(pro_handle_detach(pair.near), PRO_EBUSY);
    CHECK_ERROR(pro_handle_pack(pair.near, &parcel), PRO_EBUSY);
    send_text(pair.far, "x");
    CHECK_BYTES(finish(reading), 1);
    CHECK_EQ(watching->finals, 0);
    probe *writing = stalled_write(pair, test_pattern(STALL_SIZE));
    CHECK_ERROR(pro_handle_detach(pair.far), PRO_EBUSY);
    CHECK_ERROR(pro_handle_pack(pair.far, &parcel), PRO_EBUSY);
    pro_cancel(&writing->op);
    CHECK_ERROR(finish(writing), PRO_ECANCELED);
    pro_handle_close(pair.near);
    CHECK_ERROR(pro_handle_detach(pair.near), PRO_ECLOSED);
    CHECK_ERROR(pro_handle_detach(NULL), PRO_EINVAL);
    CHECK_ERROR(pro_handle_pack(pair.far, NULL), PRO_EINVAL);
}

TEST(parcel, never_leaves_received_data_behind) {
    test_pair pair = unix_pair(loop);
    probe *receiving = paused_receive(pair, "held");
    pro_cancel(&receiving->op);
    finish(receiving);
    pro_parcel parcel;
    int error = pro_handle_pack(pair.near, &parcel);
    if (error) {
        CHECK_ERROR(error, PRO_EBUSY);
    } else {
        CHECK_OK(pro_handle_unpack(loop, &parcel, &pair.near));
        keep(pair.near);
    }
    expect_text(pair.near, "held");
}

static void answer_on_own_loop(void *parcel) {
    pro_loop *loop = test_loop(NULL);
    pro_handle *handle;
    CHECK_OK(pro_handle_unpack(loop, parcel, &handle));
    CHECK_EQ(pro_handle_type_of(keep(handle)), PRO_HANDLE_STREAM_SOCKET);
    CHECK_GIVES(loop, pro_recv(handle), PRO_ETIMEDOUT);
    CHECK_OK(pro_handle_set_idle_timeout(handle, 0));
    send_text(handle, "from afar");
    CHECK_OK(pro_loop_destroy(loop));
}

TEST(parcel, moves_a_handle_and_its_settings_to_another_thread) {
    test_pair pair = tcp_pair(loop);
    CHECK_OK(pro_handle_set_idle_timeout(pair.near, 2 * MS));
    CHECK_GIVES(loop, pro_recv(pair.near), PRO_ETIMEDOUT);
    pro_parcel parcel;
    CHECK_OK(pro_handle_pack(pair.near, &parcel));
    CHECK_GIVES(loop, pro_recv(pair.near), PRO_ECLOSED);
    on_another_thread(answer_on_own_loop, &parcel);
    expect_text(pair.far, "from afar");
    CHECK_GIVES(loop, pro_recv(pair.far), PRO_EOF);
}

TEST(parcel, discarding_closes_only_an_owned_descriptor_and_restores_flags) {
    int fds[2];
    open_pipe(fds);
    pro_parcel parcels[2];
    CHECK_OK(pro_handle_pack(adopt(loop, fds[0], PRO_ADOPT_NONBLOCK), &parcels[0]));
    CHECK_OK(pro_handle_pack(adopt(loop, fds[1], PRO_ADOPT_OWN), &parcels[1]));
    pro_parcel_discard(&parcels[0]);
    pro_parcel_discard(&parcels[1]);
    CHECK(is_open(fds[0]) && !is_open(fds[1]));
    CHECK_EQ(fcntl(fds[0], F_GETFL) & O_NONBLOCK, 0);
    CHECK_EQ(close(fds[0]), 0);
}

TEST(parcel, a_zeroed_one_is_not_standard_input) {
    pro_handle *handle;
    CHECK_ERROR(pro_handle_unpack(loop, &(pro_parcel){0}, &handle), PRO_EINVAL);
    CHECK_ERROR(pro_handle_unpack(loop, NULL, &handle), PRO_EINVAL);
}

TEST(adopt, queued_writes_stay_separate_records) {
    int fds[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, fds) < 0)
        SKIP("this system lacks SOCK_SEQPACKET");
    test_pair pair;
    CHECK_OK(pro_adopt(loop, fds[0], PRO_ADOPT_OWN | PRO_ADOPT_NONBLOCK, &pair.near));
    CHECK_OK(pro_adopt(loop, fds[1], PRO_ADOPT_OWN | PRO_ADOPT_NONBLOCK, &pair.far));
    keep(pair.near);
    keep(pair.far);
    for (size_t size = 1; size <= 4; size++)
        start(loop, pro_write(pair.far, "abcd", size));
    char record[16];
    for (size_t size = 1; size <= 4; size++)
        CHECK_BYTES(pro_block_on(loop, pro_read(pair.near, record, sizeof record)), size);
}
