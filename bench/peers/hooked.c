/* Times a loop with one of its hooks on, or none, for the workload "hooks".
 *
 *     hooked none|measure|stall|trace NANOSECONDS
 *
 * Prints the nanoseconds for each nop, and for each op on a socket.
 */
#include <proactor/proactor.h>

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum {
    CHAINS = 32
};

/* Ops of which each starts the next. */
typedef struct chain {
    pro_op op;
    pro_handle *ends[2];
    uint64_t completed;
    char byte;
} chain;

static pro_loop *loop;
static bool stopping;

static void must(int error) {
    if (error)
        errx(1, "%s", pro_strerror(error));
}

static void next_nop(pro_op *op, pro_result result, void *arg) {
    must(result.error);
    ((chain *)arg)->completed++;
    if (!stopping)
        pro_submit(loop, op, pro_nop(), next_nop, arg);
}

static void next_transfer(pro_op *op, pro_result result, void *arg) {
    chain *self = arg;
    must(result.error);
    if (self->completed++ % 2)
        pro_submit(loop, op, pro_read(self->ends[1], &self->byte, 1), next_transfer, self);
    else if (!stopping)
        pro_submit(loop, op, pro_write(self->ends[0], "x", 1), next_transfer, self);
}

static void on_time_up(pro_op *op, pro_result result, void *arg) {
    (void)op, (void)result, (void)arg;
    stopping = true;
}

static double time_chains(chain *chains, pro_handler *next, pro_time duration) {
    pro_op timer = {0};
    pro_time began = pro_now();
    stopping = false;
    must(pro_submit(loop, &timer, pro_sleep(duration), on_time_up, NULL));
    for (int i = 0; i < CHAINS; i++) {
        chains[i].completed = 0;
        must(pro_submit(loop, &chains[i].op, pro_nop(), next, &chains[i]));
    }
    must(pro_loop_run(loop));
    uint64_t completed = 0;
    for (int i = 0; i < CHAINS; i++)
        completed += chains[i].completed;
    return (double)(pro_now() - began) / (double)completed;
}

static void ignore_stall(pro_loop *stalled, const pro_stall *stall, void *arg) {
    (void)stalled, (void)stall, (void)arg;
}

static int turn_on(const char *hook) {
    if (strcmp(hook, "measure") == 0)
        return pro_loop_measure(loop, true);
    if (strcmp(hook, "stall") == 0)
        return pro_loop_on_stall(loop, PRO_SECOND, ignore_stall, NULL);
    if (strcmp(hook, "trace") == 0)
        return pro_trace_start(loop, NULL);
    return strcmp(hook, "none") == 0 ? 0 : PRO_EINVAL;
}

int main(int argc, char **argv) {
    if (argc != 3)
        errx(2, "expected a hook and a duration");
    pro_time duration = strtoll(argv[2], NULL, 10);
    must(pro_loop_create(&loop, NULL, NULL));
    must(turn_on(argv[1]));
    static chain chains[CHAINS];
    for (int i = 0; i < CHAINS; i++) {
        int ends[2];
        if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
            err(1, "socketpair");
        for (int end = 0; end < 2; end++)
            must(pro_adopt(loop, ends[end], PRO_ADOPT_OWN | PRO_ADOPT_NONBLOCK,
                           &chains[i].ends[end]));
    }
    time_chains(chains, next_transfer, duration / 10); /* to warm up */
    double nop_ns = time_chains(chains, next_nop, duration / 2);
    printf("%f %f\n", nop_ns, time_chains(chains, next_transfer, duration / 2));
    for (int i = 0; i < 2 * CHAINS; i++)
        pro_handle_release(chains[i / 2].ends[i % 2]);
    return pro_loop_destroy(loop) != 0;
}
