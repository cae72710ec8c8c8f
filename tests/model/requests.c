/* Making random requests, and noting what may become of them. */
#include "world.h"

#include <stdlib.h>

/* Out of 256. The costly ones are rare, and so is the one that ends a flow. */
static const uint8_t shares[KIND_COUNT] = {
    [DO_READ] = 24,      [DO_READ_EXACTLY] = 10, [DO_READV] = 8,    [DO_RECV] = 16,
    [DO_RECV_EACH] = 12, [DO_WRITE] = 32,        [DO_WRITEV] = 12,  [DO_SEND] = 10,
    [DO_SEND_FILE] = 2,  [DO_SHUTDOWN] = 1,      [DO_READY] = 6,    [DO_READY_EACH] = 2,
    [DO_ACCEPT] = 3,     [DO_ACCEPT_EACH] = 2,   [DO_CONNECT] = 2,  [DO_READ_AT] = 3,
    [DO_WRITE_AT] = 1,   [DO_SYNC] = 1,          [DO_NOP] = 8,      [DO_MISUSE] = 2,
    [DO_NEVER] = 4,      [DO_SLEEP] = 8,         [DO_INTERVAL] = 2, [DO_WORK] = 1,
    [DO_COMBINE] = 10,   [DO_FIBER] = 10};

/* Each run leaves out some kinds and favours others, which reaches states that one mix does not. */
void shuffle_kinds(void) {
    unsigned limits[KIND_COUNT];
    unsigned total = 0;
    for (size_t kind = 0; kind < KIND_COUNT; kind++) {
        static const unsigned factors[] = {0, 1, 1, 1, 4};
        total += shares[kind] * factors[below(COUNT_OF(factors))] + (kind == DO_NOP);
        limits[kind] = total;
    }
    for (size_t i = 0; i < COUNT_OF(world.kind_deck); i++) {
        unsigned drawn = below(total);
        for (world.kind_deck[i] = 0; drawn >= limits[world.kind_deck[i]];)
            world.kind_deck[i]++;
    }
}

/* Actions are reused, since a sanitizer's allocator would take much of the time. What the library
 * borrows for I/O, the op and the data, is freed. */
static action *unused;

action *new_action(action_kind kind, endpoint *at) {
    action *self = unused ? unused : malloc(sizeof *self);
    CHECK(self && world.pending_count < PENDING_MAX);
    unused = unused ? unused->next_in_lane : NULL;
    memset(self, 0, offsetof(action, members));
    self->kind = kind;
    self->serial = world.requests++;
    self->deadline = PRO_FOREVER;
    self->slot = world.pending_count++;
    world.pending[self->slot] = self;
    world.operations++;
    self->at = at;
    if (at)
        at->link->references++;
    if (kind != DO_CLOSE && (world.destroying || (at && at->closed)))
        self->foregone = PRO_ECLOSED;
    if (at && (kind_reads(kind) || kind_writes(kind)))
        flow_enter(self);
    return self;
}

void free_action(action *self) {
    if (self->at)
        release_link(self->at->link);
    if (self->other)
        release_link(self->other->link);
    free(self->data.data);
    self->next_in_lane = unused;
    unused = self;
}

static endpoint *involve(action *self, size_t index) {
    self->other = &world.links[index]->ends[0];
    self->other->link->references++;
    return self->other;
}

static size_t any_size(void) {
    static const size_t bounds[] = {2, 16, 16, 64, 64, 64, 256, 256, 256, 1024, 1024, 8192};
    return below(one_in(100) ? PATTERN_SIZE : bounds[below(COUNT_OF(bounds))]);
}

/* Gives the action `size` bytes of its own, from anywhere in the pattern. Returns where. */
static size_t fill(action *self, size_t size) {
    size_t offset = below(PATTERN_SIZE - size);
    self->size = size;
    queue_reserve(&self->data, size);
    memcpy(self->data.data, world.pattern + offset, size);
    return offset;
}

/* Cuts the action's memory into pieces, some of them empty, and says how many. */
static size_t cut(action *self) {
    size_t count = 1 + below(PIECES_MAX);
    for (size_t i = 0, offset = 0; i < count; i++) {
        size_t left = self->size - offset;
        size_t size = i + 1 == count ? left : below(left + 1);
        self->arguments.pieces[i] = (pro_iovec){self->data.data + offset, size};
        offset += size;
    }
    return count;
}

