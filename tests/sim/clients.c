/* Connection pools and retry, against a service that fails in every way. */
#include "support/simulation.h"

#define SECOND PRO_SECOND
#define CALL_TIMEOUT (2 * SECOND)
#define SLACK (2 * MS) /* for timers to round, and steps to take time */

static int echo(pro_handle *socket, void *arg) {
    (void)arg;
    uint64_t number;
    while (!pro_await(pro_read_exactly(socket, &number, sizeof number)).error)
        pro_await(pro_write(socket, &number, sizeof number));
    return 0;
}

HOST(service) {
    CHECK_OK(pro_await(pro_serve(await_handle(pro_listen("0.0.0.0:80", NULL)), echo, NULL, NULL)));
}

typedef struct client {
    pro_connection_pool *pool;
    uint32_t limit;
    pro_retry_options retry;
    uint64_t calls;
    uint64_t attempts;
    uint64_t connects; /* begun */
} client;

static pro_request connect_to_service(void *arg) {
    ((client *)arg)->connects++;
    return pro_connect_host("service:80", NULL);
}

static void open_pool(client *self, pro_connection_pool_options options) {
    CHECK_OK(pro_await(pro_sleep(10 * MS))); /* the service starts meanwhile */
    self->limit = options.limit;
    CHECK_OK(pro_connection_pool_create(pro_fiber_loop(), connect_to_service, self, &options,
                                        &self->pool));
}

static pro_connection_pool_stats stats_of(const client *self) {
    pro_connection_pool_stats stats = pro_connection_pool_get_stats(self->pool);
    CHECK_LE(stats.borrowed + stats.idle + stats.connecting, self->limit);
    return stats;
}

/* Each request is unique, so a late reply to an earlier one would show. */
static pro_result exchange(void *arg) {
    client *self = arg;
    uint64_t request = ++self->attempts, reply = 0;
    pro_result result = pro_await(pro_connection_acquire(self->pool));
    if (result.error)
        return result;
    stats_of(self);
    pro_connection *connection = result.pointer;
    result = pro_await(pro_write(connection->handle, &request, sizeof request));
    if (!result.error)
        result = pro_await(pro_read_exactly(connection->handle, &reply, sizeof reply));
    CHECK(result.error || reply == request);
    pro_connection_release(connection, result.error);
    return result;
}

static pro_request attempt(unsigned number, void *self) {
    (void)number;
    return pro_timeout(pro_fiber_run(exchange, self, NULL), 700 * MS);
}

static pro_result call(void *arg) {
    client *self = arg;
    self->calls++;
    pro_time deadline = pro_now() + CALL_TIMEOUT;
    pro_result result = pro_await(pro_deadline(pro_retry(attempt, self, &self->retry), deadline));
    CHECK_LE(pro_now(), deadline + SLACK);
    return result;
}

static void run_together(pro_fiber_fn *function, client *self, size_t count) {
    pro_request all[16];
    for (size_t i = 0; i < count; i++)
        all[i] = pro_fiber_run(function, self, NULL);
    CHECK_OK(pro_await(pro_all(all, NULL, count)));
}

static void sleep_until(pro_time time) {
    CHECK_OK(pro_await(pro_sleep(time - world_time())));
}

/* Faults come for 10 s. */
static pro_result call_through_the_storm(void *self) {
    while (world_time() < 17 * SECOND) {
        bool calm = world_time() > 15 * SECOND;
        int error = call(self).error;
        CHECK(!error || (!calm && (pro_error_is_transient(error) || error == PRO_EFULL)));
        pro_await(pro_sleep((pro_time)pro_sim_random(pro_sim_current(), 600 * MS)));
    }
    return (pro_result){0};
}

HOST(customers) {
    client self = {0};
    open_pool(&self, (pro_connection_pool_options){
                         .limit = 3, .queue_limit = 4, .connect_timeout = SECOND});
    run_together(call_through_the_storm, &self, 7);
    pro_connection_pool_stats stats = stats_of(&self);
    CHECK(!stats.borrowed && !stats.waiting && !stats.down);
    *(uint64_t *)arg += stats.failed_fast;
}

static void storm(pro_sim *sim, void *failed_fast) {
    pro_sim_host *server = ADD_HOST(sim, service, .daemon = true);
    pro_sim_host *caller = ADD_HOST(sim, customers, .arg = failed_fast);
    const pro_sim_fault_kind kinds[] = {PRO_SIM_KILL,      PRO_SIM_POWER_CUT, PRO_SIM_PAUSE,
                                        PRO_SIM_PARTITION, PRO_SIM_ONE_WAY,   PRO_SIM_RESET};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        INJECT(sim, kinds[i], .host = server, .rate = 0.2, .until = 10 * SECOND);
    INJECT(sim, PRO_SIM_LOOKUP_ERROR, .host = caller, .rate = 0.1, .until = 10 * SECOND);
    INJECT(sim, PRO_SIM_SHORT_TRANSFER, .rate = 0.1);
}

BARE_TEST(clients, calls_get_their_own_reply_or_an_error_in_time_and_recover) {
    uint64_t failed_fast = 0;
    check_seeds(storm, &failed_fast, 8);
    CHECK(failed_fast > 0);
    pro_sim_plan twice = {.seeds = 1, .twice = true, .folder = ""};
    CHECK_OK(pro_sim_explore(storm, &failed_fast, &twice, NULL));
}

