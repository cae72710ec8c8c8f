/* One request and its reply, apart from how a protocol carries them.
 *
 * The handler holds a reference until it has ended the exchange, the protocol one until it has
 * detached it, and each request on it one. */
#ifndef PROACTOR_HTTP_EXCHANGE_H
#define PROACTOR_HTTP_EXCHANGE_H

#include "connection.h"

enum {
    /* The output starts with this much space, for HTTP/1 to put its status line before the rest. */
    STATUS_LINE_ROOM = 64,
    /* What a protocol may add to the head, and what Content-Length needs. */
    COMMIT_ROOM = 144
};

/* A piece of the reply's body. A protocol advances it as it goes. */
typedef struct reply_part {
    list_link link;
    pro_op *op; /* the write that it belongs to; NULL for a whole reply's body */
    const char *data;
    pro_handle *file; /* in place of `data` */
    uint64_t offset;
    uint64_t size; /* what is left */
    uint64_t sent;
} reply_part;

typedef struct hook {
    pro_http_handler *function;
    void *arg;
} hook;

/* A request of pro_http_submit. */
typedef struct work {
    list_link link;
    pro_http_exchange *exchange;
    pro_http_result_fn *callback;
    void *arg;
    pro_http_fiber_fn *fiber; /* if it is the exchange's fiber */
    unsigned owner;           /* which owner of the exchange that fiber is */
    pro_op op;
} work;

typedef struct reply_state {
    int status;     /* 0 until it has begun */
    int fault;      /* what was wrong with a header, status or type */
    int broken;     /* why no more can be sent */
    bool committed; /* the head is final, and the protocol has it */
    bool complete;  /* no more parts will come */
    bool has_body;
    bool is_error_page;
    uint64_t size;    /* as announced */
    uint64_t written; /* the size of all parts so far */
    uint64_t sent;
    list parts;
    reply_part whole;
    void (*release)(void *owner); /* of the memory of `whole` */
    void *owner;
    /* STATUS_LINE_ROOM, the headers as in HTTP/1, and from `head_end` a body that was copied. */
    bytes output;
    size_t added_end; /* of the headers that the program has added */
    size_t head_end;
} reply_state;

typedef struct body_state {
    uint64_t size; /* as announced */
    uint64_t taken;
    int error;       /* that every further read gives */
    int status;      /* the reply to that error */
    pro_op *reader;  /* the read that waits */
    bytes collected; /* by pro_http_read_body */
    size_t given;    /* how much of that the program has had */
} body_state;

struct pro_http_exchange {
    connection *connection;
    pro_loop *loop;
    list_link link;
    size_t size; /* of the protocol's struct, which begins with this one */
    unsigned references;
    unsigned transfers; /* reads and writes, until their handlers have run */
    unsigned owner;     /* changes whenever the exchange is passed on or ended */
    int cancelled;
    int closing_status; /* a refusal that ends the connection, unless `on_error` picks another */
    bool is_dispatched;
    bool ended;
    bool detached;
    bool wants_detach;
    bool is_waking;
    bool is_head;
    bool closes; /* its connection serves no other request */
    bool client_half_closed;
    bool is_first_work_busy;
    pro_task wake;

    const char *path;
    const char *segments; /* the path with NULs for slashes, if the route has parameters */
    const route *route;
    const wrapper *next_wrapper;
    list works;
    hook on_cancel;
    hook on_stop;
    struct attachment *attachments; /* values and end hooks, the newest first */
    struct arena_block *blocks;
    pro_iovec arena; /* what is left of the newest block */
    body_state body;
    reply_state reply;

    /* What follows is not zeroed. */
    request_head head;
    _Alignas(max_align_t) char inline_arena[128];
    char inline_output[1440];
    work first_work;
};

/* ---- For protocols. Only those that say so may call the program. ---- */

/* The memory behind the exchange itself is not initialised. NULL if memory ran out. */
pro_http_exchange *pro__http_exchange_create(connection *client, size_t size);

/* Gives a whole head to the first wrapper or its route; or, with a `refusal`, to the page for that
 * status. Calls the program. */
void pro__http_dispatch(pro_http_exchange *self, int refusal);

/* Cancels the handler's work. The reply can still be sent. */
void pro__http_exchange_cancel(pro_http_exchange *self, int error);

/* Also fails its reads, and any later write. */
void pro__http_exchange_break(pro_http_exchange *self, int error);

/* The client sends no more. It has probably left, but may be waiting for its reply. */
void pro__http_exchange_half_close(pro_http_exchange *self);

/* The protocol is done with the exchange, which was sent or is broken. Calls the program. */
void pro__http_exchange_detach(pro_http_exchange *self);
void pro__http_exchange_detach_later(pro_http_exchange *self);

static inline reply_part *first_part(const pro_http_exchange *self) {
    list_link *first = self->reply.parts.first;
    return first ? CONTAINER_OF(first, reply_part, link) : NULL;
}

/* Counts `size` bytes of the first part as sent. */
static inline void advance_part(pro_http_exchange *self, reply_part *part, uint64_t size) {
    part->offset += size;
    part->size -= size;
    part->sent += size;
    self->reply.sent += size;
}

/* Removes the first part, and completes its write. */
void pro__http_finish_part(pro_http_exchange *self, int error);

/* Tries the read that waits, if there is one. */
void pro__http_continue_reading(pro_http_exchange *self);

/* Makes this and every later read give `error`, and `status` the reply to it. */
void pro__http_fail_body(pro_http_exchange *self, int error, int status);

/* ---- For the rest of the library ---- */

/* Has the loop run whatever hooks are due. */
void pro__http_exchange_wake(pro_http_exchange *self);

/* May call the program. */
void pro__http_exchange_release(pro_http_exchange *self);

/* Drops the handler's reference. May call the program. */
void pro__http_exchange_end(pro_http_exchange *self);

/* The `prepare` and `dispose` of reads and writes, whose first argument is the exchange. */
enum {
    ARG_EXCHANGE
};
int pro__http_transfer_prepare(pro_op *op, pro_http_exchange **self);
void pro__http_transfer_dispose(pro_http_exchange *self);

/* Cancels the requests of pro_http_submit. */
void pro__http_cancel_works(pro_http_exchange *self, int error, bool fibers_too);

/* Completes the head, and leaves room behind it for `more` bytes. False if memory ran out. */
bool pro__http_commit(pro_http_exchange *self, size_t more);

/* Whether the request is one that pro_http_upgrade can switch to `name`. */
bool pro__http_offers_upgrade(const pro_http_exchange *exchange, const char *name);

/* Runs the end hooks, and frees what pro_http_allocate gave. */
void pro__http_free_attachments(pro_http_exchange *self);

#endif