static pro_request read_request(action *self, pro_handle *handle) {
    if (self->kind == DO_RECV || self->kind == DO_RECV_EACH)
        return self->kind == DO_RECV ? pro_recv(handle) : pro_recv_each(handle);
    self->size = self->at->link->type == LINK_DATAGRAMS ? DATAGRAM_SIZE : any_size();
    queue_reserve(&self->data, self->size);
    if (self->kind == DO_READV)
        return pro_readv(handle, self->arguments.pieces, cut(self));
    return (self->kind == DO_READ ? pro_read : pro_read_exactly)(handle, self->data.data,
                                                                 self->size);
}

/* Sends that held the whole pool would leave none for the receives that they wait for. */
static pro_buffer *buffer_to_send(void) {
    size_t pool = world.info.buffer_pool_bytes / world.info.buffer_size;
    pool /= world.stalled_count ? 2 : 1;
    return world.sends + 1 < pool / 2 && !world.plan->starves ? pro_buffer_take(world.loop) : NULL;
}

static pro_request write_request(action *self, pro_handle *handle) {
    endpoint *at = self->at;
    if (self->kind == DO_SHUTDOWN) {
        at->out->may_be_shut = true;
        return pro_shutdown(handle);
    }
    at->out->used = true;
    if (at->peer->closed)
        note_closed(at->peer);
    size_t size = at->link->type == LINK_DATAGRAMS ? DATAGRAM_SIZE : any_size();
    pro_buffer *buffer = self->kind == DO_SEND ? buffer_to_send() : NULL;
    size_t offset = fill(self, buffer ? size % buffer->capacity : size);
    if (buffer) {
        world.sends++;
        buffer->data += below(buffer->capacity - self->size);
        buffer->size = self->size;
        memcpy(buffer->data, self->data.data, self->size);
        return pro_send(handle, buffer);
    }
    if (self->kind == DO_SEND_FILE)
        return pro_send_file(handle, involve(self, THE_FILE)->handle, offset, size);
    if (self->kind == DO_WRITEV)
        return pro_writev(handle, self->arguments.pieces, cut(self));
    self->kind = DO_WRITE;
    return pro_write(handle, self->data.data, size);
}

static size_t free_region(void) {
    size_t region = 0;
    while (region < REGION_COUNT && world.region_busy[region])
        region++;
    return region;
}

static pro_request file_request(action *self, pro_handle *file) {
    self->number = (int64_t)free_region();
    world.region_busy[self->number] = true;
    uint64_t offset = PATTERN_SIZE + (uint64_t)self->number * REGION_SIZE;
    fill(self, 1 + below(REGION_SIZE));
    bool reads = self->kind == DO_READ_AT;
    if (one_in(2))
        return (reads ? pro_readv_at : pro_writev_at)(file, self->arguments.pieces, cut(self),
                                                      offset);
    return reads ? pro_read_at(file, self->data.data, self->size, offset)
                 : pro_write_at(file, self->data.data, self->size, offset);
}

static void count_post(pro_loop *loop, void *arg) {
    (void)arg;
    on_entry();
    RULE(12, NULL, loop == world.loop);
    world.posts_run++;
}

static pro_result work(pro_job *job, void *arg) {
    (void)job;
    action *self = arg;
    self->runs++;
    world.posts_accepted += pro_post(world.inbox, count_post, NULL) == 0;
    return pro_result_of_number(pro_loop_run(world.loop));
}

static pro_request combine(action *self) {
    static pro_request (*const combinators[])(const pro_request *, pro_result *, size_t) = {
        pro_all, pro_all_settled, pro_any, pro_race};
    self->member_count = 1 + below(MEMBERS_MAX);
    memset(self->results, 0xa5, sizeof self->results);
    for (size_t i = 0; i < self->member_count; i++) {
        self->members[i] = draw(false, &self->arguments.requests[i]);
        self->members[i]->dependent = true;
    }
    return combinators[below(COUNT_OF(combinators))](self->arguments.requests, self->results,
                                                     self->member_count);
}

static pro_request misuse(void) {
    switch (below(4)) {
    case 0:
        return (pro_request){0};
    case 1:
        return pro_read(NULL, NULL, 0);
    case 2:
        return pro_work(NULL, NULL);
    default:
        return pro_close(NULL);
    }
}

