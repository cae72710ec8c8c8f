/* A client repeats each transfer until it is acknowledged. */
#include "programs.h"

static uint32_t random_below(uint32_t bound) {
    unsigned char byte = 0;
    pro_random(&byte, 1);
    return byte % bound;
}

static int try_once(pro_handle **primary, transfer wanted) {
    record asked = encode(wanted);
    int error = reconnect(primary, PRIMARY);
    error = error ? error : await_peer(pro_write(*primary, &asked, sizeof asked));
    error = error ? error : await_peer(pro_read_exactly(*primary, &asked, sizeof asked));
    if (error)
        disconnect(primary);
    return error;
}

static pro_result make_transfers(void *arg) {
    client *self = arg;
    pro_handle *primary = NULL;
    while (self->acknowledged < self->wanted) {
        transfer next = {.client = self->id, .number = self->acknowledged + 1};
        next.from = random_below(ACCOUNTS);
        next.to = (next.from + 1 + random_below(ACCOUNTS - 1)) % ACCOUNTS;
        next.amount = 1 + random_below(100);
        do
            pro_await(pro_sleep(random_below(100) * PRO_MILLISECOND));
        while (try_once(&primary, next));
        apply(self->balances, next);
        self->acknowledged++;
    }
    disconnect(&primary);
    return pro_result_of_error(0);
}

int run_client(void *arg) {
    return run_in_fiber(make_transfers, arg);
}
