/* The client and server on a simulated network. Every call ends by its deadline, with its own reply
 * or an error that tells the truth, and calls work again once the faults have stopped. */
#include "rpc/client.h"
#include "rpc/server.h"
#include "support/simulation.h"

#include <inttypes.h>

#define FAULTS_END (4 * PRO_SECOND)
#define TIMEOUT_MAX (400 * MS)

enum {
    CLIENTS = 2,
    CALLERS = 4, /* on each client's connection */
    CALLS_MAX = 16384,
    BODY_MAX = 150000
};

static struct {
    rpc_server server;
    uint64_t calls;
    uint8_t runs[CALLS_MAX]; /* by trace id */
    bool must_not_run[CALLS_MAX];
} model;

/* Over all runs, to show that a test met what it is about. */
static struct {
    int replies;
    int timeouts;
    int losses;
    int refusals;
} seen;

static char noise[BODY_MAX + CALLS_MAX]; /* a call's body begins at its trace id */

static uint64_t draw(uint64_t bound) {
    return pro_sim_random(pro_sim_current(), bound);
}

static pro_result echo(const rpc_invocation *call) {
    if (call->trace >= model.calls || model.runs[call->trace]++ || model.must_not_run[call->trace])
        pro_sim_fail(pro_sim_current(), "call %" PRIu64 " must not run", call->trace);
    CHECK_MEMORY(call->body, noise + call->trace, call->body_size);
    pro_request pause = pro_sleep((pro_time)draw(60 * MS));
    pro_loop *own = NULL;
    if (call->job)
        CHECK_OK(pro_loop_create(&own, NULL, NULL));
    pro_result slept = own ? pro_block_on(own, pause) : pro_await(pause);
    pro_loop_destroy(own);
    return slept.error ? slept : rpc_body(call->body, call->body_size);
}

HOST(server) {
    static rpc_method methods[] = {{"fiber", echo, NULL}, {"pool", echo, NULL}, {0}};
    pro_pool_options limits = {.threads = 1, .queue_limit = 1, .when_full = PRO_POOL_REFUSE};
    CHECK_OK(pro_pool_create(&methods[1].pool, &limits, NULL));
    model.server = (rpc_server){.methods = methods};
    pro_handle *listener = await_handle(pro_listen("0.0.0.0:7000", NULL));
    CHECK_OK(pro_await(rpc_serve(&model.server, listener)));
}

static int call_once(rpc_client *connection, pro_time timeout) {
    CHECK(model.calls < CALLS_MAX);
    uint64_t trace = model.calls++;
    rpc_request request = {.method = draw(4) ? "fiber" : "pool",
                           .body = noise + trace,
                           .body_size = (size_t)draw(draw(40) ? 200 : BODY_MAX),
                           .timeout = timeout,
                           .trace = trace};
    pro_time deadline = pro_now() + timeout;
    pro_result reply = pro_await(pro_future_consume(rpc_call(connection, &request)));
    CHECK_LE(pro_now(), deadline + 5 * MS);
    if (!reply.error) {
        CHECK(reply.bytes == request.body_size && model.runs[trace] == 1);
        CHECK_MEMORY(reply.pointer, request.body, request.body_size);
        seen.replies++;
    } else if (reply.error == RPC_EOVERLOAD) {
        CHECK_EQ(model.runs[trace], 0);
        model.must_not_run[trace] = true;
        seen.refusals++;
    } else if (reply.error == PRO_ETIMEDOUT) {
        CHECK_GE(pro_now(), deadline);
        seen.timeouts++;
    } else if (reply.error == RPC_ELOST) {
        seen.losses++;
    } else {
        pro_sim_fail(pro_sim_current(), "call %" PRIu64 ": %s", trace, rpc_strerror(reply.error));
    }
    pro_result_release(&reply);
    return reply.error;
}

/* It succeeds with a reply to a call that began after the faults. */
static pro_result keep_calling(void *connection) {
    for (;;) {
        bool is_calm = world_time() > FAULTS_END;
        int error =
            call_once(connection, is_calm ? 10 * PRO_SECOND : 1 + (pro_time)draw(TIMEOUT_MAX));
        if (error == RPC_ELOST || (is_calm && !error))
            return pro_result_of_error(error);
        pro_await(pro_sleep((pro_time)draw(200 * MS)));
    }
}

HOST(client) {
    for (int error = RPC_ELOST; error; pro_await(pro_sleep(20 * MS))) {
        pro_result socket =
            pro_await(pro_timeout(pro_connect_host("server:7000", NULL), TIMEOUT_MAX));
        if (socket.error)
            continue;
        rpc_client *connection;
        CHECK_OK(rpc_client_open(socket.handle, &connection));
        pro_handle_release(socket.handle);
        pro_request callers[CALLERS];
        pro_result results[CALLERS];
        for (size_t i = 0; i < CALLERS; i++)
            callers[i] = pro_fiber_run(keep_calling, connection, NULL);
        CHECK_OK(pro_await(pro_all_settled(callers, results, CALLERS)));
        error = results[0].error;
        rpc_client_close(connection);
    }
}

static void call_through_faults(pro_sim *sim, void *faults) {
    memset(&model, 0, sizeof model);
    ADD_HOST(sim, server, .daemon = true);
    static const char *const names[CLIENTS] = {"one", "two"};
    for (size_t i = 0; i < CLIENTS; i++)
        pro_sim_add_host(sim, &(pro_sim_host_options){.name = names[i], .main = client});
    for (const pro_sim_fault *each = faults; each->kind; each++) {
        pro_sim_fault fault = *each;
        fault.until = FAULTS_END - PRO_SECOND;
        CHECK_OK(pro_sim_inject(sim, &fault));
    }
    /* Even the calls of clients that vanished have given their share of the limits back. */
    if (!pro_sim_run(sim) && !pro_sim_run_for(sim, 20 * PRO_SECOND) &&
        (model.server.calls || model.server.bytes))
        pro_sim_fail(sim, "the server still counts %zu calls", model.server.calls);
}

static void explore(pro_sim_fault *faults) {
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (char)(i * i >> 5);
    pro_sim_plan plan = {
        .world.time_limit = 60 * PRO_SECOND, .seeds = 6, .twice = true, .folder = ""};
    CHECK_OK(pro_sim_explore(call_through_faults, faults, &plan, NULL));
    CHECK(seen.replies && seen.timeouts && seen.refusals);
}

BARE_TEST(simulated, short_transfers_and_delays_break_no_connection) {
    explore((pro_sim_fault[]){{PRO_SIM_SHORT_TRANSFER, .rate = 0.5},
                              {PRO_SIM_DELAY, .rate = 0.05, .duration = 200 * MS},
                              {0}});
    CHECK_EQ(seen.losses, 0);
}

BARE_TEST(simulated, partitions_and_resets) {
    explore((pro_sim_fault[]){{PRO_SIM_PARTITION, .rate = 1},
                              {PRO_SIM_ONE_WAY, .rate = 1},
                              {PRO_SIM_RESET, .rate = 2},
                              {PRO_SIM_SHORT_TRANSFER, .rate = 0.2},
                              {PRO_SIM_LOOKUP_ERROR, .rate = 0.2},
                              {0}});
    CHECK(seen.losses);
}

BARE_TEST(simulated, either_end_restarts) {
    explore((pro_sim_fault[]){{PRO_SIM_KILL, .rate = 1.5, .duration = 300 * MS},
                              {PRO_SIM_POWER_CUT, .rate = 1.5, .duration = 300 * MS},
                              {PRO_SIM_PARTITION, .rate = 0.5},
                              {0}});
    CHECK(seen.losses);
}
