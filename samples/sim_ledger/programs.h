/* The three programs. Each returns 0 or an error.
 *
 * A client sends a record to the primary, which sends it back once both servers have it on disk.
 * The backup sends the primary how many records it has, at first and after each that it gets. */
#ifndef SIM_LEDGER_PROGRAMS_H
#define SIM_LEDGER_PROGRAMS_H

#include "ledger.h"

#define PRIMARY "primary:7000"
#define BACKUP "backup:7000"

/* How long anybody waits for a peer. */
#define PATIENCE (200 * PRO_MILLISECOND)

/* `arg` is the server's ledger. */
int run_primary(void *arg);
int run_backup(void *arg);

typedef struct client {
    uint32_t id;
    uint32_t wanted;
    uint32_t acknowledged;
    int64_t balances[ACCOUNTS]; /* the effect of those */
} client;

/* `arg` is a client. */
int run_client(void *arg);

static inline int run_in_fiber(pro_fiber_fn *function, void *arg) {
    pro_loop *loop;
    int error = pro_loop_create(&loop, NULL, NULL);
    if (error)
        return error;
    error = pro_block_on(loop, pro_fiber_run(function, arg, NULL)).error;
    pro_loop_destroy(loop);
    return error;
}

static inline int await_peer(pro_request request) {
    return pro_await(pro_timeout(request, PATIENCE)).error;
}

/* Connects if `*socket` is NULL. */
static inline int reconnect(pro_handle **socket, const char *name) {
    pro_result made = *socket ? (pro_result){.handle = *socket}
                              : pro_await(pro_timeout(pro_connect_host(name, NULL), PATIENCE));
    *socket = made.error ? NULL : made.handle;
    return made.error;
}

static inline void disconnect(pro_handle **socket) {
    pro_handle_release(*socket);
    *socket = NULL;
}

#endif
