/* Stalled peers, as many for the pool's size as 10,000 are for the default. */
#include "support/pressure.h"

enum {
    PEERS = 160,
    POOL_BYTES = 4 << 20
};

typedef struct crowd {
    pro_loop *loop;
    test_pair pairs[PEERS];
} crowd;

static crowd *gather(loop_maker *make_loop) {
    need_small_pages();
    allow_descriptors(2 * PEERS + 64);
    crowd *self = test_alloc(sizeof *self);
    self->loop = make_loop(&(pro_loop_options){.buffer_pool_bytes = POOL_BYTES});
    for (size_t i = 0; i < PEERS; i++)
        self->pairs[i] = unix_pair(self->loop);
    return self;
}

static void send_from_all(crowd *self, size_t size, int rounds) {
    char *data = test_pattern(size);
    while (rounds--) {
        for (size_t i = 0; i < PEERS; i++)
            push(self->pairs[i].far, data, size);
        run_until_quiet(self->loop);
    }
}

static crowd *stall_echoes(loop_maker *make_loop, bool each, size_t size, int rounds) {
    crowd *self = gather(make_loop);
    for (size_t i = 0; i < PEERS; i++) {
        fill_send_buffer(self->pairs[i].near);
        start_echo(self->pairs[i].near, each);
    }
    send_from_all(self, size, rounds);
    AWAIT(self->loop, pro_loop_get_stats(self->loop).buffers_lent >= PEERS);
    CHECK_LE(bytes_lent(self->loop), POOL_BYTES / 8 * (make_loop == test_loop ? 7 : 4));
    expect_service(self->loop);
    return self;
}

POOL_TEST(stall, peers_that_never_read_from_a_recv_loop) {
    stall_echoes(make_loop, false, 64 * KIB, 1);
}

POOL_TEST(stall, peers_that_never_read_from_recv_each) {
    CHECK_LE(turns_during(stall_echoes(make_loop, true, 64 * KIB, 2)->loop, 50 * PRO_MILLISECOND),
             20);
}

POOL_TEST(stall, peers_that_trickle) {
    stall_echoes(make_loop, true, 1, 16);
}

POOL_TEST(stall, peers_that_reset_give_everything_back) {
    crowd *self = stall_echoes(make_loop, true, 64 * KIB, 1);
    for (size_t i = 0; i < PEERS; i++)
        pro_handle_close(self->pairs[i].far); /* with input unread */
    AWAIT(self->loop, bytes_lent(self->loop) == 0);
    expect_service(self->loop);
}

POOL_TEST(stall, paused_peers_hold_nothing_and_lose_nothing) {
    crowd *self = gather(make_loop);
    probe *receiving[PEERS];
    for (size_t i = 0; i < PEERS; i++)
        receiving[i] = start(self->loop, pro_recv_each(self->pairs[i].near));
    send_from_all(self, 30, 6);
    for (size_t i = 0; i < PEERS; i++) {
        AWAIT(self->loop, receiving[i]->bytes == 180);
        pro_pause(&receiving[i]->op);
    }
    send_from_all(self, 30, 6);
    CHECK_EQ(bytes_lent(self->loop), 0);
    expect_service(self->loop);
    for (size_t i = 0; i < PEERS; i++) {
        CHECK_EQ(receiving[i]->bytes, 180);
        pro_resume(&receiving[i]->op);
        AWAIT(self->loop, receiving[i]->bytes == 360);
    }
}
