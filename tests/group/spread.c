/* Spreading connections over a group's loops. */
#include "support/common.h"
#include "support/group.h"

#include <stdio.h>

enum {
    LOOPS = 3
};

static const pro_spread both_ways[] = {PRO_SPREAD_DEFAULT, PRO_SPREAD_HAND_OFF};

/* Answers each byte with the index of its loop, but '!' with an error. */
static int answer_with_index(pro_handle *socket, void *arg) {
    (void)arg;
    char index = (char)pro_group_index(pro_handle_loop(socket));
    for (char question;;) {
        int error = pro_await(pro_read(socket, &question, 1)).error;
        if (!error)
            error = question == '!' ? PRO_EIO : pro_await(pro_write(socket, &index, 1)).error;
        if (error)
            return error;
    }
}

static pro_address parsed(const char *text) {
    pro_address address;
    CHECK_OK(pro_address_parse(&address, text));
    return address;
}

static pro_address serve(pro_group *group, pro_group_listen_options options, void *arg) {
    pro_address address = parsed("127.0.0.1:0");
    CHECK_OK(pro_group_serve(group, &address, answer_with_index, arg, &options, &address));
    CHECK(pro_address_port(&address));
    return address;
}

static pro_handle *dial(pro_loop *loop, const pro_address *address) {
    return open_handle(loop, pro_connect_to(address, NULL));
}

static size_t loop_behind(pro_handle *client) {
    unsigned char index;
    send_text(client, "?");
    CHECK_BYTES(pro_block_on(pro_handle_loop(client), pro_read(client, &index, 1)), 1);
    return index;
}

static void expect_end(pro_handle *client) {
    char byte;
    int error = pro_block_on(pro_handle_loop(client), pro_read(client, &byte, 1)).error;
    CHECK(error == PRO_EOF || error == PRO_ECONNRESET);
}

TEST(spread, a_shared_port_reaches_every_loop) {
    pro_group *group = group_of_size(LOOPS);
    pro_address address = parsed("127.0.0.1:0");
    pro_group_listen_options options = {.spread = PRO_SPREAD_REUSE_PORT};
    int error = pro_group_serve(group, &address, answer_with_index, NULL, &options, &address);
    if (error == PRO_ENOTSUP)
        SKIP("this system does not spread connections over a shared port");
    CHECK_OK(error);
    for (unsigned reached = 0; reached != (1 << LOOPS) - 1;)
        reached |= 1U << loop_behind(dial(loop, &address));
}

static void await_even_load(pro_loop *loop, pro_group *group, size_t load) {
    for (size_t i = 0; i < LOOPS; i++)
        SLEEP_UNTIL(loop, pro_group_load(group, i) == load);
}

TEST(spread, a_hand_off_goes_to_the_least_loaded_loop) {
    pro_group *group = group_of_size(LOOPS);
    pro_address address =
        serve(group, (pro_group_listen_options){.spread = PRO_SPREAD_HAND_OFF}, NULL);
    await_even_load(loop, group, 0);
    pro_handle *clients[LOOPS] = {0};
    for (size_t i = 0; i < LOOPS; i++) {
        pro_handle *client = dial(loop, &address);
        size_t index = loop_behind(client);
        CHECK(!clients[index]);
        clients[index] = client;
    }
    pro_handle_close(clients[1]);
    SLEEP_UNTIL(loop, pro_group_load(group, 1) == 0);
    CHECK_EQ(loop_behind(dial(loop, &address)), 1);
}

static void count_and_close(pro_handle *socket, size_t index, void *count) {
    CHECK_EQ(pro_group_index(pro_handle_loop(socket)), index);
    ++*(atomic_int *)count;
    pro_handle_release(socket);
}

