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

static pro_sim_host *cut_host;

HOST(last_words) {
    pro_handle *socket = accept_one();
    CHECK_OK(pro_await(pro_write(socket, "first", 5)));
    CHECK_OK(pro_await(pro_sleep(MS)));
    CHECK_OK(pro_await(pro_write(socket, arg, 100000)));
    INJECT(pro_sim_current(), PRO_SIM_POWER_CUT, .host = cut_host, .duration = PRO_FOREVER);
    pro_await(pro_never());
}

HOST(mourner) {
    char text[6];
    pro_result heard =
        pro_await(pro_timeout(pro_read_exactly(dial(NULL), text, sizeof text), MINUTE));
    CHECK_ERROR(heard, PRO_ETIMEDOUT);
    CHECK(heard.bytes == 0 || heard.bytes == 5);
    *(unsigned *)arg += heard.bytes > 0;
}

static void cut_while_sending(pro_sim *sim, void *arrivals) {
    cut_host = add_server(sim, last_words, test_pattern(100000));
    ADD_HOST(sim, mourner, .arg = arrivals);
}

BARE_TEST(tcp, only_what_had_left_before_a_power_cut_may_arrive) {
    unsigned arrivals = 0;
    pro_sim_plan plan = {.world.latency = 50 * MS, .seeds = 20, .folder = ""};
    CHECK_OK(pro_sim_explore(cut_while_sending, &arrivals, &plan, NULL));
    CHECK(arrivals > 0 && arrivals < 20);
}

/* It replies first and stores afterwards. */
HOST(hasty) {
    pro_file_info info;
    if (world_time() > 10 * MS) { /* it has restarted */
        *(bool *)arg = pro_await(pro_stat("record", &info)).error;
        return;
    }
    CHECK_OK(pro_await(pro_write(accept_one(), "k", 1)));
    CHECK_OK(pro_await(pro_make_directory(NULL, "record", 0777)));
    CHECK_OK(pro_await(pro_sync_directory(NULL, ".")));
}

HOST(trusting) {
    char reply;
    int error = pro_await(pro_timeout(pro_read(dial(NULL), &reply, 1), PRO_SECOND)).error;
    if (!error && *(bool *)arg)
        pro_sim_fail(pro_sim_current(), "an acknowledged record is lost");
}

static void reply_early(pro_sim *sim, void *is_lost) {
    *(bool *)is_lost = false;
    add_server(sim, hasty, is_lost);
    ADD_HOST(sim, trusting, .arg = is_lost);
}

BARE_TEST(tcp, cutting_at_every_point_finds_an_early_reply_on_a_slow_network) {
    collected_text *report = test_alloc(sizeof *report);
    pro_sim_plan plan = {.world.latency = 50 * MS,
                         .cut_power_of = "server",
                         .folder = "",
                         .report = collect_text,
                         .report_arg = report};
    CHECK_ERROR(pro_sim_explore(reply_early, &(bool){false}, &plan, NULL), PRO_ECHECK);
    CHECK_CONTAINS(report->text, "an acknowledged record is lost");
}

HOST(blocked) {
    *(int *)arg = pro_await(pro_write(dial(NULL), test_pattern(BULK), BULK)).error;
}

BARE_TEST(tcp, a_sender_that_is_held_up_times_out_in_a_partition) {
    int error = 0;
    pro_sim *sim = test_world((pro_sim_options){0});
    add_server(sim, silent, NULL);
    ADD_HOST(sim, blocked, .arg = &error);
    INJECT(sim, PRO_SIM_PARTITION, .after = PRO_SECOND, .duration = PRO_FOREVER);
    CHECK_OK(pro_sim_run(sim));
    CHECK_ERROR(error, PRO_ETIMEDOUT);
}

/* Moves a pattern in both directions, checks what comes, and then ends in a random way. */
static int converse(pro_handle *socket, void *pattern) {
    pro_sim *sim = pro_sim_current();
    char heard[4096];
    size_t size = (size_t)pro_sim_random(sim, 60000);
    pro_time patience = (pro_time)pro_sim_random(sim, 20 * MS);
    pro_await(pro_timeout(pro_write(socket, pattern, size), patience));
    if (pro_sim_random(sim, 2))
        pro_await(pro_shutdown(socket));
    for (size_t at = 0; pro_sim_random(sim, 8);) {
        pro_result got = pro_await(pro_timeout(pro_read(socket, heard, sizeof heard), patience));
        CHECK_MEMORY(heard, (char *)pattern + at, got.bytes);
        at += got.bytes;
    }
    return 0;
}

static const pro_socket_options cramped = {
    .send_buffer_size = 8192, .receive_buffer_size = 8192, .keep_alive_seconds = 1, .backlog = 1};

HOST(talker) {
    pro_await(pro_serve(await_handle(pro_listen("0.0.0.0:80", &cramped)), converse, arg, NULL));
}

HOST(fickle) {
    while (world_time() < 300 * MS) {
        pro_time patience = (pro_time)pro_sim_random(pro_sim_current(), 5 * MS);
        pro_result made = pro_await(pro_timeout(pro_connect("10.0.0.1:80", &cramped), patience));
        if (!made.error)
            converse(made.handle, arg);
        pro_result_release(&made);
    }
}

static void rough_conversations(pro_sim *sim, void *pattern) {
    add_server(sim, talker, pattern);
    ADD_HOST(sim, fickle, .arg = pattern);
    const pro_sim_fault_kind kinds[] = {PRO_SIM_KILL,      PRO_SIM_POWER_CUT, PRO_SIM_PAUSE,
                                        PRO_SIM_PARTITION, PRO_SIM_ONE_WAY,   PRO_SIM_RESET};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        INJECT(sim, kinds[i], .rate = 25, .duration = 4 * MS, .until = 300 * MS);
    if (!pro_sim_run(sim))
        pro_sim_run_for(sim, 30 * MINUTE); /* for the connections that linger */
}

BARE_TEST(tcp, connections_that_end_in_any_way_never_garble_their_bytes) {
    pro_sim_plan plan = {.seeds = 8, .twice = true, .folder = ""};
    CHECK_OK(pro_sim_explore(rough_conversations, test_pattern(60000), &plan, NULL));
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

HOST(heir) {
    pro_handle *listener, *again;
    CHECK_OK(pro_socket_inherit(loop, NULL, &listener));
    CHECK_ERROR(pro_socket_inherit(loop, NULL, &again), PRO_ETAKEN);
    pro_await(pro_serve(listener, greet, NULL, NULL));
}

HOST(patient) {
    pro_handle *none;
    CHECK_ERROR(pro_socket_inherit(loop, NULL, &none), PRO_ENOENT);
    char text[2];
    CHECK_OK(pro_await(pro_read_exactly(dial(NULL), text, 2)));
}

BARE_TEST(tcp, an_inherited_listener_outlives_a_kill_and_comes_back_after_a_power_cut) {
    for (pro_sim_fault_kind kind = PRO_SIM_KILL; kind <= PRO_SIM_POWER_CUT; kind++) {
        pro_sim *sim = test_world((pro_sim_options){0});
        pro_sim_host *server = ADD_HOST(sim, heir, .daemon = true, .inherited_port = 80);
        ADD_HOST(sim, patient);
        INJECT(sim, kind, .host = server, .after = MS, .duration = 500 * MS);
        CHECK_OK(pro_sim_run(sim));
        CHECK_EQ(pro_sim_now(sim) / (500 * MS), kind == PRO_SIM_KILL ? 1 : 2);
    }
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
