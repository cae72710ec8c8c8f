/* A toy layer that inverts every bit, and the rules of making layers. */
#include "support/layers.h"

#include <proactor/layer.h>

typedef struct inverter {
    pro_loop *loop;
    pro_handle *handle;
    pro_handle *below;
    pro_op reading, writing;
    pro_result read_end, write_end;
    size_t next, size; /* of `input` */
    bool shut;
    bool holds_close;
    unsigned destroyed;
    char input[5000], output[5000];
} inverter;

static const pro_result again = {.error = PRO_EAGAIN};

static pro_result end_of(pro_result result) {
    return (pro_result){.error = result.error == PRO_ECANCELED ? PRO_ECLOSED : result.error,
                        .native = result.native};
}

static void filled(pro_op *op, pro_result result, void *arg) {
    (void)op;
    inverter *self = arg;
    self->next = 0;
    self->size = result.bytes;
    self->read_end = end_of(result);
    pro_layer_wake(self->handle);
}

static pro_result invert_in(void *state, const pro_iovec *pieces, size_t count) {
    inverter *self = state;
    pro_result result = {0};
    for (size_t i = 0; i < count; i++)
        for (size_t at = 0; at < pieces[i].size && self->next < self->size; at++, result.bytes++)
            ((char *)pieces[i].data)[at] = (char)~self->input[self->next++];
    if (result.bytes || self->read_end.error)
        return result.bytes ? result : self->read_end;
    if (!pro_in_flight(&self->reading))
        pro_submit(self->loop, &self->reading,
                   pro_background(pro_read(self->below, self->input, sizeof self->input)), filled,
                   self);
    return again;
}

static void drained(pro_op *op, pro_result result, void *arg) {
    (void)op;
    inverter *self = arg;
    self->write_end = end_of(result);
    pro_layer_wake(self->handle);
}

static pro_result flush(void *state) {
    inverter *self = state;
    return pro_in_flight(&self->writing) ? again : self->write_end;
}

static pro_result invert_out(void *state, const pro_iovec *pieces, size_t count) {
    (void)count;
    inverter *self = state;
    pro_result result = flush(self);
    if (result.error)
        return result;
    for (; result.bytes < pieces->size && result.bytes < sizeof self->output; result.bytes++)
        self->output[result.bytes] = (char)~((const char *)pieces->data)[result.bytes];
    pro_submit(self->loop, &self->writing,
               pro_background(pro_write(self->below, self->output, result.bytes)), drained, self);
    return result;
}

static pro_result shut_down(void *state) {
    inverter *self = state;
    if (!self->shut && !flush(self).error) {
        self->shut = true;
        pro_submit(self->loop, &self->writing, pro_background(pro_shutdown(self->below)), drained,
                   self);
    }
    return flush(self);
}

static pro_result part(void *state) {
    return ((inverter *)state)->holds_close ? again : (pro_result){0};
}

static void destroy(void *state) {
    inverter *self = state;
    CHECK(!pro_in_flight(&self->reading) && !pro_in_flight(&self->writing));
    self->destroyed++;
}

static const pro_layer inverting = {invert_in, invert_out, flush, shut_down, part, destroy, {0}};

static inverter *push(const pro_layer *layer, pro_handle *below) {
    inverter *self = test_alloc(sizeof *self);
    self->loop = pro_handle_loop(below);
    self->below = below;
    CHECK_OK(pro_layer_push(below, layer, self, &self->handle));
    return self;
}

test_pair layered(test_pair below) {
    return (test_pair){keep(push(&inverting, below.near)->handle),
                       keep(push(&inverting, below.far)->handle)};
}

TEST(layer, changes_the_bytes_below) {
    test_pair pair = pipe_pair(loop);
    send_text(keep(push(&inverting, pair.far)->handle), "\x0f\xf1");
    expect_text(pair.near, "\xf0\x0e");
}

TEST(layer, needs_only_read_and_write) {
    static const pro_layer least = {.read = invert_in, .write = invert_out};
    test_pair pair = tcp_pair(loop);
    pro_handle *handle = keep(push(&least, pair.far)->handle);
    send_text(handle, "\x0f");
    expect_text(pair.near, "\xf0");
    CHECK_ERROR(pro_block_on(loop, pro_shutdown(handle)), PRO_ENOTSUP);
    CHECK_OK(pro_block_on(loop, pro_close(handle)));
}

TEST(layer, delays_the_close_until_it_is_ready_and_is_destroyed_once) {
    test_pair pair = tcp_pair(loop);
    inverter *self = push(&inverting, pair.near);
    CHECK(pro_layer_state(self->handle, &inverting) == self);
    CHECK(!pro_layer_state(pair.near, &inverting));
    self->holds_close = true;
    start(loop, pro_recv(self->handle));
    pro_handle_release(self->handle);
    settle(loop);
    CHECK(pro_handle_fd(pair.near) >= 0 && !self->destroyed);
    self->holds_close = false;
    pro_layer_wake(self->handle);
    CHECK_OK(pro_loop_run(loop));
    CHECK_EQ(self->destroyed, 1);
    CHECK_ERROR(read_a_byte(pair.far), PRO_EOF);
}

TEST(layer, passes_on_an_error_of_its_own) {
    inverter *self = push(&inverting, tcp_pair(loop).near);
    probe *receiving = start(loop, pro_recv_each(keep(self->handle)));
    self->read_end.error = -4000;
    pro_layer_wake(self->handle);
    CHECK_ERROR(finish(receiving), -4000);
}

TEST(layer, is_refused_over_what_is_busy_closed_or_no_stream) {
    test_pair pair = tcp_pair(loop);
    pro_handle *handle;
    CHECK_ERROR(pro_layer_push(NULL, &inverting, NULL, &handle), PRO_EINVAL);
    CHECK_ERROR(pro_layer_push(pair.near, &(pro_layer){0}, NULL, &handle), PRO_EINVAL);
    CHECK_ERROR(pro_layer_push(tcp_listener(loop), &inverting, NULL, &handle), PRO_EINVAL);
    memory_fail_after(0);
    CHECK_ERROR(pro_layer_push(pair.near, &inverting, NULL, &handle), PRO_ENOMEM);
    memory_restore();
    start(loop, pro_recv(pair.near));
    CHECK_ERROR(pro_layer_push(pair.near, &inverting, NULL, &handle), PRO_EBUSY);
    pro_handle_close(pair.far);
    CHECK_ERROR(pro_layer_push(pair.far, &inverting, NULL, &handle), PRO_ECLOSED);
    CHECK(!handle);
}
