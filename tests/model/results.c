/* Judging results. Every error needs a cause that the model knows of. */
#include "world.h"

#include <stdio.h>

static const char *const kind_names[KIND_COUNT] = {
    "read",    "read_exactly", "readv",    "recv",       "recv_each",  "write",       "writev",
    "send",    "send_file",    "shutdown", "ready",      "ready_each", "accept",      "accept_each",
    "connect", "read_at",      "write_at", "sync",       "nop",        "bad request", "never",
    "sleep",   "interval",     "work",     "combinator", "fiber",      "close"};

void rule_broken(const char *file, int line, int rule, const action *subject,
                 const char *condition) {
    if (subject)
        fprintf(stderr, "%s of %zu bytes on link type %d%s%s%s: %s\n", kind_names[subject->kind],
                subject->size, subject->at ? (int)subject->at->link->type : -1,
                subject->direct ? "" : ", indirect", subject->cancelled ? ", cancelled" : "",
                subject->at && subject->at->closed ? ", closed" : "",
                subject->done ? pro_error_name(subject->error) : "in flight");
    test_fail(file, line, "rule %d is broken: %s is false", rule, condition);
}

static bool is_closed(const endpoint *end) {
    return end && end->closed;
}

static bool may_idle(const endpoint *end) {
    return end && end->may_idle;
}

static bool has_cause(const action *self, int error) {
    const endpoint *at = self->at;
    bool peer_gone = at && at->peer->closed;
    switch (error) {
    case PRO_ECANCELED:
        return self->cancelled || self->dependent || is_closed(at) || is_closed(self->other) ||
               world.destroying;
    case PRO_ETIMEDOUT:
        return pro_now() >= self->deadline || self->dependent || may_idle(at) ||
               may_idle(self->other);
    case PRO_ECLOSED:
        return self->foregone == PRO_ECLOSED || is_closed(self->other) ||
               (world.destroying && !self->direct);
    case PRO_EINVAL:
        return self->kind == DO_MISUSE;
    case PRO_EABORTED: /* its flow knows more */
        return kind_writes(self->kind);
    case PRO_EOF:
        return at && kind_reads(self->kind) && (peer_gone || at->in->may_be_shut);
    case PRO_EPIPE:
    case PRO_ENOTCONN:
        return at && kind_writes(self->kind) && (peer_gone || at->out->may_be_shut);
    case PRO_ENOENT:
    case PRO_ECONNRESET:
    case PRO_ECONNREFUSED:
        return peer_gone || is_closed(self->other) || world.destroying;
    case PRO_EMFILE:
        return self->kind == DO_CONNECT && world.ran_out_of_descriptors;
    case PRO_EIO:
    case PRO_ENOSPC:
    case PRO_EUNSYNCED:
        return world.plan->breaks_calls;
    case PRO_ENOMEM:
    case PRO_EAGAIN:
        return world.plan->starves;
    default:
        return false;
    }
}

static void take_buffer(action *self, pro_result result) {
    RULE(8, self, result.type == PRO_VALUE_BUFFER && result.bytes == result.buffer->size);
    RULE(8, self, result.bytes && result.bytes <= world.info.buffer_size);
    queue_append(&self->data, result.buffer->data, result.buffer->size);
    hold_buffer(result.buffer);
}

static void take_connection(action *self, pro_result result) {
    RULE(1, self, result.type == PRO_VALUE_HANDLE);
    check_new_handle(result.handle);
    link_state *listener = (self->at ? self->at : self->other)->link;
    ++*(self->at ? &listener->accepted : &listener->connected);
    RULE(1, self, listener->accepted <= listener->dialled);
    pro_result_release(&result);
}

static void check_events(const action *self, int64_t events) {
    RULE(1, self, events & (PRO_READABLE | PRO_WRITABLE));
    /* A one-shot result may have been settled before the interest last changed. */
    if (self->kind == DO_READY_EACH)
        RULE(1, self, (events & (PRO_READABLE | PRO_WRITABLE) & ~self->number) == 0);
}

static void check_tick(action *self, int64_t tick) {
    RULE(1, self, tick > self->number);
    RULE(4, self, pro_now() >= self->not_before + (tick - 1) * (pro_time)self->size);
    self->number = tick;
}

