/* Relays that carry enough to splice. Their pipes show in the count of descriptors. */
#include "support/pressure.h"

#include <signal.h>
#include <sys/ioctl.h>

enum {
    SIZE = 2 << 20,
    PIPES_MAX = 32
};

/* From `client` to `server`, by way of `in` and `out`. */
typedef struct route {
    pro_loop *loop;
    pro_handle *client, *in, *out, *server;
    probe *relay;
    probe *upload;
    pro_relay_totals totals;
} route;

static const char *pattern;

static route *lay_route(pro_loop *loop) {
    pattern = pattern ? pattern : test_pattern(SIZE);
    pro_socket_options options = {
        .no_delay = true, .send_buffer_size = 128 << 10, .receive_buffer_size = 128 << 10};
    test_pair front = tcp_pair_with(loop, &options);
    test_pair back = tcp_pair_with(loop, &options);
    route *self = test_alloc(sizeof *self);
    *self = (route){
        .loop = loop, .client = front.far, .in = front.near, .out = back.far, .server = back.near};
    return self;
}

/* The upload gets a start, so that the first read is a large one. */
static void start_route(route *self, size_t size) {
    self->upload = start(self->loop, pro_write(self->client, pattern, size));
    for (int waiting = 0; waiting < 64 << 10;) {
        CHECK_OK(pro_loop_run_once(self->loop, PRO_MILLISECOND));
        CHECK_EQ(ioctl((int)pro_handle_fd(self->in), FIONREAD, &waiting), 0);
    }
    self->relay = start(self->loop, pro_relay(self->in, self->out, &self->totals));
}

/* One whose server does not read, so that bytes are in its pipe. */
static route *stalled_route(pro_loop *loop) {
    route *self = lay_route(loop);
    size_t before = open_descriptors();
    start_route(self, SIZE);
    AWAIT(loop, open_descriptors() == before + 2);
    run_until_quiet(loop);
    return self;
}

static void expect_data(route *self, size_t size) {
    static char got[SIZE];
    probe *reading = start(self->loop, pro_read_exactly(self->server, got, size));
    AWAIT(self->loop, reading->finals);
    CHECK_BYTES(reading->result, size);
    CHECK_MEMORY(got, pattern, size);
}

static void end_route(route *self, size_t size) {
    char byte;
    CHECK_OK(pro_block_on(self->loop, pro_shutdown(self->client)));
    CHECK_ERROR(pro_block_on(self->loop, pro_read(self->server, &byte, 1)), PRO_EOF);
    send_text(self->server, "done");
    expect_text(self->client, "done");
    CHECK_OK(pro_block_on(self->loop, pro_shutdown(self->server)));
    CHECK_BYTES(finish(self->relay), size + 4);
    CHECK_EQ(self->totals.to_second, size);
    CHECK_EQ(self->totals.dropped, 0);
}

POOL_TEST(splice, carries_every_byte_and_a_half_close_and_closes_its_pipe) {
    route *self = stalled_route(make_loop(NULL));
    size_t with_pipe = open_descriptors();
    expect_data(self, SIZE);
    end_route(self, SIZE);
    CHECK_EQ(open_descriptors(), with_pipe - 2);
}

TEST(splice, accounts_for_every_byte_when_cancelled) {
    route *self = stalled_route(loop);
    size_t with_pipe = open_descriptors();
    pro_cancel(&self->relay->op);
    CHECK_ERROR(finish(self->relay), PRO_ECANCELED);
    CHECK_EQ(open_descriptors(), with_pipe - 2);
    size_t taken = (size_t)(self->totals.to_second + self->totals.dropped);
    CHECK(self->totals.dropped);
    expect_data(self, (size_t)self->totals.to_second);
    char *rest = test_alloc(SIZE);
    CHECK_OK(pro_block_on(loop, pro_read_exactly(self->in, rest, SIZE - taken)));
    CHECK_MEMORY(rest, pattern + taken, SIZE - taken);
}

