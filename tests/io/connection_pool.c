#include "support/common.h"

typedef struct service {
    pro_loop *loop;
    pro_handle *listener;
    pro_address address;
    pro_request instead; /* of connecting, if it has a kind */
    unsigned attempts;
    unsigned destroyed;
    pro_connection_pool *pool;
} service;

static pro_request connect_to_service(void *arg) {
    service *self = arg;
    self->attempts++;
    return self->instead.kind ? self->instead : pro_connect_to(&self->address, NULL);
}

static void note_destroyed(void *arg) {
    ((service *)arg)->destroyed++;
}

static void destroy_pool(void *arg) {
    service *self = arg;
    pro_connection_pool_destroy(self->pool);
    self->pool = NULL;
}

static service *new_service(pro_loop *loop, pro_connection_pool_options options) {
    service *self = test_alloc(sizeof *self);
    *self = (service){.loop = loop, .listener = tcp_listener(loop)};
    self->address = address_of(self->listener);
    options.destroy = note_destroyed;
    CHECK_OK(pro_connection_pool_create(loop, connect_to_service, self, &options, &self->pool));
    test_cleanup(destroy_pool, self);
    return self;
}

static pro_connection_pool_stats stats_of(const service *self) {
    return pro_connection_pool_get_stats(self->pool);
}

static probe *ask(service *self) {
    return start(self->loop, pro_connection_acquire(self->pool));
}

static pro_connection *granted(probe *asking) {
    CHECK_OK(finish(asking));
    return asking->result.pointer;
}

static pro_connection *acquire(service *self) {
    return granted(ask(self));
}

static pro_handle *accept_one(service *self) {
    return open_handle(self->loop, pro_accept(self->listener));
}

static void expect_closed(pro_handle *peer) {
    CHECK_GIVES(pro_handle_loop(peer), pro_read(peer, &(char){0}, 1), PRO_EOF);
}

static void make_idle(service *self, size_t count) {
    pro_connection *all[8];
    for (size_t i = 0; i < count; i++)
        all[i] = acquire(self);
    for (size_t i = 0; i < count; i++)
        pro_connection_release(all[i], 0);
}

TEST(connection_pool, reuses_a_connection_with_its_state_and_does_not_hold_the_loop) {
    service *self = new_service(loop, (pro_connection_pool_options){0});
    unsigned destroyed = 0;
    pro_connection *first = acquire(self);
    CHECK(!first->reused && !first->data);
    first->data = &destroyed;
    first->destroy = count_call;
    pro_handle *peer = accept_one(self);
    for (int i = 0; i < 100; i++) {
        send_text(first->handle, "ping");
        expect_text(peer, "ping");
        send_text(peer, "pong");
        expect_text(first->handle, "pong");
        pro_connection_release(first, 0);
        CHECK_OK(pro_loop_run(loop));
        CHECK(acquire(self) == first && first->reused && first->data == &destroyed);
    }
    CHECK_EQ(stats_of(self).connects, 1);
    pro_connection_release(first, PRO_ECANCELED);
    CHECK_EQ(destroyed, 1);
    CHECK_EQ(stats_of(self).failures, 0);
    expect_closed(peer);
}

TEST(connection_pool, queues_in_order_up_to_a_limit_and_refuses_the_rest) {
    service *self = new_service(loop, (pro_connection_pool_options){.limit = 2, .queue_limit = 3});
    probe *asking[6];
    for (size_t i = 0; i < 6; i++)
        asking[i] = ask(self);
    CHECK_ERROR(finish(asking[5]), PRO_EFULL);
    pro_connection *first = granted(asking[0]), *second = granted(asking[1]);
    CHECK_EQ(stats_of(self).waiting, 3);
    pro_set_deadline(&asking[2]->op, pro_now());
    CHECK_ERROR(finish(asking[2]), PRO_ETIMEDOUT);
    CHECK_QUIET(loop);

    pro_connection_release(first, 0);
    probe *late = ask(self);
    CHECK(granted(asking[3]) == first);
    pro_connection_release(second, PRO_EIO);
    CHECK(!granted(asking[4])->reused);
    CHECK_EQ(late->finals, 0);
    pro_result_release(&asking[3]->result);
    pro_result_release(&asking[4]->result);
    pro_connection_release(granted(late), 0);
    CHECK_EQ(stats_of(self).refused, 1);
    CHECK_EQ(stats_of(self).borrowed, 0);
}

