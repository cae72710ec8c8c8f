/* The connection pool. Every event records what happened and calls `advance`, which alone decides
 * what the waiting requests get.
 *
 * Connects and checks belong to the pool and not to a request, and whichever ends first serves the
 * oldest request. An idle connection has a read in flight, which works on any kind of handle. If
 * that read ends by anything but the pool's own cancel, the connection is of no more use. */
#include "async/waitable.h"
#include "base/instant.h"

#include <proactor/connection_pool.h>
#include <proactor/context.h>
#include <proactor/handle.h>
#include <proactor/io.h>
#include <proactor/time.h>

#define DEFAULT_CONNECT_TIMEOUT (10 * PRO_SECOND)
#define DEFAULT_IDLE_TIMEOUT (60 * PRO_SECOND)
#define DEFAULT_DOWN_TIME PRO_SECOND

enum {
    DEFAULT_LIMIT = 16,
    DEFAULT_QUEUE_LIMIT = 1024,
    DEFAULT_FAILURE_LIMIT = 5,
    /* The loop may not have polled since the peer closed. A check lets it poll this many times:
     * io_uring can need one to learn that the socket is readable, and one to read it. */
    CHECK_TURNS = 2
};

typedef enum connection_state {
    CONNECTING,
    IDLE,
    CHECKING, /* it was idle, and goes to a request unless its read ends first */
    BORROWED,
    CLOSING, /* it was idle, and only its ops have yet to end */
    STATE_COUNT
} connection_state;

typedef struct connection {
    pro_connection visible;
    pro_connection_pool *pool;
    connection_state state;
    list_link link;
    pro_time expires_at;
    int read_error; /* how the idle read ended */
    unsigned turns_left;
    char unexpected;
    pro_op op; /* the connect, or the idle read */
    pro_op check;
} connection;

struct pro_connection_pool {
    waitable base; /* each connection has a reference */
    pro_connect_fn *connect;
    void *arg;
    pro_connection_pool_options options;
    list connections[STATE_COUNT]; /* the latest last */
    size_t counts[STATE_COUNT];

    uint32_t failures; /* in a row, up to the limit */
    bool failed_in_use;
    pro_result last_failure;
    pro_time down_until;
    pro_connection_pool_stats totals;
};

static void advance(pro_connection_pool *pool);

/* States */

static void enter_state(connection *self, connection_state state) {
    self->state = state;
    list_append(&self->pool->connections[state], &self->link);
    self->pool->counts[state]++;
}

static void leave_state(connection *self) {
    list_remove(&self->pool->connections[self->state], &self->link);
    self->pool->counts[self->state]--;
}

static void change_state(connection *self, connection_state state) {
    leave_state(self);
    enter_state(self, state);
}

static void close_idle(pro_connection_pool *pool) {
    for (connection_state state = IDLE; state <= CHECKING; state++) {
        LIST_FOR_EACH (link, &pool->connections[state]) {
            connection *each = CONTAINER_OF(link, connection, link);
            change_state(each, CLOSING);
            pro_handle_close(each->visible.handle);
        }
    }
}

/* Whether the service is down */

static bool is_down(const pro_connection_pool *pool) {
    return pool->failures == pool->options.failure_limit;
}

static void note_failure(pro_connection_pool *pool, pro_result failure, bool in_use) {
    pool->totals.failures++;
    if (pool->options.failure_limit == UINT32_MAX)
        return;
    pool->failures += !is_down(pool);
    pool->failed_in_use = in_use;
    pool->last_failure = without_value(failure);
    pool->down_until = time_after(pro_now(), pool->options.down_time);
    if (is_down(pool))
        close_idle(pool); /* so that a new connection decides whether it is back */
}

/* A service that hangs still accepts connections, so a connection alone does not make up for failed
 * exchanges. It lets requests through, and one more failure stops them again. */
static void note_reachable(pro_connection_pool *pool) {
    pool->failures = pool->failed_in_use ? pool->failures - is_down(pool) : 0;
}

/* A peer that lost its power, or a NAT that forgot the connection, says nothing until it is used.
 * The service may be well by then, but the other idle connections are as old. */
static bool was_stale(const connection *self, int error) {
    return self->visible.reused &&
           (error == PRO_ECONNRESET || error == PRO_ECONNABORTED || error == PRO_EPIPE ||
            error == PRO_EOF || error == PRO_ETRUNCATED);
}

/* Idle and borrowed connections */

/* It has no op in flight. This may free the pool. */
static void remove_connection(connection *self) {
    pro_connection_pool *pool = self->pool;
    pro_connection visible = self->visible;
    leave_state(self);
    pro_loop_free(pool->base.loop, self, sizeof *self);
    if (visible.handle)
        pro_handle_close(visible.handle);
    if (visible.destroy)
        visible.destroy(visible.data);
    pro_handle_release(visible.handle);
    advance(pool);
    pro__waitable_release(&pool->base);
}

