/* How fast the simulator runs: ops between two hosts, a day of timers, and seeds of sim-ledger. */
#include "workloads/workloads.h"

enum {
    OPS,
    DAY,
    SEEDS
};

#ifdef HAVE_SIM
#include "sim_ledger/scenario.h"

enum {
    CONNECTIONS = 16,
    MESSAGE_SIZE = 64,
    SECONDS_IN_A_DAY = 86400
};

typedef struct bouncer {
    pro_op op;
    pro_handle *socket;
    bool writes;
    uint64_t *ops;
    char message[MESSAGE_SIZE];
} bouncer;

/* Reads a message and writes it back, for ever. */
static void bounce(pro_op *op, pro_result result, void *arg) {
    bouncer *self = arg;
    if (result.error)
        pro_sim_fail(pro_sim_current(), "%s", pro_strerror(result.error));
    ++*self->ops;
    pro_request next = self->writes ? pro_write(self->socket, self->message, MESSAGE_SIZE)
                                    : pro_read_exactly(self->socket, self->message, MESSAGE_SIZE);
    self->writes = !self->writes;
    pro_submit(pro_handle_loop(self->socket), op, next, bounce, self);
}

static int run_bouncers(uint64_t *ops, bool listens) {
    pro_loop *loop;
    bouncer ends[CONNECTIONS];
    if (pro_loop_create(&loop, NULL, NULL))
        return 1;
    pro_result first =
        pro_block_on(loop, listens ? pro_listen("0.0.0.0:7", NULL) : pro_sleep(PRO_MILLISECOND));
    for (size_t i = 0; i < CONNECTIONS && !first.error; i++) {
        pro_result made = pro_block_on(loop, listens ? pro_accept(first.handle)
                                                     : pro_connect("10.0.0.1:7", NULL));
        ends[i] = (bouncer){.socket = made.handle, .writes = !listens};
        ends[i].ops = ops;
        bounce(&ends[i].op, made, &ends[i]);
    }
    pro_loop_run(loop);
    return 1;
}

static int run_server(void *ops) {
    return run_bouncers(ops, true);
}

static int run_caller(void *ops) {
    return run_bouncers(ops, false);
}

static bool measure_ops(int64_t duration, double *rate) {
    uint64_t ops = 0;
    pro_sim *sim;
    int64_t began = now_ns();
    int error = pro_sim_create(&sim, NULL);
    pro_sim_add_host(sim, &(pro_sim_host_options){.name = "server", run_server, &ops});
    pro_sim_add_host(sim, &(pro_sim_host_options){.name = "caller", run_caller, &ops});
    do
        error = error ? error : pro_sim_run_for(sim, 100 * PRO_MILLISECOND);
    while (!error && now_ns() - began < duration);
    pro_sim_destroy(sim);
    *rate = (double)ops * 1e9 / (double)(now_ns() - began);
    return !error && ops > CONNECTIONS;
}

static int tick_for_a_day(void *arg) {
    (void)arg;
    pro_loop *loop;
    int error = pro_loop_create(&loop, NULL, NULL);
    for (int i = 0; i < SECONDS_IN_A_DAY && !error; i++)
        error = pro_block_on(loop, pro_sleep(PRO_SECOND)).error;
    return error;
}

static bool measure_day(double *milliseconds) {
    const pro_time day = SECONDS_IN_A_DAY * PRO_SECOND;
    pro_sim *sim;
    int64_t began = now_ns();
    pro_sim_create(&sim, &(pro_sim_options){.time_limit = 2 * day});
    pro_sim_add_host(sim, &(pro_sim_host_options){.name = "clock", .main = tick_for_a_day});
    bool passed = !pro_sim_run(sim) && pro_sim_now(sim) >= day;
    pro_sim_destroy(sim);
    *milliseconds = (double)(now_ns() - began) / 1e6;
    return passed;
}

static bool measure_seeds(int64_t duration, double *rate) {
    pro_sim_plan plan = {.folder = "", .replay = ""};
    int64_t began = now_ns();
    int error;
    do {
        plan.world.seed++;
        error = pro_sim_explore(run_bank, &(bank){0}, &plan, NULL);
    } while (!error && now_ns() - began < duration);
    *rate = (double)plan.world.seed * 1e9 / (double)(now_ns() - began);
    return !error;
}

static outcome run_round(entrant *self, double *figures) {
    int64_t half = self->settings->round_ns / 2;
    bool passed = measure_ops(half, &figures[OPS]) && measure_day(&figures[DAY]) &&
                  measure_seeds(half, &figures[SEEDS]);
    return passed ? OUTCOME_OK : explain(self, OUTCOME_FAILED, "a simulation failed");
}
#else
static outcome start(entrant *self) {
    return explain(self, OUTCOME_SKIPPED, "built without the simulator or the samples");
}
#endif

const workload sim_workload = {
    .name = "sim",
    .summary = "the simulator, on one core",
    .contestants = (const contestant[]){{"sim", NULL}, {0}},
    .metrics = (const metric[]){[OPS] = {.heading = "ops/s"},
                                [DAY] = {.heading = "ms for a day of timers"},
                                [SEEDS] = {.heading = "sim-ledger seeds/s"},
                                {0}},
    .targets = (const target[]){{"sim", OPS, AT_LEAST, 1e6, {0}},
                                {"sim", DAY, AT_MOST, 1000, {0}},
                                {"sim", SEEDS, AT_LEAST, 100, {0}},
                                {0}},
    .baseline = "sim",
    .ours = "sim",
    .seconds = 4,
    .usual_rounds = 11,
#ifdef HAVE_SIM
    .round = run_round,
#else
    .start = start,
#endif
};