TEST(connection_pool, without_a_queue_a_request_needs_a_free_connection) {
    service *self = new_service(
        loop, (pro_connection_pool_options){.limit = 1, .queue_limit = PRO_POOL_NO_QUEUE});
    for (int i = 0; i < 2; i++) {
        pro_connection *only = acquire(self);
        CHECK_ERROR(finish(ask(self)), PRO_EFULL);
        pro_connection_release(only, 0);
    }
}

TEST(connection_pool, a_connect_outlives_the_request_that_began_it) {
    service *self = new_service(loop, (pro_connection_pool_options){0});
    pro_cancel(&ask(self)->op);
    RUN_UNTIL(loop, stats_of(self).idle);
    pro_connection_release(acquire(self), 0);
    CHECK_EQ(self->attempts, 1);
}

TEST(connection_pool, closes_an_idle_connection_that_expires) {
    service *self = new_service(loop, (pro_connection_pool_options){.idle_timeout = MS});
    pro_connection *borrowed = acquire(self);
    pro_handle *peer = accept_one(self);
    CHECK_OK(pro_block_on(loop, pro_sleep(3 * MS)));
    send_text(borrowed->handle, "still open");
    expect_text(peer, "still open");
    pro_connection_release(borrowed, 0);
    expect_closed(peer);
    CHECK(stats_of(self).expired == 1 && stats_of(self).idle == 0);
}

TEST(connection_pool, drops_an_idle_connection_that_the_peer_closes_or_writes_to) {
    service *self = new_service(loop, (pro_connection_pool_options){0});
    make_idle(self, 3);
    pro_handle_close(accept_one(self));
    CHECK_OK(pro_socket_reset(accept_one(self)));
    send_text(accept_one(self), "goodbye");
    RUN_UNTIL(loop, stats_of(self).lost == 3);
    CHECK(stats_of(self).idle == 0 && stats_of(self).failures == 0);

    pro_connection *closed = acquire(self);
    pro_handle_close(closed->handle);
    pro_connection_release(closed, 0);
    pro_connection *fresh = acquire(self);
    CHECK(!fresh->reused);
    pro_connection_release(fresh, 0);
}

/* The peer is on another loop, so the pool's loop first hears of the close during the request. */
TEST(connection_pool, notices_a_close_that_came_while_the_loop_was_not_running) {
    pro_loop *other = test_loop(NULL);
    pro_handle *listener = tcp_listener(other);
    service *self = new_service(loop, (pro_connection_pool_options){0});
    self->address = address_of(listener);
    for (int uses = 0; uses < 6; uses++) {
        pro_connection *connection = acquire(self);
        CHECK(!connection->reused);
        pro_handle *peer = open_handle(other, pro_accept(listener));
        for (int i = 0; i < uses; i++) {
            pro_connection_release(connection, 0);
            CHECK(acquire(self) == connection);
        }
        pro_connection_release(connection, 0);
        if (uses % 2)
            settle(loop);
        pro_fd near = pro_handle_fd(connection->handle);
        CHECK_OK(pro_block_on(other, pro_close(peer)));
        pro_handle *watcher;
        CHECK_OK(pro_adopt(other, near, 0, &watcher));
        CHECK_OK(pro_block_on(other, pro_ready(keep(watcher), PRO_READABLE)));
        CHECK_OK(pro_handle_detach(watcher));
    }
}

