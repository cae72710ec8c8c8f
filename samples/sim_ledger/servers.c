/* The primary and the backup. The backup's log is always the start of the primary's. */
#include "programs.h"

#include <arpa/inet.h>

typedef struct server {
    ledger *ledger;
    pro_serve_fn *serve;
    pro_mutex *turn; /* to use the ledger */
    pro_promise *failure;
    pro_handle *backup;
    uint32_t backed_up;
} server;

/* After a failed write, only a restart can tell what the log holds. */
static int append(server *self, const record *added) {
    int error = ledger_append(self->ledger, added);
    if (error) {
        pro_promise_settle(self->failure, pro_result_of_error(error));
        pro_await(pro_never());
    }
    return error;
}

/* The primary */

static int hear_from_backup(server *self) {
    uint32_t count = 0;
    int error = await_peer(pro_read_exactly(self->backup, &count, sizeof count));
    self->backed_up = ntohl(count);
    return error;
}

static int update_backup(server *self) {
    bool is_new = !self->backup;
    int error = reconnect(&self->backup, BACKUP);
    if (!error && is_new)
        error = hear_from_backup(self);
    while (!error && self->backed_up < self->ledger->count) {
        record next;
        error = ledger_read(self->ledger, self->backed_up, &next);
        error = error ? error : await_peer(pro_write(self->backup, &next, sizeof next));
        error = error ? error : hear_from_backup(self);
    }
    if (error)
        disconnect(&self->backup);
    return error;
}

static int commit(server *self, const record *asked) {
    transfer wanted = decode(asked);
    int error = is_valid(wanted) ? pro_await(pro_mutex_lock(self->turn)).error : PRO_EINVAL;
    if (error)
        return error;
    if (wanted.number > self->ledger->latest[wanted.client] ||
        self->ledger->planted == BUG_NO_DEDUP)
        error = append(self, asked);
    error = error ? error : update_backup(self);
    pro_mutex_unlock(self->turn);
    return error;
}

static int serve_client(pro_handle *socket, void *arg) {
    int error = 0;
    for (record asked; !error;) {
        error = pro_await(pro_read_exactly(socket, &asked, sizeof asked)).error;
        error = error ? error : commit(arg, &asked);
        error = error ? error : await_peer(pro_write(socket, &asked, sizeof asked));
    }
    return 0;
}

/* The backup */

/* A connection that the primary has given up may still deliver what a newer one has brought. */
static int store(server *self, const record *sent, uint32_t index) {
    int error = is_valid(decode(sent)) ? pro_await(pro_mutex_lock(self->turn)).error : PRO_EINVAL;
    if (error)
        return error;
    if (index == self->ledger->count)
        error = append(self, sent);
    pro_mutex_unlock(self->turn);
    return error;
}

static int serve_primary(pro_handle *socket, void *arg) {
    server *self = arg;
    int error = 0;
    for (record sent; !error;) {
        uint32_t count = htonl(self->ledger->count);
        error = await_peer(pro_write(socket, &count, sizeof count));
        error = error ? error : pro_await(pro_read_exactly(socket, &sent, sizeof sent)).error;
        error = error ? error : store(self, &sent, ntohl(count));
    }
    return 0;
}

/* Both */

static pro_result serve_until_failure(server *self) {
    pro_result listening = pro_await(pro_listen("0.0.0.0:7000", NULL));
    if (listening.error)
        return listening;
    pro_future *failed = pro_promise_create(pro_fiber_loop(), &self->failure);
    pro_request endings[] = {pro_future_consume(failed),
                             pro_serve(listening.handle, self->serve, self, NULL)};
    pro_result result = pro_await(pro_race(endings, NULL, 2));
    pro_promise_release(self->failure);
    pro_handle_release(listening.handle);
    return result;
}

static pro_result run_server(void *arg) {
    server *self = arg;
    int error = pro_mutex_create(pro_fiber_loop(), &self->turn);
    if (error)
        return pro_result_of_error(error);
    error = ledger_open(self->ledger);
    pro_result result = error ? pro_result_of_error(error) : serve_until_failure(self);
    pro_handle_release(self->ledger->log);
    pro_handle_release(self->backup);
    pro_mutex_destroy(self->turn);
    return result;
}

int run_primary(void *arg) {
    return run_in_fiber(run_server, &(server){.ledger = arg, .serve = serve_client});
}

int run_backup(void *arg) {
    return run_in_fiber(run_server, &(server){.ledger = arg, .serve = serve_primary});
}