TEST(spread, a_handler_owns_each_connection) {
    pro_group *group = group_of_size(LOOPS);
    static atomic_int count;
    for (size_t way = 0; way < COUNT_OF(both_ways); way++) {
        pro_address address = parsed("127.0.0.1:0");
        pro_group_listen_options options = {.spread = both_ways[way]};
        CHECK_OK(pro_group_listen(group, &address, count_and_close, &count, &options, &address));
        for (int i = 0; i < 10; i++)
            expect_end(dial(loop, &address));
    }
    CHECK_EQ(count, 20);
}

#ifndef _WIN32
TEST(spread, a_local_socket_is_handed_off) {
    char text[PRO_ADDRESS_TEXT_SIZE];
    snprintf(text, sizeof text, "unix:%s", test_path("socket"));
    pro_address address = parsed(text);
    pro_group *group = group_of_size(2);
    pro_group_listen_options shared = {.spread = PRO_SPREAD_REUSE_PORT};
    CHECK_ERROR(pro_group_serve(group, &address, answer_with_index, NULL, &shared, NULL),
                PRO_ENOTSUP);
    CHECK_OK(pro_group_serve(group, &address, answer_with_index, NULL, NULL, NULL));
    for (size_t first = loop_behind(dial(loop, &address));
         loop_behind(dial(loop, &address)) == first;) {
    }
}
#endif

BARE_TEST(spread, an_address_in_use_and_bad_options_are_refused) {
    pro_group *group = group_of_size(2);
    pro_address taken = serve(group, (pro_group_listen_options){0}, NULL);
    for (size_t way = 0; way < COUNT_OF(both_ways); way++) {
        pro_group_listen_options options = {.spread = both_ways[way]};
        CHECK_ERROR(pro_group_serve(group, &taken, answer_with_index, NULL, &options, NULL),
                    PRO_EADDRINUSE);
    }
    pro_address any = parsed("127.0.0.1:0");
    const pro_group_listen_options bad[] = {
        {.spread = PRO_SPREAD_HAND_OFF + 1}, {.socket.datagram = true}, {.stack_size = SIZE_MAX}};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        CHECK_ERROR(pro_group_serve(group, &any, answer_with_index, NULL, &bad[i], NULL),
                    PRO_EINVAL);
    CHECK_ERROR(pro_group_serve(group, NULL, answer_with_index, NULL, NULL, NULL), PRO_EINVAL);
    CHECK_ERROR(pro_group_listen(group, &any, NULL, NULL, NULL, NULL), PRO_EINVAL);
    pro_group_stop(group);
    CHECK_ERROR(pro_group_serve(group, &any, answer_with_index, NULL, NULL, NULL), PRO_ECLOSED);
}

TEST(spread, clients_beyond_the_limit_wait_their_turn) {
    pro_group *group = group_of_size(LOOPS);
    pro_group_listen_options options = {.spread = PRO_SPREAD_HAND_OFF, .connection_limit = 1};
    pro_address address = serve(group, options, NULL);
    pro_handle *served = dial(loop, &address);
    loop_behind(served);
    for (int i = 0; i < LOOPS; i++) {
        pro_handle *next = dial(loop, &address);
        send_text(next, "?");
        char index;
        probe *answer = start(loop, pro_read(next, &index, 1));
        turns_during(loop, 10 * PRO_MILLISECOND);
        CHECK_EQ(answer->finals, 0);
        pro_handle_close(served);
        CHECK_BYTES(finish(answer), 1);
        served = next;
    }
}

static void note_error(const char *name, int error, void *noted) {
    CHECK_TEXT(name, "connection");
    *(atomic_int *)noted += error;
}

TEST(spread, only_a_connections_own_error_is_reported) {
    pro_group *group = group_of_size(2);
    atomic_int errors = 0;
    pro_address address = serve(group, (pro_group_listen_options){.on_error = note_error}, &errors);
    pro_handle *clients[3];
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        loop_behind(clients[i] = dial(loop, &address));
    CHECK_OK(pro_block_on(loop, pro_shutdown(clients[0])));
    send_text(clients[1], "!");
    expect_end(clients[0]);
    expect_end(clients[1]);
    pro_group_stop(group);
    CHECK_OK(pro_group_join(group));
    expect_end(clients[2]);
    CHECK_ERROR((int)errors, PRO_EIO);
}