TEST(connection_pool, one_stale_connection_closes_the_idle_ones_and_is_no_failure) {
    service *self = new_service(loop, (pro_connection_pool_options){.failure_limit = 1});
    make_idle(self, 4);
    pro_connection *stale = acquire(self);
    probe *meanwhile = ask(self);
    pro_connection_release(stale, PRO_ECONNRESET);
    CHECK(stats_of(self).idle == 0 && stats_of(self).down == 0);
    for (int i = 0; i < 4; i++)
        expect_closed(accept_one(self));
    CHECK(!granted(meanwhile)->reused);
    pro_connection_release(granted(meanwhile), PRO_ECONNRESET);
    CHECK_ERROR(stats_of(self).down, PRO_ECONNRESET);
}

TEST(connection_pool, fails_fast_while_the_service_is_down) {
    service *self = new_service(
        loop, (pro_connection_pool_options){.limit = 1, .failure_limit = 3, .down_time = AN_HOUR});
    self->instead = pro_fail(PRO_ECONNREFUSED);
    probe *asking[1000];
    for (size_t i = 0; i < COUNT_OF(asking); i++)
        asking[i] = ask(self);
    for (size_t i = 0; i < COUNT_OF(asking); i++)
        CHECK_ERROR(finish(asking[i]), PRO_ECONNREFUSED);
    CHECK_ERROR(finish(ask(self)), PRO_ECONNREFUSED);
    CHECK_EQ(self->attempts, 3);
    CHECK_EQ(stats_of(self).failed_fast, 998);
    CHECK_ERROR(stats_of(self).down, PRO_ECONNREFUSED);
}

TEST(connection_pool, one_request_at_a_time_tries_a_service_that_was_down) {
    service *self = new_service(
        loop,
        (pro_connection_pool_options){.connect_timeout = MS, .failure_limit = 1, .down_time = MS});
    self->instead = pro_never();
    CHECK_ERROR(finish(ask(self)), PRO_ETIMEDOUT);
    CHECK_OK(pro_block_on(loop, pro_sleep(MS)));
    pro_handle *ready = pro_handle_retain(unix_pair(loop).near);
    self->instead = pro_future_consume(
        pro_future_ready(loop, (pro_result){.type = PRO_VALUE_HANDLE, .handle = ready}));
    probe *trial = ask(self), *other = ask(self);
    CHECK_ERROR(finish(other), PRO_ETIMEDOUT);
    pro_connection_release(granted(trial), 0);
    CHECK(self->attempts == 2 && stats_of(self).down == 0);
}

TEST(connection_pool, a_service_that_accepts_but_hangs_counts_as_down) {
    service *self =
        new_service(loop, (pro_connection_pool_options){.failure_limit = 3, .down_time = 1});
    for (int i = 0; i < 5; i++) {
        pro_connection_release(acquire(self), PRO_ETIMEDOUT);
        CHECK_ERROR(stats_of(self).down, i < 2 ? 0 : PRO_ETIMEDOUT);
        CHECK_OK(pro_block_on(loop, pro_sleep(1)));
    }
    pro_connection_release(acquire(self), 0);
    pro_connection_release(acquire(self), PRO_ETIMEDOUT);
    CHECK_OK(stats_of(self).down);
}

TEST(connection_pool, failing_fast_can_be_turned_off) {
    service *self = new_service(loop, (pro_connection_pool_options){.failure_limit = UINT32_MAX});
    self->instead = pro_fail(PRO_EUNREACH);
    for (int i = 0; i < 50; i++)
        CHECK_ERROR(finish(ask(self)), PRO_EUNREACH);
    CHECK_EQ(self->attempts, 50);
}

/* It leaves one connection borrowed, one being made and two requests waiting. */
static pro_connection *make_busy(service *self, probe *waiting[2]) {
    pro_connection *borrowed = acquire(self);
    self->instead = pro_never();
    waiting[0] = ask(self);
    waiting[1] = ask(self);
    settle(self->loop);
    CHECK_EQ(stats_of(self).connecting, 1);
    return borrowed;
}

