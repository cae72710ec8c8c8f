/* UDP echo with several receives in flight, each of which replies and starts again. */
#include "ours.h"

enum {
    DATAGRAMS_AT_ONCE = 32
};

typedef struct datagram {
    pro_op op;
    pro_address sender;
    char data[2048];
} datagram;

static pro_loop *loop;
static pro_handle *server;

static pro_handler receive;

static void reply(pro_op *op, pro_result received, void *arg) {
    datagram *self = arg;
    ours_check(received.error, "cannot receive");
    pro_submit(loop, op, pro_send_to(server, self->data, received.bytes, &self->sender), receive,
               self);
}

static void receive(pro_op *op, pro_result sent, void *arg) {
    datagram *self = arg;
    ours_check(sent.error, "cannot send");
    pro_submit(loop, op, pro_recv_from(server, self->data, sizeof self->data, &self->sender), reply,
               self);
}

int main(void) {
    static datagram datagrams[DATAGRAMS_AT_ONCE];
    loop = ours_create_loop(NULL);
    server = ours_listen(loop, true);
    for (int i = 0; i < DATAGRAMS_AT_ONCE; i++)
        receive(&datagrams[i].op, (pro_result){0}, &datagrams[i]);
    ours_check(pro_loop_run(loop), "cannot serve");
}