pro_request request_for(action *self) {
    pro_handle *handle = self->at ? self->at->handle : NULL;
    if (self->at && kind_reads(self->kind))
        return read_request(self, handle);
    if (self->at && kind_writes(self->kind))
        return write_request(self, handle);
    switch (self->kind) {
    case DO_READY:
    case DO_READY_EACH:
        self->number = below(4);
        return (self->kind == DO_READY ? pro_ready : pro_ready_each)(handle,
                                                                     (unsigned)self->number);
    case DO_ACCEPT:
        return pro_accept(handle);
    case DO_ACCEPT_EACH:
        return pro_accept_each(handle);
    case DO_CONNECT:
        involve(self, THE_LISTENER)->link->dialled++;
        self->arguments.address = self->other->link->address;
        return pro_connect_to(&self->arguments.address, NULL);
    case DO_READ_AT:
    case DO_WRITE_AT:
        return file_request(self, handle);
    case DO_SYNC:
        return one_in(2) ? pro_sync(handle) : pro_sync_data(handle);
    case DO_MISUSE:
        self->doomed = true;
        return misuse();
    case DO_NEVER:
        self->doomed = true;
        return pro_never();
    case DO_SLEEP:
    case DO_INTERVAL:
        self->size = self->kind == DO_SLEEP && one_in(2) ? 0 : (size_t)short_time();
        self->not_before = pro_now() + (pro_time)self->size;
        return (self->kind == DO_SLEEP ? pro_sleep : pro_interval)((pro_time)self->size);
    case DO_WORK:
        return pro_work(work, self);
    case DO_COMBINE:
        return combine(self);
    case DO_FIBER:
        return pro_fiber_run(fiber_body, self, NULL);
    case DO_CLOSE:
        return pro_close(handle);
    default:
        return pro_nop();
    }
}

pro_request with_limits(action *self, pro_request request) {
    if (one_in(8)) {
        pro_time timeout = one_in(4) ? 3600 * PRO_SECOND : short_time();
        self->deadline = pro_now() + timeout;
        self->expires = timeout < PRO_SECOND;
        request = one_in(2) ? pro_timeout(request, timeout) : pro_deadline(request, self->deadline);
    }
    if (one_in(40)) {
        self->deadline = pro_now() - 1;
        self->expires = true;
        if (!self->foregone && self->kind != DO_CLOSE)
            self->foregone = PRO_ETIMEDOUT;
        request = pro_deadline(request, self->deadline);
    }
    return request;
}

static endpoint *end_of(size_t index, size_t side) {
    link_state *link = world.links[index];
    return link && link->ends[side].handle ? &link->ends[side] : NULL;
}

static bool suits(action_kind kind, const endpoint *end) {
    link_type type = end->link->type;
    if (kind == DO_SEND_FILE && (type == LINK_DATAGRAMS || !end_of(THE_FILE, 0)))
        return false;
    if (kind == DO_SHUTDOWN && (type == LINK_DATAGRAMS || type == LINK_PIPE || !one_in(4)))
        return false;
    return kind_watches(kind) || (kind_reads(kind) ? end->in : end->out);
}

/* Finds a handle for `kind` if it needs one, and says whether it can be done now. */
static bool place(action_kind kind, endpoint **at) {
    *at = NULL;
    switch (kind) {
    case DO_ACCEPT:
    case DO_ACCEPT_EACH:
        return (*at = end_of(THE_LISTENER, 0));
    case DO_CONNECT:
        return end_of(THE_LISTENER, 0) && !end_of(THE_LISTENER, 0)->closed;
    case DO_READ_AT:
    case DO_WRITE_AT:
        return (*at = end_of(THE_FILE, 0)) && free_region() < REGION_COUNT;
    case DO_SYNC:
        return (*at = end_of(THE_FILE, 0)) && one_in(8);
    case DO_COMBINE:
    case DO_FIBER:
        return world.pending_count < world.pending_limit;
    default:
        if (kind > DO_READY_EACH)
            return true;
        *at = end_of(FIRST_CONNECTION + below(world.link_count - FIRST_CONNECTION), below(2));
        return *at && suits(kind, *at);
    }
}

action *draw(bool may_repeat, pro_request *request) {
    action_kind kind;
    endpoint *at;
    unsigned tries = 0;
    do
        kind = tries++ < 8 ? world.kind_deck[below(COUNT_OF(world.kind_deck))] : DO_NOP;
    while ((kind_repeats(kind) && !may_repeat) || !place(kind, &at));
    action *self = new_action(kind, at);
    *request = with_limits(self, request_for(self));
    return self;
}

/* Rule 11. */
void spoil_arguments(action *self) {
    if (self->at || self->other || self->member_count)
        memset(&self->arguments, 0xa5, sizeof self->arguments);
    for (size_t i = 0; i < self->member_count; i++)
        spoil_arguments(self->members[i]);
}