TEST(connection_pool, destroying_it_fails_waiters_and_spares_borrowed_connections) {
    service *self = new_service(loop, (pro_connection_pool_options){.limit = 2});
    probe *waiting[2];
    pro_connection *borrowed = make_busy(self, waiting);
    pro_handle *peer = accept_one(self);
    destroy_pool(self);
    CHECK_ERROR(finish(waiting[0]), PRO_ECLOSED);
    CHECK_ERROR(finish(waiting[1]), PRO_ECLOSED);
    send_text(borrowed->handle, "last");
    expect_text(peer, "last");
    CHECK_EQ(self->destroyed, 0);
    pro_connection_release(borrowed, 0);
    expect_closed(peer);
    CHECK_EQ(self->destroyed, 1);
}

TEST(connection_pool, may_be_destroyed_in_any_turn_of_a_request) {
    for (int turns = 0; turns < 6; turns++) {
        service *self = new_service(loop, (pro_connection_pool_options){0});
        make_idle(self, 1);
        probe *checking = ask(self), *connecting = ask(self);
        for (int i = 0; i < turns; i++)
            CHECK_OK(pro_loop_run_once(loop, 0));
        destroy_pool(self);
        finish(checking);
        finish(connecting);
        pro_result_release(&checking->result);
        pro_result_release(&connecting->result);
        RUN_UNTIL(loop, self->destroyed);
    }
}

TEST(connection_pool, outlives_its_loop) {
    service *self = new_service(loop, (pro_connection_pool_options){.limit = 2});
    service *unused = new_service(loop, (pro_connection_pool_options){0});
    make_idle(unused, 2);
    probe *waiting[2];
    pro_connection *borrowed = make_busy(self, waiting);
    CHECK_OK(pro_loop_destroy(loop));
    CHECK_ERROR(waiting[0]->result, PRO_ECANCELED);
    CHECK_ERROR(waiting[1]->result, PRO_ECANCELED);
    CHECK(stats_of(unused).idle == 0 && stats_of(self).failures == 0);
    pro_connection_release(borrowed, 0);
    destroy_pool(self);
    CHECK_EQ(self->destroyed, 1);
}

TEST(connection_pool, bad_arguments_and_bad_connects_are_refused) {
    service *self = new_service(loop, (pro_connection_pool_options){0});
    pro_connection_pool *pool;
    pro_connection_pool_options bad[] = {
        {.connect_timeout = -1}, {.idle_timeout = -1}, {.down_time = -1}};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        CHECK_ERROR(pro_connection_pool_create(loop, connect_to_service, NULL, &bad[i], &pool),
                    PRO_EINVAL);
    CHECK_ERROR(pro_connection_pool_create(loop, NULL, NULL, NULL, &pool), PRO_EINVAL);
    CHECK_ERROR(pro_connection_pool_create(NULL, connect_to_service, NULL, NULL, &pool),
                PRO_EINVAL);
    CHECK_GIVES(loop, pro_connection_acquire(pool), PRO_EINVAL);
    CHECK_GIVES(test_loop(NULL), pro_connection_acquire(self->pool), PRO_EINVAL);
    pro_connection_release(NULL, 0);
    self->instead = pro_nop();
    CHECK_ERROR(finish(ask(self)), PRO_EINVAL);
    self->instead = pro_accept_each(self->listener);
    CHECK_ERROR(finish(ask(self)), PRO_EINVAL);
}

BARE_TEST(connection_pool, without_memory_a_request_fails_and_the_pool_recovers) {
    bool refused = true;
    for (uint64_t allowed = 0; refused; allowed++) {
        service *self = new_service(test_loop(NULL), (pro_connection_pool_options){.limit = 1});
        memory_fail_after(allowed);
        for (int i = 0; i < 2; i++) {
            pro_result got = pro_block_on(self->loop, pro_connection_acquire(self->pool));
            CHECK(got.error ? got.error == PRO_ENOMEM : allowed > 0);
            pro_connection_release(got.pointer, 0);
        }
        refused = memory_restore();
        pro_connection_release(acquire(self), 0);
        CHECK_OK(pro_loop_destroy(self->loop));
    }
}