/* Loop 0 is the one that accepts for a hand-off. */
TEST(spread, the_listener_of_a_failed_loop_moves_to_another) {
    for (size_t way = 0; way < COUNT_OF(both_ways); way++) {
        pro_group *group = group_of_size(LOOPS);
        pro_address address =
            serve(group, (pro_group_listen_options){.spread = both_ways[way]}, NULL);
        pro_handle *survivor = dial(loop, &address);
        while (loop_behind(survivor) != 2)
            survivor = dial(loop, &address);
        for (size_t failed = 0; failed < 2; failed++) {
            CHECK_OK(pro_block_on(loop, pro_group_call(group, failed, fail_own_loop, NULL)));
            for (int i = 0; i < 12; i++)
                CHECK_GE(loop_behind(dial(loop, &address)), failed + 1);
        }
        CHECK_EQ(loop_behind(survivor), 2);
        pro_group_stop(group);
        CHECK_ERROR(pro_group_join(group), PRO_EIO);
    }
}

static void fail_when_told(pro_loop *loop, void *step) {
    *(atomic_int *)step = 1;
    WAIT_UNTIL(*(atomic_int *)step != 1);
    pro_group_fail(loop, PRO_EIO);
}

TEST(spread, clients_that_arrive_as_a_loop_fails_are_served) {
    pro_group *group = group_of_size(2);
    pro_address address =
        serve(group, (pro_group_listen_options){.spread = PRO_SPREAD_HAND_OFF}, NULL);
    loop_behind(dial(loop, &address));
    atomic_int step = 0;
    CHECK_OK(pro_group_post(group, 0, fail_when_told, &step));
    SLEEP_UNTIL(loop, step == 1);
    pro_handle *clients[8];
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        clients[i] = dial(loop, &address);
    step = 2;
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        CHECK_EQ(loop_behind(clients[i]), 1);
}

/* Trying to connect could reach a stranger who has got the port since. */
static bool is_free(pro_loop *loop, const pro_address *address) {
    pro_result listening = pro_block_on(loop, pro_listen_on(address, NULL));
    int error = listening.error;
    pro_result_release(&listening);
    return !error;
}

TEST(spread, a_drain_gives_up_the_port_and_lets_connections_finish) {
    for (size_t way = 0; way < COUNT_OF(both_ways); way++) {
        pro_group *group = group_of_size(LOOPS);
        pro_address address =
            serve(group, (pro_group_listen_options){.spread = both_ways[way]}, NULL);
        pro_handle *client = dial(loop, &address);
        size_t index = loop_behind(client);
        CHECK(!is_free(loop, &address));
        pro_group_drain(group, PRO_FOREVER);
        SLEEP_UNTIL(loop, is_free(loop, &address));
        CHECK_EQ(loop_behind(client), index);
        pro_handle_close(client);
        CHECK_OK(pro_block_on(loop, pro_group_wait(group)));
    }
}

TEST(spread, a_stop_amid_arrivals_leaves_no_client_hanging) {
    for (size_t way = 0; way < COUNT_OF(both_ways); way++) {
        pro_group *group = group_of_size(LOOPS);
        pro_address address =
            serve(group, (pro_group_listen_options){.spread = both_ways[way]}, NULL);
        probe *arrivals[24];
        for (size_t i = 0; i < COUNT_OF(arrivals); i++)
            arrivals[i] = start(loop, pro_connect_to(&address, NULL));
        for (size_t i = 0; i < COUNT_OF(arrivals); i++)
            CHECK_OK(finish(arrivals[i]));
        pro_group_stop(group);
        for (size_t i = 0; i < COUNT_OF(arrivals); i++)
            expect_end(keep(arrivals[i]->result.handle));
    }
}