/* A success, final or not. */
static void take_value(action *self, pro_result result) {
    switch (self->kind) {
    case DO_READ:
    case DO_READV:
        RULE(5, self, result.bytes || !self->size);
        break;
    case DO_RECV:
    case DO_RECV_EACH:
        take_buffer(self, result);
        break;
    case DO_READY:
    case DO_READY_EACH:
        check_events(self, result.number);
        break;
    case DO_ACCEPT:
    case DO_ACCEPT_EACH:
    case DO_CONNECT:
        take_connection(self, result);
        break;
    case DO_SLEEP:
        RULE(4, self, pro_now() >= self->not_before);
        break;
    case DO_INTERVAL:
        check_tick(self, result.number);
        break;
    case DO_WORK:
        RULE(12, self, result.number == PRO_ETHREAD);
        break;
    case DO_FIBER:
        RULE(1, self, self->runs == 1 && result.number == (int64_t)self->serial);
        break;
    default:
        RULE(5, self, result.bytes == self->size);
    }
    if (self->at && self->at->link->type == LINK_DATAGRAMS && kind_reads(self->kind))
        RULE(5, self, result.bytes == DATAGRAM_SIZE);
}

void take_result(action *self, pro_result result) {
    RULE(1, self, kind_repeats(self->kind) && !result.error && !self->foregone);
    if (self->direct)
        RULE(3, self, !self->paused && !self->cancelled && !is_closed(self->at));
    take_value(self, result);
    if (self->kind == DO_RECV_EACH)
        flow_advance(self->at->in);
}

static void check_outcome(action *self, pro_result result) {
    bool is_receive = self->kind == DO_RECV || self->kind == DO_RECV_EACH;
    if (!is_receive) {
        RULE(3, self, result.bytes <= self->size);
        self->data.end = (size_t)result.bytes;
    }
    if (self->kind == DO_WORK)
        RULE(3, self, self->runs == !result.error);
    /* A fiber runs whatever happens, so that it can clean up. */
    if ((self->foregone || self->doomed) && self->kind != DO_FIBER)
        RULE(self->foregone == PRO_ETIMEDOUT ? 4 : 6, self, result.error && !result.bytes);
    if (!result.error) {
        RULE(1, self, !kind_repeats(self->kind));
        take_value(self, result);
        return;
    }
    RULE(1, self, result.type == PRO_VALUE_NONE);
    RULE(3, self, has_cause(self, result.error));
    if (self->foregone && self->direct && result.error != PRO_ENOMEM && self->kind != DO_MISUSE &&
        !is_closed(self->other))
        RULE(self->foregone == PRO_ETIMEDOUT ? 4 : 6, self, result.error == self->foregone);
}

static void settle_region(const action *self) {
    char *region = world.regions[self->number];
    if (self->kind == DO_WRITE_AT)
        memcpy(region, self->data.data, self->data.end);
    RULE(5, self, memcmp(region, self->data.data, self->data.end) == 0);
    world.bytes_compared += self->data.end;
    world.region_busy[self->number] = false;
}

static void check_drained(const action *closing) {
    RULE(6, closing, !closing->error);
    RULE(6, closing, pro_handle_fd(closing->at->handle) == -1);
    for (size_t i = 0; i < world.pending_count; i++) {
        const action *each = world.pending[i];
        if (each->at == closing->at && each->direct && each->kind != DO_CLOSE)
            RULE(6, each, each->foregone || each->cancelled);
    }
}

/* A combinator ends as one of its members did, unless it was cut short. */
static void conclude_members(action *self) {
    bool explained = !self->error || has_cause(self, self->error);
    for (size_t i = 0; i < self->member_count; i++) {
        explained |= self->results[i].error == self->error;
        conclude(self->members[i], self->results[i]);
    }
    RULE(1, self, explained);
}

void conclude(action *self, pro_result result) {
    RULE(1, self, !self->done && !result.more);
    self->done = true;
    self->error = result.error;
    self->concluded_at = world.requests;
    world.pending[self->slot] = world.pending[--world.pending_count];
    world.pending[self->slot]->slot = self->slot;
    world.sends -= self->kind == DO_SEND;

    if (self->kind == DO_COMBINE)
        conclude_members(self);
    else
        check_outcome(self, result);
    if (self->kind == DO_READ_AT || self->kind == DO_WRITE_AT)
        settle_region(self);
    if (self->kind == DO_CLOSE)
        check_drained(self);
    if (kind_writes(self->kind) && self->direct && result.error && result.bytes)
        for (action *behind = self->next_in_lane; behind; behind = behind->next_in_lane)
            behind->doomed = true;

    if (!kind_reads(self->kind) && !kind_writes(self->kind)) {
        free_action(self);
        return;
    }
    link_state *link = self->at->link;
    link->references++;
    flow_advance(kind_reads(self->kind) ? self->at->in : self->at->out);
    release_link(link);
}
