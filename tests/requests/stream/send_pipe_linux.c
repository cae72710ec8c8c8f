/* Large sends of a cached file. The loop's pipe shows in the count of descriptors. */
#include "support/pressure.h"

#include <linux/fs.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    FILE_SIZE = 16 << 20,
    PIECE = 256 << 10,
    SENDS_TO_OPEN_MAX = 400
};

typedef struct sender {
    pro_loop *loop;
    pro_handle *file;
    const char *data;
    test_pair quick, other;
    size_t descriptors; /* without the pipe */
} sender;

static sender make_sender(pro_loop *loop) {
    sender self = {loop, .data = test_pattern(FILE_SIZE), .quick = tcp_pair(loop),
                   .other = tcp_pair(loop)};
    self.file = open_handle(
        loop, pro_open(test_path("data"), PRO_OPEN_READ | PRO_OPEN_WRITE | PRO_OPEN_CREATE, 0600));
    CHECK_OK(pro_block_on(loop, pro_write_at(self.file, self.data, FILE_SIZE, 0)));
    char byte;
    struct iovec first = {&byte, 1};
    if (syscall(SYS_preadv2, (long)pro_handle_fd(self.file), &first, 1L, 0L, 0L,
                (long)RWF_NOWAIT) != 1)
        SKIP("this file system cannot say what is cached");
    self.descriptors = open_descriptors();
    return self;
}

static bool has_pipe(const sender *self) {
    return open_descriptors() == self->descriptors + 2;
}

static void expect_part(const sender *self, pro_handle *socket, size_t offset, size_t size) {
    static char got[FILE_SIZE];
    CHECK_OK(pro_block_on(self->loop, pro_read_exactly(socket, got, size)));
    CHECK_MEMORY(got, self->data + offset, size);
}

static void send_part(const sender *self, size_t size) {
    size_t offset = test_random((uint32_t)(FILE_SIZE - size));
    probe *sending = start(self->loop, pro_send_file(self->quick.far, self->file, offset, size));
    expect_part(self, self->quick.near, offset, size);
    CHECK_BYTES(finish(sending), size);
}

static void open_pipe(const sender *self) {
    for (int sends = 0; !has_pipe(self); sends++) {
        CHECK_LE(sends, SENDS_TO_OPEN_MAX);
        send_part(self, PIECE);
    }
}

TEST(send_pipe, carries_any_range_and_closes_once_unused) {
    sender self = make_sender(loop);
    for (size_t size = PIECE + 1; size < FILE_SIZE; size *= 2) {
        open_pipe(&self);
        send_part(&self, size);
    }
    open_pipe(&self);
    AWAIT(loop, open_descriptors() == self.descriptors);
}

TEST(send_pipe, stops_at_the_end_of_the_file) {
    sender self = make_sender(loop);
    open_pipe(&self);
    pro_result sent =
        pro_block_on(loop, pro_send_file(self.other.far, self.file, FILE_SIZE - 100, PIECE));
    CHECK_ERROR(sent, PRO_EOF);
    CHECK_EQ(sent.bytes, 100);
    expect_part(&self, self.other.near, FILE_SIZE - 100, 100);
    send_part(&self, PIECE);
}

TEST(send_pipe, passes_on_nothing_that_a_stalled_peer_left) {
    sender self = make_sender(loop);
    open_pipe(&self);
    probe *stalled = start(loop, pro_send_file(self.other.far, self.file, 0, FILE_SIZE));
    run_until_quiet(loop);
    send_part(&self, PIECE);
    open_pipe(&self);
    CHECK_EQ(stalled->finals, 0);
    expect_part(&self, self.other.near, 0, FILE_SIZE);
    CHECK_BYTES(finish(stalled), FILE_SIZE);
}

TEST(send_pipe, passes_on_nothing_after_a_reset_and_raises_no_signal) {
    CHECK(signal(SIGPIPE, SIG_DFL) != SIG_ERR);
    sender self = make_sender(loop);
    open_pipe(&self);
    CHECK_OK(pro_block_on(loop, pro_shutdown(self.other.near))); /* which makes the error EPIPE */
    CHECK_OK(pro_socket_reset(self.other.near));
    pro_result sent = pro_block_on(loop, pro_send_file(self.other.far, self.file, 0, FILE_SIZE));
    CHECK(sent.error == PRO_EPIPE || sent.error == PRO_ECONNRESET);
    send_part(&self, PIECE);
}

TEST(send_pipe, is_closed_with_its_loop) {
    sender self = make_sender(loop);
    open_pipe(&self);
    CHECK_OK(pro_loop_destroy(loop)); /* the harness counts what stays open */
}

TEST(send_pipe, is_not_needed_when_descriptors_or_memory_run_out) {
    sender self = make_sender(loop);
    send_part(&self, 100); /* so that the loop has an op's memory */
    memory_fail_after(0);
    send_part(&self, PIECE);
    CHECK(memory_restore());
    allow_descriptors(1);
    for (int i = 0; i < 100; i++)
        send_part(&self, PIECE);
}
