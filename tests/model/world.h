/* What the model knows: the handles of one loop, the requests in flight, and the bytes between. */
#ifndef TESTS_MODEL_WORLD_H
#define TESTS_MODEL_WORLD_H

#include "model.h"

#include <stdatomic.h>

enum {
    PATTERN_SIZE = 64 << 10, /* the file starts with the pattern, and its regions follow */
    REGION_SIZE = 1024,
    REGION_COUNT = 8,
    DATAGRAM_SIZE = 48,
    PENDING_MAX = 512,
    HELD_MAX = 32,
    MEMBERS_MAX = 4,
    PIECES_MAX = 6
};

/* Indexes of world.links. */
enum {
    THE_LISTENER,
    THE_FILE,
    FIRST_CONNECTION,
    LINKS_MAX = 8
};

typedef struct action action;

typedef struct byte_queue {
    char *data;
    size_t start;
    size_t end;
    size_t capacity;
} byte_queue;

/* A handle's reads, or its writes, in the order submitted. */
typedef struct lane {
    action *first;
    action *last;
    uint64_t total;
} lane;

/* One direction of a connection. */
typedef struct flow {
    lane writes;
    lane reads;
    byte_queue unmatched;   /* what one of them has reported, and the other not yet */
    uint64_t aborts_before; /* writes with a lower serial were behind one that was cut off */
    bool may_be_shut;
    bool shut;
    bool ended;   /* the reader has seen the end, or a reset */
    bool lossy;   /* a reset may have dropped its tail */
    bool unknown; /* the model itself has dropped results */
    bool used;
} flow;

typedef enum link_type {
    LINK_UNIX,
    LINK_PIPE,
    LINK_BLOCKING_SOCKETS,
    LINK_DATAGRAMS,
    LINK_TCP,
    LINK_LISTENER,
    LINK_FILE
} link_type;

typedef struct endpoint {
    struct link *link;
    struct endpoint *peer;
    pro_handle *handle; /* NULL once it is released */
    flow *in;           /* either may be NULL */
    flow *out;
    bool closed;
    bool may_idle;
} endpoint;

/* A connection, or with one end, a listener or a file. */
typedef struct link {
    link_type type;
    unsigned references; /* its place in the world, and its actions */
    endpoint ends[2];
    flow flows[2];
    pro_address address;
    uint64_t dialled;
    uint64_t connected;
    uint64_t accepted;
} link_state;

typedef enum action_kind {
    DO_READ,
    DO_READ_EXACTLY,
    DO_READV,
    DO_RECV,
    DO_RECV_EACH,
    DO_WRITE,
    DO_WRITEV,
    DO_SEND,
    DO_SEND_FILE,
    DO_SHUTDOWN,
    DO_READY,
    DO_READY_EACH,
    DO_ACCEPT,
    DO_ACCEPT_EACH,
    DO_CONNECT,
    DO_READ_AT,
    DO_WRITE_AT,
    DO_SYNC,
    DO_NOP,
    DO_MISUSE,
    DO_NEVER,
    DO_SLEEP,
    DO_INTERVAL,
    DO_WORK,
    DO_COMBINE,
    DO_FIBER,
    DO_CLOSE,
    KIND_COUNT
} action_kind;

/* One request, from its making until its bytes are accounted for. */
struct action {
    action_kind kind;
    uint64_t serial;
    size_t slot; /* in world.pending */
    action *next_in_lane;
    endpoint *at;
    endpoint *other; /* the file that it sends, or the listener that it dials */

    /* How to cancel it. With none of these, only through what it is part of. */
    pro_op *op;
    pro_future *future;
    pro_fiber *fiber;
    bool direct; /* `op` carries the request itself, so its result is seen at once */

    pro_time deadline;   /* no timeout may be reported before this */
    pro_time not_before; /* and no success or tick before this */
    int foregone;        /* the error that it must end with, having done nothing */
    bool doomed;         /* it must do nothing, for whichever reason comes first */
    bool cancelled;
    bool dependent; /* what it is part of may cancel it */
    bool expires;   /* its deadline is near */
    bool paused;
    bool background;
    bool done;
    int error;
    uint64_t concluded_at; /* the serial of the next action at that time */

    byte_queue data;
    size_t size;
    int64_t number; /* its region, interest, latest tick or combinator */
    atomic_uint runs;
    size_t member_count;

