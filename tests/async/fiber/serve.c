#include "fibers.h"

typedef struct service {
    error_log errors; /* first, so that a service is also log_error's `arg` */
    int begun;
    int ended;
    int last_error;
} service;

static int echo(pro_handle *socket, void *arg) {
    service *state = arg;
    state->begun++;
    pro_result result = SUCCESS;
    while (!result.error) {
        char byte;
        result = pro_await(pro_read(socket, &byte, 1));
        if (!result.error)
            result =
                byte == '!' ? pro_result_of_error(PRO_EIO) : pro_await(pro_write(socket, &byte, 1));
    }
    state->ended++;
    state->last_error = result.error;
    return result.error;
}

static pro_handle *talk(pro_handle *client) {
    send_text(client, "hi");
    expect_text(client, "hi");
    return client;
}

static void expect_end(pro_handle *client) {
    char byte;
    CHECK_ERROR(pro_block_on(pro_handle_loop(client), pro_read(client, &byte, 1)), PRO_EOF);
}

static const pro_serve_options patient = {.grace = PRO_FOREVER};

TEST(serve, runs_connections_side_by_side_and_reports_their_errors) {
    service *state = test_alloc(sizeof *state);
    pro_handle *listener = tcp_listener(loop);
    start(loop, pro_serve(listener, echo, state, &(pro_serve_options){.on_error = log_error}));
    pro_handle *clients[20];
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        clients[i] = talk(connect_to(loop, listener));
    pro_handle_close(clients[0]);
    send_text(clients[1], "!");
    expect_end(clients[1]);
    RUN_UNTIL(loop, state->ended == 2);
    talk(clients[2]);
    CHECK_EQ(state->errors.count, 1);
    CHECK_ERROR(state->errors.error, PRO_EIO);
    CHECK_TEXT(state->errors.name, "connection");
}

TEST(serve, clients_past_the_limit_wait_and_none_is_lost) {
    service *state = test_alloc(sizeof *state);
    pro_handle *listener = tcp_listener(loop);
    pro_handle *clients[8];
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        clients[i] = connect_to(loop, listener);
    start(loop, pro_serve(listener, echo, state, &(pro_serve_options){.connection_limit = 2}));
    RUN_UNTIL(loop, state->begun >= 2);
    for (size_t i = 0; i < COUNT_OF(clients); i++) {
        talk(clients[i]);
        CHECK_LE(state->begun - state->ended, 2);
        pro_handle_close(clients[i]);
    }
    CHECK_EQ(state->begun, COUNT_OF(clients));
}

TEST(serve, a_cancel_stops_accepting_and_waits_for_connections) {
    service *state = test_alloc(sizeof *state);
    pro_handle *listener = tcp_listener(loop);
    probe *serving = start(loop, pro_serve(listener, echo, state, &patient));
    pro_handle *early = talk(connect_to(loop, listener));
    pro_cancel(&serving->op);
    pro_handle *late = connect_to(loop, listener);
    talk(early);
    CHECK_EQ(serving->finals, 0);
    pro_handle_close(early);
    CHECK_ERROR(finish(serving), PRO_ECANCELED);
    CHECK_EQ(state->begun, 1);
    CHECK_ERROR(state->last_error, PRO_EOF);
    restart(serving, pro_serve(listener, echo, state, NULL));
    talk(late);
}

TEST(serve, closing_the_listener_does_not_wait_for_connections) {
    service state = {0};
    pro_handle *listener = tcp_listener(loop);
    pro_serve_options options = {.grace = PRO_FOREVER, .connection_limit = 1};
    probe *serving = start(loop, pro_serve(listener, echo, &state, &options));
    pro_handle *client = talk(connect_to(loop, listener));
    CHECK_OK(pro_block_on(loop, pro_close(listener)));
    pro_handle_close(talk(client));
    CHECK_OK(finish(serving));
    CHECK_ERROR(pro_block_on(loop, pro_serve(listener, echo, &state, NULL)), PRO_ECLOSED);
}

TEST(serve, cancels_connections_that_outstay_the_grace) {
    const pro_time graces[] = {-1, 5 * PRO_MILLISECOND};
    pro_handle *listener = tcp_listener(loop);
    for (size_t i = 0; i < COUNT_OF(graces); i++) {
        service state = {0};
        pro_serve_options options = {.grace = graces[i], .on_error = log_error};
        probe *serving = start(loop, pro_serve(listener, echo, &state, &options));
        pro_handle *client = talk(connect_to(loop, listener));
        pro_time stopped = pro_now();
        pro_set_deadline(&serving->op, stopped);
        CHECK_ERROR(finish(serving), PRO_ETIMEDOUT);
        CHECK_GE(pro_now() - stopped, graces[i]);
        CHECK_ERROR(state.last_error, PRO_ECANCELED);
        CHECK_EQ(state.errors.count, 0);
        expect_end(client);
    }
}

TEST(serve, destroying_the_loop_skips_the_grace) {
    service state = {0};
    pro_handle *listener = tcp_listener(loop);
    probe *serving = start(loop, pro_serve(listener, echo, &state, &patient));
    talk(connect_to(loop, listener));
    CHECK_OK(pro_loop_destroy(loop));
    CHECK_EQ(serving->finals, 1);
    CHECK_EQ(state.ended, 1);
}

static int send_trace(pro_handle *socket, void *key) {
    const char *trace = pro_context_get(pro_fiber_loop(), key);
    CHECK(trace);
    return pro_await(pro_write(socket, trace, strlen(trace))).error;
}

TEST(serve, connections_start_in_the_context_of_the_server) {
    static char key;
    pro_handle *listener = tcp_listener(loop);
    CHECK_OK(pro_context_set(loop, &key, "trace", NULL));
    start(loop, pro_serve(listener, send_trace, &key, NULL));
    pro_context_release(pro_context_swap(loop, NULL));
    expect_text(connect_to(loop, listener), "trace");
}

TEST(serve, refuses_bad_arguments) {
    pro_handle *listener = tcp_listener(loop);
    pro_serve_options huge = {.stack_size = SIZE_MAX};
    CHECK_ERROR(pro_block_on(loop, pro_serve(NULL, echo, NULL, NULL)), PRO_EINVAL);
    CHECK_ERROR(pro_block_on(loop, pro_serve(listener, NULL, NULL, NULL)), PRO_EINVAL);
    CHECK_ERROR(pro_block_on(loop, pro_serve(listener, echo, NULL, &huge)), PRO_EINVAL);
}

TEST(serve, turns_a_client_away_without_memory_and_recovers) {
    service *state = test_alloc(sizeof *state);
    pro_handle *listener = tcp_listener(loop);
    pro_serve_options options = {.on_error = log_error, .connection_limit = 1};
    start(loop, pro_serve(listener, echo, state, &options));
    /* Closed handles leave their memory in the loop's cache, so accepting needs none. */
    pro_handle *spares[2];
    pro_handle *refused = connect_to(test_loop(NULL), listener);
    CHECK_OK(pro_socket_pair(loop, &spares[0], &spares[1]));
    pro_handle_release(spares[0]);
    pro_handle_release(spares[1]);
    memory_fail_after(0);
    RUN_UNTIL(loop, state->errors.count == 1);
    CHECK(memory_restore());
    CHECK_ERROR(state->errors.error, PRO_ENOMEM);
    expect_end(refused);
    talk(connect_to(loop, listener));
}