/* The pool's ops outlive the request that caused them, so they do not hold on to its context. */
static int submit(connection *self, pro_op *op, pro_request request, pro_handler *handler) {
    pro_loop *loop = self->pool->base.loop;
    pro_context *outer = pro_context_swap(loop, NULL);
    int error = pro_submit(loop, op, pro_background(request), handler, self);
    pro_context_release(pro_context_swap(loop, outer));
    return error;
}

static void on_idle_read(pro_op *op, pro_result result, void *arg);

static void make_idle(connection *self) {
    pro_connection_pool *pool = self->pool;
    pro_request read = pro_read(self->visible.handle, &self->unexpected, 1);
    if (pool->base.closed || pro_loop_state_of(pool->base.loop) != PRO_LOOP_OPEN ||
        submit(self, &self->op, pro_deadline(read, self->expires_at), on_idle_read)) {
        remove_connection(self);
        return;
    }
    change_state(self, IDLE);
    advance(pool);
}

static void release_unclaimed(void *borrowed) {
    pro_connection_release(borrowed, PRO_ECANCELED);
}

/* For a connection that has just been made or checked. */
static void offer(connection *self) {
    pro_connection_pool *pool = self->pool;
    pro_op *oldest = first_waiter(&pool->base);
    note_reachable(pool);
    if (!oldest) {
        make_idle(self);
        return;
    }
    change_state(self, BORROWED);
    pro__wait_finish(oldest, pro_result_of_pointer(&self->visible, release_unclaimed));
    advance(pool);
}

/* Checking an idle connection */

static void end_idle(connection *self) {
    if (pro_in_flight(&self->op) || pro_in_flight(&self->check))
        return;
    pro_connection_pool *pool = self->pool;
    bool expired = pro_now() >= self->expires_at;
    bool was_cancelled = self->read_error == PRO_ECANCELED;
    if (was_cancelled && !expired && self->state == CHECKING) {
        offer(self);
        return;
    }
    if (self->state != CLOSING) {
        pool->totals.expired += expired;
        pool->totals.lost += !expired && !was_cancelled;
    }
    remove_connection(self);
}

static void on_idle_read(pro_op *op, pro_result result, void *arg) {
    (void)op;
    connection *self = arg;
    self->read_error = result.error;
    end_idle(self);
}

static void on_check_turn(pro_op *op, pro_result result, void *arg) {
    connection *self = arg;
    if (--self->turns_left && !result.error && pro_in_flight(&self->op))
        submit(self, op, pro_sleep(0), on_check_turn);
    else
        pro_cancel(&self->op);
    end_idle(self);
}

/* It takes the latest, so that connections beyond the need stay idle and expire. */
static void start_check(pro_connection_pool *pool) {
    connection *self = CONTAINER_OF(pool->connections[IDLE].first->previous, connection, link);
    change_state(self, CHECKING);
    self->turns_left = CHECK_TURNS;
    submit(self, &self->check, pro_sleep(0), on_check_turn);
}

/* Connecting */

static size_t in_preparation(const pro_connection_pool *pool) {
    return pool->counts[CONNECTING] + pool->counts[CHECKING];
}

static void fail_connect(connection *self, pro_result failure) {
    pro_connection_pool *pool = self->pool;
    if (!pool->base.closed && pro_loop_state_of(pool->base.loop) == PRO_LOOP_OPEN)
        note_failure(pool, failure, false);
    if (pool->base.waiter_count >= in_preparation(pool))
        pro__wait_finish(first_waiter(&pool->base), without_value(failure));
    remove_connection(self);
}

static void on_connected(pro_op *op, pro_result result, void *arg) {
    (void)op;
    connection *self = arg;
    if (result.error || result.type != PRO_VALUE_HANDLE || !result.handle) {
        pro_result_release(&result);
        fail_connect(self, result.error ? result : pro_result_of_error(PRO_EINVAL));
        return;
    }
    self->pool->totals.connects++;
    self->visible.handle = result.handle;
    self->expires_at = time_after(pro_now(), self->pool->options.idle_timeout);
    offer(self);
}

/* A hook must not call the program, so the connect begins in a handler. */
static void on_connect_due(pro_op *op, pro_result result, void *arg) {
    connection *self = arg;
    pro_connection_pool *pool = self->pool;
    if (result.error || pool->base.closed) {
        fail_connect(self, pro_result_of_error(result.error ? result.error : PRO_ECLOSED));
        return;
    }
    pro_request request = pool->connect(pool->arg);
    if (pro_request_repeats(request) || pool->base.closed) {
        pro_request_discard(request);
        request = pro_fail(PRO_EINVAL);
    }
    submit(self, op, pro_timeout(request, pool->options.connect_timeout), on_connected);
}

static bool start_connect(pro_connection_pool *pool) {
    connection *self = pro_loop_allocate(pool->base.loop, sizeof *self);
    if (!self)
        return false;
    *self = (connection){.pool = pool};
    waitable_retain(&pool->base);
    enter_state(self, CONNECTING);
    submit(self, &self->op, pro_nop(), on_connect_due);
    return true;
}

