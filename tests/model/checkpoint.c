/* Waiting for everything that ought to end by itself. A lost wake-up or byte shows as a hang. */
#include "world.h"

#include <stdio.h>

#define PATIENCE (20 * PRO_SECOND)

static bool is_closed(const endpoint *end) {
    return end && end->closed;
}

static bool must_end(const action *self) {
    if (self->cancelled || self->expires || self->foregone || is_closed(self->at))
        return true;
    if (self->kind == DO_READY)
        return self->number & PRO_WRITABLE && self->at->out;
    return !kind_reads(self->kind) && self->kind != DO_NEVER && self->kind != DO_ACCEPT &&
           self->kind != DO_ACCEPT_EACH;
}

static void start_plainly(action_kind kind, endpoint *at) {
    action *self = new_action(kind, at);
    submit_directly(self, request_for(self));
}

static bool awaits_input(const endpoint *reader) {
    for (size_t i = 0; i < world.pending_count; i++) {
        const action *each = world.pending[i];
        if (each->kind == DO_READY && each->at == reader && each->number & PRO_READABLE)
            return true;
    }
    return false;
}

/* Keeps a read on the handle until all that was written has been read. Says whether it has. */
static bool drain_flow(endpoint *reader) {
    flow *in = reader->in;
    if (!in || reader->closed || in->ended)
        return true;
    uint64_t unread = in->writes.total - in->reads.total;
    bool ends = in->shut || reader->peer->closed;
    if (!in->writes.first && !unread && !ends)
        return true;
    action *first = in->reads.first;
    if (!first && in->writes.total > in->reads.total && awaits_input(reader))
        return false; /* it must hear of the input before anything takes that */
    if (!first)
        start_plainly(one_in(2) ? DO_RECV_EACH : DO_READ, reader);
    else if (first->kind == DO_READ_EXACTLY && !in->writes.first && !ends && unread < first->size)
        cancel_action(first);
    return false;
}

static bool drain_listener(link_state *listener) {
    /* A client for whose handle there is no memory is turned away. */
    if (world.plan->starves || listener->ends[0].closed ||
        listener->accepted >= listener->connected)
        return true;
    for (size_t i = 0; i < world.pending_count; i++)
        if (world.pending[i]->at == &listener->ends[0])
            return false;
    start_plainly(DO_ACCEPT, &listener->ends[0]);
    return false;
}

static bool is_settled(void) {
    bool settled = drain_listener(world.links[THE_LISTENER]);
    for (size_t i = FIRST_CONNECTION; i < world.link_count; i++) {
        settled &= drain_flow(&world.links[i]->ends[0]);
        settled &= drain_flow(&world.links[i]->ends[1]);
    }
    for (size_t i = 0; settled && i < world.pending_count; i++)
        settled = !must_end(world.pending[i]);
    return settled;
}

static bool is_idle(void) {
    return !world.pending_count;
}

/* Turns sleep until the limit, so that no stray wake-up makes up for a lost one. */
static void wait_until(bool (*holds)(void)) {
    pro_time limit = pro_now() + PATIENCE;
    while (!holds()) {
        turn(limit - pro_now());
        if (pro_now() < limit)
            continue;
        pro_loop_dump(world.loop, pro_text_to_file, stderr);
        const action *stuck = NULL;
        for (size_t i = 0; i < world.pending_count; i++)
            stuck = must_end(world.pending[i]) ? world.pending[i] : stuck;
        rule_broken(__FILE__, __LINE__, stuck ? 1 : 3, stuck, "that it ends and all data arrives");
    }
}

/* Takes away whatever may rightly hold up a result, or keep it from the model. */
static void clear_the_way(void) {
    release_buffers();
    return_descriptors();
    for (size_t i = 0; i < world.pending_count; i++) {
        action *each = world.pending[i];
        if (each->kind == DO_COMBINE || each->kind == DO_FIBER || each->kind == DO_INTERVAL ||
            each->kind == DO_READY_EACH) {
            cancel_action(each);
        } else if (each->paused && !must_end(each)) {
            each->paused = false;
            pro_resume(each->op);
        }
    }
    for (size_t i = 0; i < world.link_count; i++) {
        link_state *link = world.links[i];
        /* A datagram socket is not told that its peer has gone. */
        if (link->type == LINK_DATAGRAMS && (link->ends[0].closed || link->ends[1].closed))
            replace_link(i, false);
        for (size_t side = 0; side < 2; side++)
            pro_handle_set_idle_timeout(world.links[i]->ends[side].handle, 0);
    }
}

static bool is_spent(const link_state *link) {
    return link->ends[0].closed || link->ends[1].closed || link->flows[0].may_be_shut ||
           link->flows[1].may_be_shut;
}

/* Has a reader wait for message after message, which changes how a backend watches it. */
static void make_busy(link_state *link) {
    endpoint *writer = &link->ends[0];
    for (uint32_t left = one_in(2) ? 6 : 80; left; left--) {
        if (!writer->out->reads.first)
            start_plainly(one_in(2) ? DO_RECV : DO_READ, writer->peer);
        turn(0);
        start_plainly(DO_WRITE, writer);
        wait_until(is_settled);
    }
}

void checkpoint(void) {
    world.calm = true;
    clear_the_way();
    wait_until(is_settled);
    for (size_t i = 0; i < world.link_count; i++)
        if (is_spent(world.links[i]))
            replace_link(i, true);
    if (world.plan->scarce)
        make_busy(world.links[FIRST_CONNECTION + below(world.link_count - FIRST_CONNECTION)]);
    world.calm = false;
}

void await_all(void) {
    wait_until(is_idle);
}
