/* A server takes from the backlog only the clients that it will serve. */
#include "support/group.h"
#include "support/pressure.h"

enum {
    CLIENTS = 40,
    LIMIT = 4
};

static atomic_uint admitted;

static int greet_and_wait(pro_handle *socket, void *arg) {
    (void)arg;
    admitted++;
    char byte = '!';
    pro_await(pro_write(socket, &byte, 1));
    pro_await(pro_read(socket, &byte, 1));
    return 0;
}

static int greet(pro_handle *socket, void *arg) {
    (void)arg;
    admitted++;
    return pro_await(pro_write(socket, "!", 1)).error;
}

static void dial_all(pro_loop *loop, const pro_address *address, pro_handle *clients[CLIENTS]) {
    for (size_t i = 0; i < CLIENTS; i++)
        clients[i] = open_handle(loop, pro_connect_to(address, NULL));
}

TEST(backlog, holds_the_clients_past_the_connection_limit) {
    pro_handle *listener = tcp_listener(loop);
    pro_address address = address_of(listener);
    pro_handle *clients[CLIENTS];
    dial_all(loop, &address, clients);
    size_t before = open_descriptors();
    start(loop, pro_serve(listener, greet_and_wait, NULL,
                          &(pro_serve_options){.connection_limit = LIMIT}));
    for (size_t i = 0; i < CLIENTS; i++) {
        expect_text(clients[i], "!");
        settle(loop);
        CHECK_LE(open_descriptors() - before, LIMIT);
        send_text(clients[i], "x");
    }
}

TEST(backlog, passes_whole_from_a_stopped_server_to_its_successor) {
    for (int turns = 0; turns < 12; turns++) {
        pro_loop *successor = test_loop(NULL);
        pro_handle *listener = tcp_listener(loop);
        pro_handle *shared = adopt(successor, dup((int)pro_handle_fd(listener)), PRO_ADOPT_OWN);
        pro_address address = address_of(listener);
        probe *serving = start(loop, pro_serve(listener, greet, NULL, NULL));
        settle(loop);
        pro_handle *clients[CLIENTS];
        dial_all(successor, &address, clients);
        for (int i = 0; i < turns / 2; i++)
            CHECK_OK(pro_loop_run_once(loop, 0));
        if (turns % 2)
            pro_cancel(&serving->op);
        else
            pro_handle_close(listener);
        CHECK_ERROR(finish(serving), turns % 2 ? PRO_ECANCELED : 0);
        start(successor, pro_serve(shared, greet, NULL, NULL));
        for (size_t i = 0; i < CLIENTS; i++)
            expect_text(clients[i], "!");
        CHECK_OK(pro_loop_destroy(successor));
    }
}

static const pro_spread both_ways[] = {PRO_SPREAD_DEFAULT, PRO_SPREAD_HAND_OFF};

static pro_address serve_in(pro_group *group, pro_serve_fn *function,
                            pro_group_listen_options options) {
    pro_address address;
    CHECK_OK(pro_address_parse(&address, "127.0.0.1:0"));
    CHECK_OK(pro_group_serve(group, &address, function, NULL, &options, &address));
    return address;
}

TEST(backlog, holds_the_clients_past_a_groups_limit) {
    for (size_t way = 0; way < COUNT_OF(both_ways); way++) {
        admitted = 0;
        pro_group *group = group_of_size(2);
        pro_address address = serve_in(
            group, greet_and_wait,
            (pro_group_listen_options){.spread = both_ways[way], .connection_limit = LIMIT});
        size_t before = open_descriptors();
        pro_handle *clients[CLIENTS];
        dial_all(loop, &address, clients);
        SLEEP_UNTIL(loop, admitted >= LIMIT);
        turns_during(loop, 20 * PRO_MILLISECOND);
        CHECK_EQ(open_descriptors() - before, CLIENTS + LIMIT);
        for (size_t i = 0; i < CLIENTS; i++)
            send_text(clients[i], "x");
        for (size_t i = 0; i < CLIENTS; i++)
            expect_text(clients[i], "!");
        pro_group_drain(group, PRO_FOREVER);
        CHECK_OK(pro_group_join(group));
    }
}

/* A client that was left in the backlog is reset. One that was accepted and dropped sees an end. */
TEST(backlog, a_drain_serves_every_client_that_was_accepted) {
    for (size_t round = 0; round < 12; round++) {
        admitted = 0;
        pro_group *group = group_of_size(3);
        pro_address address =
            serve_in(group, greet, (pro_group_listen_options){.spread = both_ways[round % 2]});
        probe *dialling[CLIENTS];
        for (size_t i = 0; i < CLIENTS; i++)
            dialling[i] = start(loop, pro_connect_to(&address, NULL));
        for (size_t i = 0; i < CLIENTS; i++)
            CHECK_OK(finish(dialling[i]));
        pro_group_drain(group, PRO_FOREVER);
        CHECK_OK(pro_group_join(group));
        unsigned greeted = 0;
        for (size_t i = 0; i < CLIENTS; i++) {
            char byte;
            pro_result result = pro_block_on(loop, pro_read(dialling[i]->result.handle, &byte, 1));
            if (result.error)
                CHECK_ERROR(result, PRO_ECONNRESET);
            greeted += !result.error;
            pro_result_release(&dialling[i]->result);
        }
        CHECK_EQ(greeted, admitted);
    }
}