    /* The rest is not zeroed. */
    action *members[MEMBERS_MAX];
    pro_result results[MEMBERS_MAX];
    union { /* overwritten once it is submitted */
        pro_iovec pieces[PIECES_MAX];
        pro_request requests[MEMBERS_MAX];
        pro_address address;
    } arguments;
};

typedef struct world_state {
    const model_plan *plan;
    uint64_t random;
    pro_loop *loop;
    pro_loop_info info;
    pro_inbox *inbox;
    const char *pattern;
    const char *file_path;
    const char *socket_path;

    link_state *links[LINKS_MAX];
    size_t link_count;
    action *pending[PENDING_MAX];
    size_t pending_count;
    size_t pending_limit;
    pro_buffer *held[HELD_MAX];
    size_t held_count;
    size_t stalled_count;
    bool ran_out_of_descriptors;
    size_t sends; /* buffers that writes hold */
    pro_op *spare_op;
    char regions[REGION_COUNT][REGION_SIZE];
    bool region_busy[REGION_COUNT];
    action_kind kind_deck[256];

    bool calling; /* inside a call in which no handler may run */
    bool calm;    /* handlers and fibers start nothing */
    bool destroying;
    atomic_bool setting_up;
    atomic_uint posts_accepted;
    unsigned posts_run;

    uint64_t operations;
    uint64_t requests; /* also the next serial */
    uint64_t bytes_compared;
} world_state;

extern world_state world;

static inline uint32_t below(uint64_t bound) {
    return random_below(&world.random, bound);
}

static inline bool one_in(uint32_t count) {
    return below(count) == 0;
}

/* Near enough to race with what it limits. */
static inline pro_time short_time(void) {
    return 1 + below(200 * PRO_MICROSECOND);
}

static inline bool kind_repeats(action_kind kind) {
    return kind == DO_RECV_EACH || kind == DO_READY_EACH || kind == DO_ACCEPT_EACH ||
           kind == DO_INTERVAL;
}

static inline bool kind_reads(action_kind kind) {
    return kind <= DO_RECV_EACH;
}

static inline bool kind_writes(action_kind kind) {
    return kind >= DO_WRITE && kind <= DO_SHUTDOWN;
}

static inline bool kind_watches(action_kind kind) {
    return kind == DO_READY || kind == DO_READY_EACH;
}

/* Fails unless `condition` holds, and names the rule of docs/contract.md that says it must. */
#define RULE(number, subject, condition)                                                           \
    ((condition) ? (void)0 : rule_broken(__FILE__, __LINE__, (number), (subject), #condition))
_Noreturn void rule_broken(const char *file, int line, int rule, const action *subject,
                           const char *condition);

/* run.c */
void run_once(uint64_t seed);
void turn(pro_time timeout);

/* steps.c */
void shuffle_steps(void);
void step(void);
void hold_buffer(pro_buffer *buffer);
void release_buffers(void);
/* What every handler, listener and fiber does first, and last. */
void on_entry(void);
void maybe_step(void);

/* checkpoint.c */
void checkpoint(void);
void await_all(void);

/* links_posix.c */
void write_the_file(void);
/* Only a `blocking` call may run the loop. */
void replace_link(size_t index, bool blocking);
void drop_link(size_t index);
void release_link(link_state *link);
void note_closed(endpoint *end);
void move_endpoint(endpoint *end);
void check_new_handle(const pro_handle *handle);

/* scarcity_posix.c */
void stall_peers(void);
void drop_stalled_peers(void);
void limit_descriptors(void);
void use_up_descriptors(void);
void return_descriptors(void);

/* flows.c */
void queue_reserve(byte_queue *queue, size_t size);
void queue_append(byte_queue *queue, const char *data, size_t size);
void flow_enter(action *self);
/* Accounts for what the actions of a flow have reported, and frees those that are done. */
void flow_advance(flow *self);

/* requests.c */
void shuffle_kinds(void);
action *new_action(action_kind kind, endpoint *at);
/* The request of a new action. It must be submitted before any other is made. */
pro_request request_for(action *self);
/* A random action and its request, with random limits. */
action *draw(bool may_repeat, pro_request *request);
pro_request with_limits(action *self, pro_request request);
void spoil_arguments(action *self);
void free_action(action *self);

/* results.c */
void take_result(action *self, pro_result result);
void conclude(action *self, pro_result result);

/* styles.c */
void submit_directly(action *self, pro_request request);
void submit_any(void);
void cancel_action(action *self);

/* fibers.c */
pro_result fiber_body(void *arg);

#endif
