/* Datagrams between hosts. */
#include "support/simulation.h"

enum {
    COUNT = 200
};

static const pro_socket_options udp = {.datagram = true};

typedef struct tally {
    unsigned copies[COUNT];
    unsigned received;
    unsigned overtaken;
} tally;

HOST(receiver) {
    tally *seen = arg;
    pro_handle *socket = await_handle(pro_listen("0.0.0.0:53", &udp));
    for (uint8_t number, latest = 0;; latest = number) {
        CHECK_BYTES(pro_await(pro_recv_from(socket, &number, 1, NULL)), 1);
        seen->copies[number]++;
        seen->received++;
        seen->overtaken += number < latest;
    }
}

HOST(sender) {
    pro_handle *socket = await_handle(pro_connect("10.0.0.1:53", &udp));
    for (int number = 0; number < COUNT; number++) {
        CHECK_OK(pro_await(pro_sleep(5 * MS)));
        CHECK_OK(pro_await(pro_write(socket, &(uint8_t){(uint8_t)number}, 1)));
    }
    CHECK_OK(pro_await(pro_sleep(PRO_SECOND)));
}

static tally run_with(pro_sim_fault fault) {
    tally seen = {0};
    pro_sim *sim = test_world((pro_sim_options){0});
    pro_sim_host *first = ADD_HOST(sim, receiver, .arg = &seen, .daemon = true);
    ADD_HOST(sim, sender);
    fault.host = fault.kind < PRO_SIM_RECOVER ? first : NULL;
    CHECK_OK(pro_sim_inject(sim, &fault));
    CHECK_OK(pro_sim_run(sim));
    return seen;
}

BARE_TEST(datagrams, are_lost_repeated_and_reordered_at_the_stated_rates) {
    tally seen = run_with((pro_sim_fault){.kind = PRO_SIM_LOSS, .rate = 0.25});
    CHECK(seen.received > 130 && seen.received < 170 && !seen.overtaken);
    seen = run_with((pro_sim_fault){.kind = PRO_SIM_DUPLICATE, .rate = 1});
    CHECK(seen.received == 2 * COUNT && seen.copies[7] == 2);
    seen = run_with((pro_sim_fault){.kind = PRO_SIM_DELAY, .rate = 0.25, .duration = 50 * MS});
    CHECK(seen.received == COUNT && seen.overtaken > 20);
}

BARE_TEST(datagrams, a_one_way_partition_stops_one_direction) {
    CHECK_EQ(run_with((pro_sim_fault){.kind = PRO_SIM_ONE_WAY, .duration = PRO_FOREVER}).received,
             COUNT);
    CHECK_EQ(run_with((pro_sim_fault){.kind = PRO_SIM_PARTITION, .duration = PRO_FOREVER}).received,
             0);
}

HOST(member) {
    pro_address group;
    char text[PRO_ADDRESS_TEXT_SIZE];
    pro_datagram_info info;
    pro_handle *socket = await_handle(pro_listen("0.0.0.0:5353", &udp));
    CHECK_OK(pro_address_parse(&group, "224.0.0.251:0"));
    CHECK_OK(pro_socket_join(socket, &group, 0));
    CHECK_OK(pro_socket_set(socket, PRO_SOCKET_DATAGRAM_INFO, 1));
    for (int i = 0; i < 3; i++)
        CHECK_BYTES(pro_await(pro_recv_datagrams(socket, text, sizeof text, &info)), 2);
    CHECK_TEXT(pro_address_format(&info.local, text), "224.0.0.251:0");
    CHECK_EQ(info.traffic_class, PRO_ECN_ECT0);
    CHECK_OK(pro_await(pro_send_datagrams(socket, "ok", 2, &info)));
}

HOST(outsider) {
    char byte;
    pro_handle *socket = await_handle(pro_listen("0.0.0.0:5353", &udp));
    CHECK_ERROR(pro_await(pro_timeout(pro_recv_from(socket, &byte, 1, NULL), PRO_SECOND)),
                PRO_ETIMEDOUT);
    socket = await_handle(pro_connect("10.0.0.1:9", &udp));
    CHECK_OK(pro_await(pro_write(socket, "x", 1)));
    CHECK_ERROR(pro_await(pro_read(socket, &byte, 1)), PRO_ECONNREFUSED);
}

HOST(announcer) {
    char text[PRO_ADDRESS_TEXT_SIZE];
    pro_datagram_info info = {.segment_size = 2, .traffic_class = PRO_ECN_ECT0};
    pro_handle *socket = await_handle(pro_listen("0.0.0.0:0", &udp));
    CHECK_OK(pro_address_parse(&info.peer, "224.0.0.251:5353"));
    CHECK_OK(pro_await(pro_sleep(10 * MS)));
    CHECK_BYTES(pro_await(pro_send_datagrams(socket, "aabbcc", 6, &info)), 6);
    CHECK_BYTES(pro_await(pro_recv_from(socket, text, sizeof text, &info.peer)), 2);
    CHECK_TEXT(pro_address_format(&info.peer, text), "10.0.0.1:5353");
}

BARE_TEST(datagrams, a_multicast_reaches_only_members) {
    pro_sim *sim = test_world((pro_sim_options){0});
    ADD_HOST(sim, member);
    ADD_HOST(sim, outsider);
    ADD_HOST(sim, announcer);
    CHECK_OK(pro_sim_run(sim));
}