/* Requests */

static void fail_newest(pro_connection_pool *pool, pro_result failure) {
    pro__wait_finish(CONTAINER_OF(pool->base.waiters.first->previous, wait_entry, link)->op,
                     failure);
}

static void advance(pro_connection_pool *pool) {
    const pro_connection_pool_options *options = &pool->options;
    while (pool->base.waiter_count > in_preparation(pool)) {
        if (is_down(pool) && (in_preparation(pool) || pro_now() < pool->down_until)) {
            pool->totals.failed_fast++;
            fail_newest(pool, pool->last_failure);
        } else if (pool->counts[IDLE]) {
            start_check(pool);
        } else if (in_preparation(pool) + pool->counts[BORROWED] < options->limit) {
            if (!start_connect(pool))
                fail_newest(pool, pro_result_of_error(PRO_ENOMEM));
        } else if (pool->base.waiter_count - in_preparation(pool) > options->queue_limit) {
            pool->totals.refused++;
            fail_newest(pool, pro_result_of_error(PRO_EFULL));
        } else {
            break;
        }
    }
}

static void start_acquire(pro_op *op) {
    pro_connection_pool *pool = pro__wait_enqueue(op);
    if (pool)
        advance(pool);
}

pro_request pro_connection_acquire(pro_connection_pool *pool) {
    static const pro_class kind =
        WAIT_CLASS("connection_acquire", 0, start_acquire, pro__wait_cancel);
    return (pro_request){.kind = &kind, .args = {{.pointer = pool}}};
}

void pro_connection_release(pro_connection *borrowed, int error) {
    if (!borrowed)
        return;
    connection *self = CONTAINER_OF(borrowed, connection, visible);
    pro_connection_pool *pool = self->pool;
    if (!error)
        pool->failures = 0;
    else if (was_stale(self, error))
        close_idle(pool);
    else if (error != PRO_ECANCELED)
        note_failure(pool, pro_result_of_error(error), true);
    if (error || pro_handle_fd(borrowed->handle) < 0) {
        remove_connection(self);
        return;
    }
    borrowed->reused = true;
    self->expires_at = time_after(pro_now(), pool->options.idle_timeout);
    make_idle(self);
}

/* The pool */

static void destroy_arg(waitable *object) {
    pro_connection_pool *pool = (pro_connection_pool *)object;
    if (pool->options.destroy)
        pool->options.destroy(pool->arg);
}

static pro_connection_pool_options with_defaults(pro_connection_pool_options given) {
    given.limit = given.limit ? given.limit : DEFAULT_LIMIT;
    given.queue_limit = given.queue_limit ? given.queue_limit : DEFAULT_QUEUE_LIMIT;
    given.queue_limit = given.queue_limit == PRO_POOL_NO_QUEUE ? 0 : given.queue_limit;
    given.connect_timeout = given.connect_timeout ? given.connect_timeout : DEFAULT_CONNECT_TIMEOUT;
    given.idle_timeout = given.idle_timeout ? given.idle_timeout : DEFAULT_IDLE_TIMEOUT;
    given.down_time = given.down_time ? given.down_time : DEFAULT_DOWN_TIME;
    given.failure_limit = given.failure_limit ? given.failure_limit : DEFAULT_FAILURE_LIMIT;
    return given;
}

int pro_connection_pool_create(pro_loop *loop, pro_connect_fn *connect, void *arg,
                               const pro_connection_pool_options *options,
                               pro_connection_pool **pool) {
    if (pool)
        *pool = NULL;
    pro_connection_pool_options chosen =
        with_defaults(options ? *options : (pro_connection_pool_options){0});
    if (!loop || !connect || !pool || chosen.connect_timeout < 0 || chosen.idle_timeout < 0 ||
        chosen.down_time < 0)
        return PRO_EINVAL;
    pro_connection_pool *made = pro__waitable_create(loop, sizeof *made, 0, 0);
    if (!made)
        return PRO_ENOMEM;
    made->base.cleanup = destroy_arg;
    made->connect = connect;
    made->arg = arg;
    made->options = chosen;
    *pool = made;
    return 0;
}

void pro_connection_pool_destroy(pro_connection_pool *pool) {
    if (!pool)
        return;
    LIST_FOR_EACH (link, &pool->connections[CONNECTING])
        pro_cancel(&CONTAINER_OF(link, connection, link)->op);
    close_idle(pool);
    pro__waitable_destroy(&pool->base);
}

pro_connection_pool_stats pro_connection_pool_get_stats(const pro_connection_pool *pool) {
    pro_connection_pool_stats stats = pool->totals;
    stats.borrowed = pool->counts[BORROWED];
    stats.idle = pool->counts[IDLE] + pool->counts[CHECKING];
    stats.connecting = pool->counts[CONNECTING];
    stats.waiting = pool->base.waiter_count;
    stats.down = is_down(pool) ? pool->last_failure.error : 0;
    return stats;
}
