/* Connections between hosts. */
#include "support/simulation.h"

#include <stdio.h>

#define MINUTE (60 * PRO_SECOND)

enum {
    BULK = 1 << 20
};

static pro_handle *accept_one(void) {
    return await_handle(pro_accept(await_handle(pro_listen("[::]:80", NULL))));
}

static pro_handle *dial(const pro_socket_options *options) {
    CHECK_OK(pro_await(pro_sleep(10 * MS)));
    return await_handle(pro_connect("10.0.0.1:80", options));
}

static pro_sim_host *add_server(pro_sim *sim, pro_sim_main *main, void *arg) {
    return pro_sim_add_host(sim, &(pro_sim_host_options){"server", main, arg, .daemon = true});
}

HOST(source) {
    pro_handle *socket = accept_one();
    CHECK_OK(pro_await(pro_write(socket, arg, BULK)));
}

HOST(sink) {
    pro_result all = pro_await(pro_read_to_end(dial(NULL), BULK));
    CHECK_BYTES(all, BULK);
    CHECK_MEMORY(all.pointer, arg, BULK);
    pro_result_release(&all);
}

static void rough_transfer(pro_sim *sim, void *data) {
    add_server(sim, source, data);
    ADD_HOST(sim, sink, .arg = data);
    INJECT(sim, PRO_SIM_SHORT_TRANSFER, .rate = 0.5);
    INJECT(sim, PRO_SIM_DELAY, .rate = 0.1, .duration = 20 * MS);
    INJECT(sim, PRO_SIM_PARTITION, .rate = 20, .duration = 50 * MS, .until = PRO_SECOND);
    INJECT(sim, PRO_SIM_ONE_WAY, .rate = 20, .duration = 50 * MS, .until = PRO_SECOND);
}

BARE_TEST(tcp, every_byte_arrives_in_order_even_after_the_sender_has_ended) {
    check_seeds(rough_transfer, test_pattern(BULK), 10);
}

BARE_TEST(tcp, the_bandwidth_sets_the_pace) {
    char *data = test_pattern(BULK);
    pro_sim *sim = test_world((pro_sim_options){.bandwidth = BULK / 4});
    add_server(sim, source, data);
    ADD_HOST(sim, sink, .arg = data);
    CHECK_OK(pro_sim_run(sim));
    CHECK_EQ(pro_sim_now(sim) / (100 * MS), 40);
}

HOST(silent) {
    accept_one();
    pro_await(pro_never());
}

HOST(flooder) {
    pro_handle *socket = dial(&(pro_socket_options){.send_buffer_size = 8192});
    pro_result sent = pro_await(pro_timeout(pro_write(socket, arg, BULK), 30 * MINUTE));
    CHECK_ERROR(sent, PRO_ETIMEDOUT);
    CHECK_EQ(sent.bytes, 16384 + (208 << 10));
}

BARE_TEST(tcp, a_peer_that_never_reads_takes_only_the_two_buffers) {
    pro_sim *sim = test_world((pro_sim_options){0});
    add_server(sim, silent, NULL);
    ADD_HOST(sim, flooder, .arg = test_pattern(BULK));
    CHECK_OK(pro_sim_run(sim));
}

typedef struct wait {
    uint32_t keep_alive_seconds;
    bool writes; /* after a minute */
    int error;
} wait;

HOST(waiter) {
    wait *plan = arg;
    char byte = 0;
    pro_handle *socket =
        dial(&(pro_socket_options){.keep_alive_seconds = plan->keep_alive_seconds});
    if (plan->writes) {
        CHECK_OK(pro_await(pro_sleep(MINUTE)));
        CHECK_OK(pro_await(pro_write(socket, &byte, 1)));
    }
    plan->error = pro_await(pro_read(socket, &byte, 1)).error;
}

/* The fault strikes the server a second into an idle connection. Gives what the client's read or
 * else the world ended with, and checks when. */
static int ending_of(wait plan, pro_sim_fault_kind kind, pro_time duration, pro_time minutes) {
    pro_sim *sim = test_world((pro_sim_options){0});
    pro_sim_host *server = add_server(sim, silent, NULL);
    ADD_HOST(sim, waiter, .arg = &plan);
    INJECT(sim, kind, .host = server, .after = PRO_SECOND, .duration = duration);
    int error = pro_sim_run(sim);
    CHECK_EQ(pro_sim_now(sim) / MINUTE, minutes);
    return error ? error : plan.error;
}