/* Runs `main` against a service that has one fault, a second from the start. */
static void run_with_fault(pro_sim_main *main, pro_sim_fault_kind kind, pro_time duration) {
    pro_sim *sim = test_world((pro_sim_options){0});
    pro_sim_host *server = ADD_HOST(sim, service, .daemon = true);
    pro_sim_add_host(sim, &(pro_sim_host_options){.name = "client", .main = main});
    INJECT(sim, kind, .host = server, .after = SECOND, .duration = duration);
    CHECK_OK(pro_sim_run(sim));
}

HOST(with_stale_connections) {
    client self = {0};
    open_pool(&self, (pro_connection_pool_options){.limit = 8});
    run_together(call, &self, 8);
    sleep_until(5 * SECOND);
    CHECK_EQ(stats_of(&self).idle, 8);
    run_together(call, &self, 6);
    CHECK_EQ(self.attempts, 8 + 2 * 6);
    CHECK_EQ(stats_of(&self).failures, 0);
}

BARE_TEST(clients, a_silent_restart_costs_each_call_one_retry) {
    run_with_fault(with_stale_connections, PRO_SIM_POWER_CUT, SECOND);
}

HOST(with_closed_connections) {
    client self = {.retry.attempts = 1};
    open_pool(&self, (pro_connection_pool_options){.limit = 8});
    run_together(call, &self, 8);
    sleep_until(5 * SECOND);
    CHECK_EQ(stats_of(&self).lost, 8);
    run_together(call, &self, 8);
}

BARE_TEST(clients, a_restart_that_closes_the_connections_costs_nothing) {
    run_with_fault(with_closed_connections, PRO_SIM_KILL, SECOND);
}

/* The service is away from 1 s to 11 s. */
HOST(through_an_outage) {
    client self = {.retry.attempts = 1};
    open_pool(&self, (pro_connection_pool_options){.limit = 4, .connect_timeout = 100 * MS});
    sleep_until(2 * SECOND);
    for (;; sleep_until(world_time() + 20 * MS)) {
        uint64_t connects = self.connects;
        pro_time began = pro_now();
        if (!call(&self).error)
            break;
        CHECK(self.connects > connects || pro_now() <= began + SLACK);
    }
    CHECK(world_time() > 11 * SECOND && world_time() < 12200 * MS);
    CHECK_LE(self.connects, 5 + 10);
    CHECK_EQ(stats_of(&self).failed_fast, self.calls - self.connects);
}

BARE_TEST(clients, a_service_that_is_down_is_tried_once_a_second) {
    run_with_fault(through_an_outage, PRO_SIM_KILL, 10 * SECOND);
    run_with_fault(through_an_outage, PRO_SIM_PARTITION, 10 * SECOND);
}

HOST(on_a_budget) {
    client self = {.retry.first_delay = 10 * MS};
    CHECK_OK(pro_retry_budget_create(loop, 10, 5, &self.retry.budget));
    open_pool(&self, (pro_connection_pool_options){.limit = 1, .failure_limit = UINT32_MAX});
    sleep_until(2 * SECOND);
    for (int i = 0; i <= 200; i++)
        CHECK_ERROR(call(&self), PRO_ECONNREFUSED);
    CHECK_EQ(self.connects, 201 + 5 + 20);
}

BARE_TEST(clients, a_budget_bounds_the_load_that_retries_add) {
    run_with_fault(on_a_budget, PRO_SIM_KILL, PRO_FOREVER);
}

HOST(burst) {
    client self = {0};
    open_pool(&self, (pro_connection_pool_options){.limit = 8});
    run_together(call, &self, 8);
    for (pro_time second = 2; second <= 65; second += 3) {
        sleep_until(second * SECOND);
        CHECK_OK(call(&self));
        CHECK_EQ(stats_of(&self).idle, second < 60 ? 8 : 1);
    }
    sleep_until(126 * SECOND);
    CHECK(stats_of(&self).expired == 8 && self.connects == 8);
}

BARE_TEST(clients, surplus_connections_expire_while_one_stays_in_use) {
    pro_sim *sim = test_world((pro_sim_options){0});
    ADD_HOST(sim, service, .daemon = true);
    ADD_HOST(sim, burst, .arg = NULL);
    CHECK_OK(pro_sim_run(sim));
}

enum {
    ATTEMPTS = 12
};

static pro_request note_time(unsigned number, void *times) {
    ((pro_time *)times)[number] = pro_now();
    return pro_fail(PRO_ECONNREFUSED);
}

HOST(retrier) {
    pro_result last =
        pro_await(pro_retry(note_time, arg, &(pro_retry_options){.attempts = ATTEMPTS}));
    CHECK_ERROR(last, PRO_ECONNREFUSED);
}

BARE_TEST(clients, waits_double_up_to_a_limit_with_jitter_that_follows_the_seed) {
    pro_time waits[3][ATTEMPTS - 1];
    for (size_t run = 0; run < 3; run++) {
        pro_time times[ATTEMPTS], back_off = 100 * MS;
        pro_sim *sim = test_world((pro_sim_options){.seed = run / 2});
        ADD_HOST(sim, retrier, .arg = times);
        CHECK_OK(pro_sim_run(sim));
        for (size_t i = 0; i < ATTEMPTS - 1; i++) {
            waits[run][i] = (times[i + 1] - times[i]) / MS;
            CHECK_GE(waits[run][i], back_off / 2 / MS);
            CHECK_LE(waits[run][i], (back_off + SLACK) / MS);
            back_off = back_off < 5 * SECOND ? 2 * back_off : 10 * SECOND;
        }
    }
    CHECK_MEMORY(waits[0], waits[1], sizeof waits[0]);
    CHECK(memcmp(waits[0], waits[2], sizeof waits[0]) != 0);
}
