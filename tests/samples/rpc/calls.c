/* The client against the server, and each against a peer that the test plays. */
#include "support/test.h"

#include "rpc/client.h"
#include "rpc/server.h"

#include <stdatomic.h>

#define LONG_ENOUGH (RPC_TIMEOUT_MAX_MS * PRO_MILLISECOND)

static PER_TEST struct {
    pro_event *go;       /* lets "wait" return */
    atomic_bool release; /* lets "block" return */
    atomic_uint entered;
    atomic_uint stopped;
    rpc_invocation last;
    int dropped_for;
    rpc_server server;
    pro_handle *listener;
} rig;

static pro_result echo(const rpc_invocation *call) {
    rig.last = *call;
    return rpc_body(call->body, call->body_size);
}

static pro_result wait_for_go(const rpc_invocation *call) {
    rig.entered++;
    pro_result result = pro_await(pro_event_wait(rig.go));
    rig.stopped += result.error != 0;
    return result.error ? result : echo(call);
}

static pro_result block(const rpc_invocation *call) {
    rig.entered++;
    while (!rig.release && !pro_job_stopping(call->job))
        continue;
    rig.stopped += !rig.release;
    return rig.release ? echo(call) : pro_result_of_error(PRO_ECANCELED);
}

static pro_result say_too_much(const rpc_invocation *call) {
    (void)call;
    return rpc_body(test_pattern(RPC_BODY_MAX + 1), RPC_BODY_MAX + 1);
}

static void note_drop(const char *name, int error, void *server) {
    (void)name, (void)server;
    rig.dropped_for = error;
}

static void dismantle(void *pool) {
    pro_pool_release(pool);
    pro_event_destroy(rig.go);
    CHECK(!rig.server.calls && !rig.server.bytes);
}

static void close_client(void *client) {
    rpc_client_close(client);
}

static rpc_client *client_on(pro_handle *socket) {
    rpc_client *client;
    CHECK_OK(rpc_client_open(socket, &client));
    test_cleanup(close_client, client);
    return client;
}

static pro_handle *dial(pro_loop *loop) {
    static rpc_method methods[] = {{"block", block, NULL},
                                   {"echo", echo, NULL},
                                   {"wait", wait_for_go, NULL},
                                   {"long", say_too_much, NULL},
                                   {0}};
    if (!rig.listener) {
        pro_pool_options limits = {.threads = 1, .queue_limit = 1, .when_full = PRO_POOL_REFUSE};
        CHECK_OK(pro_pool_create(&methods[0].pool, &limits, NULL));
        CHECK_OK(pro_event_create(loop, &rig.go));
        test_cleanup(dismantle, methods[0].pool);
        rig.server = (rpc_server){.methods = methods, .options.on_error = note_drop};
        rig.listener = tcp_listener(loop);
        start(loop, rpc_serve(&rig.server, rig.listener));
    }
    return connect_to(loop, rig.listener);
}

static pro_future *ask(rpc_client *client, const char *method, const char *text) {
    return rpc_call(client, &(rpc_request){method, text, strlen(text), LONG_ENOUGH, 0});
}

static pro_result outcome(pro_loop *loop, pro_future *call) {
    return pro_block_on(loop, pro_future_consume(call));
}

static void expect_reply(pro_loop *loop, pro_future *call, const char *text) {
    pro_result result = outcome(loop, call);
    CHECK_BYTES(result, strlen(text));
    CHECK_TEXT(result.pointer, text);
    pro_result_release(&result);
}

#define POLL_UNTIL(loop, condition)                                                                \
    while (!(condition))                                                                           \
    CHECK_OK(pro_loop_run_once((loop), PRO_MILLISECOND))

TEST(rpc, replies_overtake_each_other_and_find_their_calls) {
    rpc_client *client = client_on(dial(loop));
    pro_future *slow = ask(client, "wait", "first");
    for (int i = 0; i < RPC_CALLS_MAX + 2; i++) /* so ids come round to its place in the table */
        expect_reply(loop, ask(client, "echo", i % 2 ? "odd" : ""), i % 2 ? "odd" : "");
    CHECK_ERROR(outcome(loop, ask(client, "ech", "")), RPC_EMETHOD);
    CHECK(!pro_future_is_settled(slow));
    pro_event_set(rig.go);
    expect_reply(loop, slow, "first");
}