BARE_TEST(tcp, a_kill_closes_and_a_reset_resets) {
    CHECK_ERROR(ending_of((wait){0}, PRO_SIM_KILL, 0, 0), PRO_EOF);
    CHECK_ERROR(ending_of((wait){0}, PRO_SIM_RESET, 0, 0), PRO_ECONNRESET);
}

BARE_TEST(tcp, a_power_cut_leaves_the_connection_half_open) {
    CHECK_ERROR(ending_of((wait){0}, PRO_SIM_POWER_CUT, 0, 0), PRO_EDEADLOCK);
    CHECK_ERROR(ending_of((wait){.writes = true}, PRO_SIM_POWER_CUT, 0, 1), PRO_ECONNRESET);
    CHECK_ERROR(ending_of((wait){.keep_alive_seconds = 120}, PRO_SIM_POWER_CUT, 0, 2),
                PRO_ECONNRESET);
}

BARE_TEST(tcp, a_long_partition_times_out_only_those_who_send) {
    CHECK_ERROR(ending_of((wait){0}, PRO_SIM_PARTITION, PRO_FOREVER, 0), PRO_EDEADLOCK);
    CHECK_ERROR(ending_of((wait){.writes = true}, PRO_SIM_PARTITION, PRO_FOREVER, 16),
                PRO_ETIMEDOUT);
    CHECK_ERROR(ending_of((wait){.writes = true}, PRO_SIM_ONE_WAY, PRO_FOREVER, 16), PRO_ETIMEDOUT);
    CHECK_ERROR(ending_of((wait){.keep_alive_seconds = 60}, PRO_SIM_PARTITION, PRO_FOREVER, 12),
                PRO_ETIMEDOUT);
}

HOST(narrow) {
    await_handle(pro_listen("0.0.0.0:80", &(pro_socket_options){.backlog = 1}));
    pro_await(pro_never());
}

HOST(caller) {
    dial(NULL);
    pro_address peer;
    char text[PRO_ADDRESS_TEXT_SIZE];
    CHECK_OK(pro_socket_peer_address(await_handle(pro_connect_host("SERVER.:80", NULL)), &peer));
    CHECK_TEXT(pro_address_format(&peer, text), "10.0.0.1:80");
    CHECK_ERROR(pro_await(pro_connect("10.0.0.1:80", NULL)), PRO_ETIMEDOUT); /* the backlog */
    CHECK_EQ(world_time() / PRO_SECOND, 127);
    CHECK_ERROR(pro_await(pro_connect("10.0.0.1:81", NULL)), PRO_ECONNREFUSED);
    CHECK_ERROR(pro_await(pro_connect("127.0.0.1:80", NULL)), PRO_ECONNREFUSED);
    CHECK_ERROR(pro_await(pro_connect("10.9.9.9:80", NULL)), PRO_EUNREACH);
    CHECK_ERROR(pro_await(pro_connect("[2001:db8::1]:80", NULL)), PRO_EUNREACH);
    CHECK_ERROR(pro_await(pro_connect_host("example.com:80", NULL)), PRO_ENOHOST);
    CHECK_ERROR(pro_await(pro_listen("10.0.0.1:90", NULL)), PRO_EADDRNOTAVAIL);
    INJECT(pro_sim_current(), PRO_SIM_LOOKUP_ERROR);
    CHECK_ERROR(pro_await(pro_resolve("server", PRO_FAMILY_NONE, &peer, 1)), PRO_ERESOLVER);
}

BARE_TEST(tcp, connecting_fails_in_the_ways_that_it_really_does) {
    pro_sim *sim = test_world((pro_sim_options){0});
    add_server(sim, narrow, NULL);
    ADD_HOST(sim, caller);
    CHECK_OK(pro_sim_run(sim));
}

static int greet(pro_handle *socket, void *arg) {
    (void)arg;
    return pro_await(pro_write(socket, "hi", 2)).error;
}

HOST(greeter) {
    pro_await(pro_serve(await_handle(pro_listen("0.0.0.0:80", NULL)), greet, NULL, NULL));
}

HOST(guest) {
    char text[2];
    CHECK_OK(pro_await(pro_read_exactly(dial(NULL), text, 2)));
    ++*(unsigned *)arg;
}

BARE_TEST(tcp, a_world_can_have_hundreds_of_hosts) {
    unsigned greeted = 0;
    pro_sim *sim = test_world((pro_sim_options){0});
    add_server(sim, greeter, NULL);
    for (int i = 0; i < 300; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "guest%d", i);
        pro_sim_add_host(sim, &(pro_sim_host_options){.name = name, guest, &greeted});
    }
    CHECK_OK(pro_sim_run(sim));
    CHECK_EQ(greeted, 300);
}
