/* The steps that a run is made of. Handlers and fibers take them too, so none runs the loop. */
#include "world.h"

enum {
    HELD_MARK = 0x5c
};

static _Thread_local bool is_loop_thread;

/* Buffers */

/* Nobody else may write to a buffer that the program holds. */
static void release_held(size_t index) {
    pro_buffer *buffer = world.held[index];
    world.held[index] = world.held[--world.held_count];
    RULE(8, NULL, buffer->data[0] == HELD_MARK);
    RULE(8, NULL, memcmp(buffer->data, buffer->data + 1, buffer->size - 1) == 0);
    pro_buffer_release(buffer);
}

void hold_buffer(pro_buffer *buffer) {
    memset(buffer->data, HELD_MARK, buffer->size);
    world.held[world.held_count++] = buffer;
    if (world.calm || world.held_count == HELD_MAX || !one_in(4))
        release_held(world.held_count - 1);
}

void release_buffers(void) {
    while (world.held_count)
        release_held(0);
}

static void release_one(void) {
    if (world.held_count) {
        release_held(below(world.held_count));
        world.operations++;
    }
}

/* Actions */

static action *any_action(void) {
    return world.pending_count ? world.pending[below(world.pending_count)] : NULL;
}

static void cancel_one(void) {
    action *self = any_action();
    if (self)
        cancel_action(self);
}

static void submit_one(void) {
    if (world.pending_count < world.pending_limit)
        submit_any();
    else
        cancel_one();
}

static void move_deadline(void) {
    action *self = any_action();
    if (!self || !self->direct)
        return;
    pro_time deadline = one_in(3) ? PRO_FOREVER : pro_now() + short_time() - short_time() / 4;
    pro_set_deadline(self->op, deadline);
    /* One that has passed may have taken effect already. */
    if (deadline < self->deadline || pro_now() < self->deadline)
        self->deadline = deadline;
    self->expires = deadline != PRO_FOREVER;
    world.operations++;
}

static void pause_or_resume(void) {
    action *self = any_action();
    for (int tries = 0; self && !kind_repeats(self->kind) && tries < 4; tries++)
        self = any_action();
    if (!self || !self->direct)
        return;
    self->paused = !self->paused && one_in(2);
    (self->paused ? pro_pause : pro_resume)(self->op);
    world.operations++;
}

static void change_interest(void) {
    action *self = any_action();
    if (!self || !self->direct || !kind_watches(self->kind))
        return;
    self->number = below(4);
    CHECK_OK(pro_set_interest(self->op, (unsigned)self->number));
    world.operations++;
}

static void misuse_op(void) {
    action *self = any_action();
    if (self && self->op)
        RULE(1, self, pro_submit(world.loop, self->op, pro_nop(), NULL, NULL) == PRO_EBUSY);
    pro_cancel(world.spare_op);
    RULE(3, NULL, !pro_in_flight(world.spare_op));
    world.operations++;
}

/* Handles */

static endpoint *any_endpoint(void) {
    link_state *link = world.links[below(world.link_count)];
    endpoint *end = link ? &link->ends[below(2)] : NULL;
    if (!end || !end->handle)
        return NULL;
    world.operations++;
    return end;
}

static void close_one(void) {
    endpoint *end = any_endpoint();
    /* A connect in flight must never find its port in the hands of another process. */
    if (!end || pro_address_family(&end->link->address) == PRO_FAMILY_IPV4)
        return;
    note_closed(end);
    uint32_t way = below(4);
    if (way == 0) {
        pro_handle_release(end->handle);
        end->handle = NULL;
    } else if (way == 1 && world.pending_count < 2 * world.pending_limit) {
        action *self = new_action(DO_CLOSE, end);
        submit_directly(self, with_limits(self, request_for(self)));
    } else if (way == 2 && end->link->type == LINK_TCP) {
        end->out->lossy = true;
        pro_socket_reset(end->handle);
    } else {
        pro_handle_close(end->handle);
    }
}

static void replace_one(void) {
    size_t index = below(world.link_count);
    const link_state *link = world.links[index];
    if (link && !world.destroying && (link->ends[0].closed || link->ends[1].closed))
        replace_link(index, false);
}

static void move_one(void) {
    endpoint *end = world.destroying ? NULL : any_endpoint();
    if (end)
        move_endpoint(end);
}

static void set_idle_timeout(void) {
    endpoint *end = any_endpoint();
    if (!end)
        return;
    pro_time timeout = one_in(3) ? short_time() : 0;
    end->may_idle |= timeout != 0;
    int error = pro_handle_set_idle_timeout(end->handle, timeout);
    if (error != PRO_ENOMEM || !world.plan->starves)
        RULE(6, NULL, error == (end->closed || world.destroying ? PRO_ECLOSED : 0));
}

/* Choosing */

static const struct {
    void (*take)(void);
    uint8_t share;
} steps[] = {{submit_one, 130}, {cancel_one, 36},     {move_deadline, 20},  {pause_or_resume, 24},
             {release_one, 16}, {change_interest, 8}, {misuse_op, 2},       {close_one, 1},
             {replace_one, 6},  {move_one, 3},        {set_idle_timeout, 1}};

static uint8_t deck[1024];
static size_t deck_size;

void shuffle_steps(void) {
    is_loop_thread = true;
    deck_size = 0;
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        size_t cards = steps[i].share * (steps[i].take == submit_one ? 2 : below(4));
        memset(deck + deck_size, (int)i, cards);
        deck_size += cards;
    }
}

void step(void) {
    world.calling = true;
    steps[deck[below(deck_size)]].take();
    world.calling = false;
}

void on_entry(void) {
    RULE(2, NULL, is_loop_thread);
    RULE(2, NULL, !world.calling);
}

void maybe_step(void) {
    if (one_in(64))
        RULE(12, NULL, pro_loop_run(world.loop) == PRO_ENESTED);
    if (!world.calm && one_in(3))
        step();
}