TEST(rpc, the_deadline_and_trace_reach_a_fiber_and_a_pool) {
    rpc_client *client = client_on(dial(loop));
    rig.release = true;
    for (unsigned i = 0; i < 2; i++) {
        rpc_request request = {i ? "block" : "echo", NULL, 0, LONG_ENOUGH / 2, UINT64_MAX - i};
        pro_time before = pro_now();
        expect_reply(loop, rpc_call(client, &request), "");
        CHECK(rig.last.trace == request.trace && !rig.last.job == !i);
        CHECK_GE(rig.last.deadline, before + request.timeout);
        CHECK_LE(rig.last.deadline, pro_now() + request.timeout);
    }
}

TEST(rpc, a_deadline_ends_the_call_at_both_ends_and_spares_the_connection) {
    rpc_client *client = client_on(dial(loop));
    for (int i = 0; i < 2; i++) {
        rig.entered = rig.stopped = 0;
        /* On a slow machine, a short deadline passes before the method starts. */
        for (pro_time timeout = PRO_MILLISECOND; !rig.entered; timeout *= 2) {
            rpc_request request = {.method = i ? "block" : "wait", .timeout = timeout};
            CHECK_ERROR(outcome(loop, rpc_call(client, &request)), PRO_ETIMEDOUT);
            expect_reply(loop, ask(client, "echo", "alive"), "alive");
            RUN_UNTIL(loop, !rig.server.calls);
        }
        CHECK_EQ(rig.stopped, rig.entered);
    }
}

TEST(rpc, the_reply_to_a_cancelled_call_settles_no_other) {
    rpc_client *client = client_on(dial(loop));
    pro_future *cancelled = ask(client, "wait", "stale");
    RUN_UNTIL(loop, rig.entered);
    pro_future_cancel(cancelled);
    CHECK_ERROR(outcome(loop, cancelled), PRO_ECANCELED);
    for (int i = 1; i < RPC_CALLS_MAX; i++)
        expect_reply(loop, ask(client, "echo", ""), "");
    pro_future *in_its_place = ask(client, "wait", "fresh");
    RUN_UNTIL(loop, rig.entered == 2);
    pro_event_set(rig.go);
    expect_reply(loop, in_its_place, "fresh");
}

TEST(rpc, a_full_pool_refuses_at_once_and_holds_up_no_other_method) {
    rpc_client *client = client_on(dial(loop));
    pro_future *running = ask(client, "block", "a");
    pro_future *queued = ask(client, "block", "b");
    CHECK_ERROR(outcome(loop, ask(client, "block", "c")), RPC_EOVERLOAD);
    expect_reply(loop, ask(client, "echo", "quick"), "quick");
    rig.release = true;
    expect_reply(loop, running, "a");
    expect_reply(loop, queued, "b");
    CHECK_EQ(rig.entered, 2);
}

TEST(rpc, too_many_calls_are_refused_by_the_client_the_connection_and_the_server) {
    for (unsigned total = RPC_CALLS_MAX; total <= RPC_SERVER_CALLS_MAX; total += RPC_CALLS_MAX) {
        rpc_client *client = client_on(dial(loop));
        for (int i = 1; i < RPC_CALLS_MAX; i++)
            pro_future_release(ask(client, "wait", ""));
        pro_future *last = ask(client, "wait", "");
        pro_future *excess = ask(client, "echo", "");
        CHECK(pro_future_is_settled(excess));
        CHECK_ERROR(outcome(loop, excess), RPC_EOVERLOAD);
        RUN_UNTIL(loop, rig.entered == total);
        pro_future_cancel(last); /* which makes room at this end only */
        CHECK_ERROR(outcome(loop, last), PRO_ECANCELED);
        CHECK_ERROR(outcome(loop, ask(client, "echo", "")), RPC_EOVERLOAD);
    }
    rpc_client *newcomer = client_on(dial(loop));
    CHECK_ERROR(outcome(loop, ask(newcomer, "echo", "")), RPC_EOVERLOAD);
    pro_event_set(rig.go);
    RUN_UNTIL(loop, !rig.server.calls);
    expect_reply(loop, ask(newcomer, "echo", "again"), "again");
}

