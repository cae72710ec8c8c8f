/* A TCP proxy that copies through the loop's buffers, with pro_recv and pro_send in turn. It is
 * what pro_relay must beat on bulk data. usage: relay_copying 0 ADDRESS:PORT */
#include "ours.h"
#include "peers/peer.h"

/* Fixed, so that a change of the default does not move the target. */
enum {
    BUFFER_SIZE = 128 * 1024
};

typedef struct direction {
    pro_op op;
    struct connection *owner;
    pro_handle *from, *to;
} direction;

typedef struct connection {
    direction directions[2];
    int running;
} connection;

static pro_loop *loop;
static const char *target;

static pro_handler on_received;

static void on_ended(pro_op *op, pro_result result, void *arg) {
    (void)op;
    direction *self = arg;
    connection *both = self->owner;
    if (--both->running) {
        if (result.error)
            pro_cancel(&both->directions[self == both->directions].op);
        return;
    }
    pro_handle_release(self->from);
    pro_handle_release(self->to);
    free(both);
}

static void on_sent(pro_op *op, pro_result result, void *arg) {
    direction *self = arg;
    if (result.error)
        on_ended(op, result, self);
    else
        pro_submit(loop, op, pro_recv(self->from), on_received, self);
}

static void on_received(pro_op *op, pro_result result, void *arg) {
    direction *self = arg;
    if (!result.error)
        pro_submit(loop, op, pro_send(self->to, result.buffer), on_sent, self);
    else if (result.error == PRO_EOF)
        pro_submit(loop, op, pro_shutdown(self->to), on_ended, self);
    else
        on_ended(op, result, self);
}

static void on_connected(pro_op *op, pro_result result, void *arg) {
    (void)op;
    ours_check(result.error, "cannot connect");
    connection *both = arg;
    both->directions[0].to = both->directions[1].from = result.handle;
    for (direction *each = both->directions; each < both->directions + 2; each++)
        pro_submit(loop, &each->op, pro_recv(each->from), on_received, each);
}

static void on_accepted(pro_op *op, pro_result result, void *arg) {
    (void)op;
    (void)arg;
    static const pro_connect_options options = {.socket.no_delay = true};
    ours_check(result.error, "cannot accept");
    connection *both = peer_allocate(sizeof *both);
    *both = (connection){
        {{.owner = both, .from = result.handle}, {.owner = both, .to = result.handle}}, 2};
    pro_submit(loop, &both->directions[0].op, pro_connect_host(target, &options), on_connected,
               both);
}

int main(int argc, char **argv) {
    static pro_op accepting;
    if (argc != 3)
        errx(EXIT_FAILURE, "usage: relay_copying 0 ADDRESS:PORT");
    target = argv[2];
    loop = ours_create_loop(&(pro_loop_options){.buffer_size = BUFFER_SIZE});
    pro_submit(loop, &accepting, pro_accept_each(ours_listen(loop, false)), on_accepted, NULL);
    ours_check(pro_loop_run(loop), "cannot serve");
}