TEST(splice, closes_its_pipe_when_a_handle_or_the_loop_goes) {
    for (int side = 0; side < 2; side++) {
        route *self = stalled_route(loop);
        size_t with_pipe = open_descriptors();
        CHECK_OK(pro_block_on(loop, pro_close(side ? self->in : self->out)));
        CHECK_ERROR(finish(self->relay), PRO_ECANCELED);
        CHECK_EQ(open_descriptors(), with_pipe - 3);
    }
    route *self = stalled_route(loop);
    CHECK_OK(pro_loop_destroy(loop));
    CHECK_ERROR(self->relay->result, PRO_ECANCELED);
}

TEST(splice, reports_a_reset_by_the_reader_and_raises_no_signal) {
    CHECK(signal(SIGPIPE, SIG_DFL) != SIG_ERR);
    for (int half_closed = 0; half_closed < 2; half_closed++) {
        route *self = stalled_route(loop);
        if (half_closed) /* which makes the error EPIPE */
            CHECK_OK(pro_block_on(loop, pro_shutdown(self->server)));
        CHECK_OK(pro_socket_reset(self->server));
        AWAIT(loop, self->relay->finals);
        CHECK(self->relay->result.error == PRO_ECONNRESET ||
              self->relay->result.error == PRO_EPIPE);
    }
    sigset_t set;
    CHECK_EQ(pthread_sigmask(SIG_BLOCK, NULL, &set), 0);
    CHECK(!sigismember(&set, SIGPIPE));
}

TEST(splice, does_not_pass_a_reset_by_the_writer_off_as_an_end) {
    route *self = stalled_route(loop);
    CHECK_OK(pro_socket_reset(self->client));
    probe *receiving = start(loop, pro_recv_each(self->server));
    AWAIT(loop, self->relay->finals);
    CHECK_ERROR(self->relay->result, PRO_ECONNRESET);
    run_until_quiet(loop);
    CHECK_EQ(receiving->finals, 0);
}

TEST(splice, goes_on_behind_an_urgent_byte) {
    route *self = stalled_route(loop);
    expect_data(self, SIZE);
    CHECK_EQ(push(self->client, "abc", 3), 3);
    CHECK_EQ(send((int)pro_handle_fd(self->client), "!", 1, MSG_OOB), 1);
    CHECK_EQ(push(self->client, "def", 3), 3);
    expect_text(self->server, "abcdef");
    end_route(self, SIZE + 6);
}

TEST(splice, ends_at_an_idle_timeout_on_either_side_stalled_or_not) {
    for (int i = 0; i < 4; i++) {
        route *self = stalled_route(loop);
        if (i / 2)
            expect_data(self, SIZE);
        CHECK_OK(pro_handle_set_idle_timeout(i % 2 ? self->in : self->out, 5 * PRO_MILLISECOND));
        AWAIT(loop, self->relay->finals);
        CHECK_ERROR(self->relay->result, PRO_ETIMEDOUT);
    }
}

TEST(splice, copies_when_no_descriptor_is_left_for_a_pipe) {
    route *self = lay_route(loop);
    allow_descriptors(1);
    start_route(self, SIZE);
    expect_data(self, SIZE);
    end_route(self, SIZE);
}

TEST(splice, copies_when_all_pipes_are_in_use) {
    allow_descriptors(1000);
    route *routes[PIPES_MAX + 4];
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        routes[i] = lay_route(loop);
    size_t before = open_descriptors();
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        start_route(routes[i], SIZE / 2);
    run_until_quiet(loop);
    CHECK_GE(open_descriptors() - before, 2);
    CHECK_LE(open_descriptors() - before, 2 * PIPES_MAX);
    for (size_t i = COUNT_OF(routes); i--;) {
        expect_data(routes[i], SIZE / 2);
        end_route(routes[i], SIZE / 2);
    }
    CHECK_EQ(open_descriptors(), before);
}