TEST(rpc, the_largest_bodies_pass_and_larger_ones_fail_alone) {
    rpc_client *client = client_on(dial(loop));
    rpc_request request = {"echo", test_pattern(RPC_BODY_MAX + 1), RPC_BODY_MAX, LONG_ENOUGH, 0};
    pro_future *calls[] = {rpc_call(client, &request), rpc_call(client, &request)};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        pro_result result = outcome(loop, calls[i]);
        CHECK_BYTES(result, RPC_BODY_MAX);
        CHECK_MEMORY(result.pointer, request.body, RPC_BODY_MAX);
        pro_result_release(&result);
    }
    request.body_size++;
    CHECK_ERROR(outcome(loop, rpc_call(client, &request)), PRO_ETOOLONG);
    CHECK_ERROR(outcome(loop, ask(client, "long", "")), PRO_ETOOLONG);
    CHECK_ERROR(outcome(loop, ask(client, "", "")), PRO_EINVAL);

    rig.server.bytes += RPC_SERVER_BYTES_MAX - 2; /* as if other calls held that much */
    CHECK_ERROR(outcome(loop, ask(client, "echo", "abc")), RPC_EOVERLOAD);
    expect_reply(loop, ask(client, "echo", "ab"), "ab");
    rig.server.bytes -= RPC_SERVER_BYTES_MAX - 2;
}

TEST(rpc, a_client_that_leaves_stops_its_calls) {
    rpc_client *client;
    CHECK_OK(rpc_client_open(dial(loop), &client));
    pro_future *calls[] = {ask(client, "wait", ""), ask(client, "block", "")};
    POLL_UNTIL(loop, rig.entered == 2);
    rpc_client_close(client);
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        CHECK_ERROR(outcome(loop, calls[i]), PRO_ECLOSED);
    RUN_UNTIL(loop, !rig.server.calls);
    CHECK_EQ(rig.stopped, 2);
}

TEST(rpc, a_lost_connection_fails_sent_unsent_and_later_calls) {
    static const char nonsense[] = "HTTP/1.1 400 Bad Request\r\nServer: x\r\n\r\n";
    rpc_request large = {"echo", test_pattern(RPC_BODY_MAX), RPC_BODY_MAX, LONG_ENOUGH, 0};
    for (int way = 0; way < 3; way++) {
        test_pair pair = tcp_pair_with(loop, &(pro_socket_options){.send_buffer_size = 4096});
        rpc_client *client = client_on(pair.far);
        pro_future *calls[] = {ask(client, "echo", ""), rpc_call(client, &large),
                               rpc_call(client, &large), rpc_call(client, &large)};
        expect_text(pair.near, "RPC1");
        rpc_request hasty = {.method = "echo", .timeout = PRO_MILLISECOND};
        CHECK_ERROR(outcome(loop, rpc_call(client, &hasty)), PRO_ETIMEDOUT);
        if (way == 0)
            CHECK_OK(pro_socket_reset(pair.near));
        else if (way == 1)
            CHECK_OK(pro_block_on(loop, pro_shutdown(pair.near)));
        else
            send_text(pair.near, nonsense);
        int expected = way == 2 ? RPC_EPROTOCOL : RPC_ELOST;
        for (size_t i = 0; i < COUNT_OF(calls); i++)
            CHECK_ERROR(outcome(loop, calls[i]), expected);
        CHECK_ERROR(outcome(loop, ask(client, "echo", "")), expected);
    }
}

TEST(rpc, the_server_drops_a_bad_frame_at_its_header_and_serves_on) {
    static const struct {
        uint8_t header[RPC_HEADER_SIZE];
        int error;
    } cases[] = {{"GET / HTTP/1.1\r\n", RPC_EPROTOCOL},
                 {"RPC1\0\2", RPC_EPROTOCOL},
                 {"RPC1\0\1\0\4\0\x10\0\1\0\0\0\1", PRO_ETOOLONG}};
    rpc_client *bystander = client_on(dial(loop));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        pro_handle *socket = dial(loop);
        rig.dropped_for = 0;
        CHECK_OK(pro_block_on(loop, pro_write(socket, cases[i].header, RPC_HEADER_SIZE)));
        CHECK_ERROR(pro_block_on(loop, pro_recv(socket)), PRO_EOF);
        RUN_UNTIL(loop, rig.dropped_for);
        CHECK_ERROR(rig.dropped_for, cases[i].error);
    }
    expect_reply(loop, ask(bystander, "echo", "still here"), "still here");
}

TEST(rpc, a_lack_of_memory_ends_a_call_and_leaks_nothing) {
    for (uint64_t allowed = 0;; allowed++) {
        loop = test_loop(NULL);
        rpc_client *client = client_on(tcp_pair(loop).far);
        memory_fail_after(allowed);
        rpc_request request = {.method = "echo", .timeout = PRO_MILLISECOND};
        int error = outcome(loop, rpc_call(client, &request)).error;
        bool refused = memory_restore();
        CHECK(error == PRO_ETIMEDOUT || (refused && (error == PRO_ENOMEM || error == RPC_ELOST)));
        CHECK_OK(pro_loop_destroy(loop));
        if (!refused)
            return;
    }
}
