/* Looking up names and connecting by name. Only "localhost" reaches the system's resolver, and the
 * stand-in answers with loopback addresses alone. */
#include "support/common.h"

#include <stdatomic.h>
#include <stdio.h>

enum {
    V6,
    V4
};

static PER_TEST struct {
    struct {
        const char *addresses[4];
        int error;
        atomic_bool stuck;
    } answers[2];
    atomic_uint asked;
    atomic_uint destroyed;
} zone;

static int look_up(const char *host, pro_family family, pro_address *addresses, void *arg) {
    CHECK(arg == &zone && *host);
    zone.asked++;
    int count = 0;
    for (int i = V6; i <= V4; i++) {
        if (family == (i == V6 ? PRO_FAMILY_IPV4 : PRO_FAMILY_IPV6))
            continue;
        WAIT_UNTIL(!zone.answers[i].stuck);
        if (zone.answers[i].error)
            return zone.answers[i].error;
        for (const char **text = zone.answers[i].addresses; *text; text++)
            CHECK_OK(pro_address_parse(&addresses[count++], *text));
    }
    return count;
}

static void note_destruction(void *arg) {
    CHECK(arg == &zone);
    zone.destroyed++;
}

static void let_lookups_end(void *unused) {
    (void)unused;
    zone.answers[V6].stuck = zone.answers[V4].stuck = false;
    WAIT_UNTIL(zone.destroyed);
}

static void use_zone(pro_loop *loop, uint32_t threads, uint32_t queue_limit) {
    pro_resolver_options options = {.lookup = look_up,
                                    .arg = &zone,
                                    .destroy = note_destruction,
                                    .threads = threads,
                                    .queue_limit = queue_limit};
    CHECK_OK(pro_loop_set_resolver(loop, &options));
    CHECK_ERROR(pro_loop_set_resolver(loop, &options), PRO_EBUSY);
    test_cleanup(let_lookups_end, NULL);
}

static pro_request ask(const char *name) {
    return pro_resolve(name, PRO_FAMILY_NONE, test_alloc(sizeof(pro_address)), 1);
}

static void expect_addresses(pro_loop *loop, const char *name, pro_family family, size_t capacity,
                             const char *expected) {
    pro_address found[4];
    pro_result result = pro_block_on(loop, pro_resolve(name, family, found, capacity));
    CHECK_OK(result);
    char all[COUNT_OF(found) * PRO_ADDRESS_TEXT_SIZE] = "";
    for (size_t i = 0, size = 0; i < (size_t)result.number; i++) {
        char text[PRO_ADDRESS_TEXT_SIZE];
        size += (size_t)snprintf(all + size, sizeof all - size, i ? " %s" : "%s",
                                 pro_address_format(&found[i], text));
    }
    CHECK_TEXT(all, expected);
}

TEST(resolve, the_system_knows_localhost_in_any_spelling) {
    expect_addresses(loop, "localhost:80", PRO_FAMILY_NONE, 4, "[::1]:80 127.0.0.1:80");
    expect_addresses(loop, "LocalHost.", PRO_FAMILY_IPV4, 4, "127.0.0.1:0");
    expect_addresses(loop, "app.localhost:1", PRO_FAMILY_IPV6, 4, "[::1]:1");

    pro_address found[PRO_RESOLVE_MAX]; /* through getaddrinfo, which asks no server for a number */
    char text[PRO_ADDRESS_TEXT_SIZE];
    CHECK_EQ(pro_system_lookup("127.0.0.1", PRO_FAMILY_IPV4, found, NULL), 1);
    CHECK_TEXT(pro_address_format(found, text), "127.0.0.1:0");
}

TEST(resolve, keeps_the_resolvers_order_and_reports_its_errors) {
    use_zone(loop, 0, 0);
    CHECK_GIVES(loop, ask("a.test"), PRO_ENOHOST);
    zone.answers[V6].addresses[0] = "[::1]:9";
    zone.answers[V4].addresses[0] = "127.0.0.3:9";
    zone.answers[V4].addresses[1] = "127.0.0.2:9";
    expect_addresses(loop, "a.test:7", PRO_FAMILY_NONE, 4, "[::1]:7 127.0.0.3:7 127.0.0.2:7");
    expect_addresses(loop, "_a-1.test.:65535", PRO_FAMILY_IPV4, 1, "127.0.0.3:65535");
    zone.answers[V4].error = PRO_ERESOLVER;
    CHECK_GIVES(loop, ask("a.test"), PRO_ERESOLVER);
}

TEST(resolve, numbers_and_malformed_names_need_no_look_up) {
    use_zone(loop, 0, 0);
    expect_addresses(loop, "127.0.0.1:80", PRO_FAMILY_NONE, 4, "127.0.0.1:80");
    expect_addresses(loop, "127.0.0.1", PRO_FAMILY_NONE, 4, "127.0.0.1:0");
    expect_addresses(loop, "[::1]", PRO_FAMILY_NONE, 4, "[::1]:0");
    expect_addresses(loop, "::1", PRO_FAMILY_NONE, 4, "[::1]:0");
    pro_address found;
    CHECK_GIVES(loop, pro_resolve("::1", PRO_FAMILY_IPV4, &found, 1), PRO_ENOHOST);
    CHECK_GIVES(loop, pro_resolve("a.test", PRO_FAMILY_UNIX, &found, 1), PRO_EINVAL);
    CHECK_GIVES(loop, pro_resolve("a.test", PRO_FAMILY_NONE, &found, 0), PRO_EINVAL);
    CHECK_GIVES(loop, ask(NULL), PRO_EINVAL);

    static const char *const malformed[] = {
        "",       ":80",       "a.test:",    "a.test:65536",  "a.test:-1",    "a.test:http",
        "a..b:1", "a.test:1 ", "a b:1",      "127.1:1",       "0x7f000001:1", "127.0.0.0X1:1",
        "[::1:1", "::1%lo:1",  "[a.test]:1", "http://a.test", "\xc3\xbc:1"};
    for (size_t i = 0; i < COUNT_OF(malformed); i++) {
        CHECK_GIVES(loop, ask(malformed[i]), PRO_EHOSTNAME);
        CHECK_GIVES(loop, pro_connect_host(malformed[i], NULL), PRO_EHOSTNAME);
    }
    CHECK_GIVES(loop, pro_connect_host("a.test", NULL), PRO_EHOSTNAME);
    CHECK_GIVES(loop, pro_connect_host("127.0.0.1", NULL), PRO_EHOSTNAME);
    CHECK_GIVES(loop, pro_connect_host("a.test:1", &(pro_connect_options){.attempt_delay = MS}),
                PRO_EINVAL);

    char longest[255] = "";
    for (size_t i = 0; i < 254; i++)
        longest[i] = i % 64 == 63 ? '.' : 'a';
    CHECK_GIVES(loop, ask(longest), PRO_ENAMETOOLONG);
    CHECK_EQ(zone.asked, 0);
    longest[253] = '.';
    CHECK_GIVES(loop, ask(longest), PRO_ENOHOST);
    CHECK_EQ(zone.asked, 1);
}

TEST(resolve, a_stuck_look_up_is_abandoned_but_keeps_its_thread) {
    use_zone(loop, 1, 1);
    zone.answers[V4].addresses[0] = "127.0.0.1:0";
    zone.answers[V4].stuck = true;
    pro_address found = {0};
    probe *running = start(loop, pro_resolve("a.test", PRO_FAMILY_NONE, &found, 1));
    WAIT_UNTIL(zone.asked == 1);
    pro_cancel(&running->op);
    CHECK_ERROR(finish(running), PRO_ECANCELED);
    CHECK_GIVES(loop, pro_timeout(ask("b.test"), MS), PRO_ETIMEDOUT);
    probe *queued = start(loop, ask("c.test"));
    CHECK_GIVES(loop, ask("d.test"), PRO_EFULL);

    zone.answers[V4].stuck = false;
    CHECK_OK(finish(queued));
    CHECK_EQ(zone.asked, 2);
    CHECK_EQ(found.size, 0);
}

TEST(resolve, a_stuck_look_up_outlives_its_loop) {
    use_zone(loop, 0, 0);
    zone.answers[V4].stuck = true;
    probe *running = start(loop, ask("a.test"));
    WAIT_UNTIL(zone.asked == 1);
    CHECK_OK(pro_loop_destroy(loop));
    CHECK_ERROR(running->result, PRO_ECANCELED);
    CHECK_EQ(zone.destroyed, 0);
    let_lookups_end(NULL);
}

TEST(resolve, cancels_may_race_answers) {
    use_zone(loop, 2, 0);
    zone.answers[V4].addresses[0] = "127.0.0.1:0";
    probe lookup = {.loop = loop};
    for (int round = 0; round < 500; round++) {
        pro_address found = {0};
        restart(&lookup, pro_resolve("a.test", PRO_FAMILY_NONE, &found, 1));
        for (pro_time end = pro_now() + round % 50 * PRO_MICROSECOND; pro_now() < end;)
            continue;
        pro_cancel(&lookup.op);
        finish(&lookup);
        CHECK_ERROR(lookup.result, found.size ? 0 : PRO_ECANCELED);
        CHECK_EQ(lookup.finals, round + 1);
    }
}

/* The race. Its runners share a port on several loopback addresses. An IPv4-mapped address counts
 * as IPv6, which gives that family more of them than ::1. */

typedef struct track {
    pro_handle *holder; /* listens on 127.0.0.1, which reserves the port */
    uint16_t port;
    char name[32];
} track;

static track track_on(pro_loop *loop, uint32_t resolver_threads) {
    use_zone(loop, resolver_threads, 0);
    track made = {.holder = tcp_listener(loop)};
    pro_address address = address_of(made.holder);
    made.port = pro_address_port(&address);
    snprintf(made.name, sizeof made.name, "a.test:%d", made.port);
    return made;
}

static pro_handle *listen_at(const track *course, const char *text, uint32_t backlog) {
    pro_address address;
    CHECK_OK(pro_address_parse(&address, text));
    pro_address_set_port(&address, course->port);
    pro_result result =
        pro_block_on(pro_handle_loop(course->holder),
                     pro_listen_on(&address, &(pro_socket_options){.backlog = backlog}));
    if (result.error == PRO_EADDRNOTAVAIL || result.error == PRO_EAFNOSUPPORT)
        SKIP("this system lacks IPv6 or further loopback addresses");
    CHECK_OK(result);
    return keep(result.handle);
}

static void expect_winner(pro_result result, const char *text) {
    CHECK_OK(result);
    pro_address peer;
    char formatted[PRO_ADDRESS_TEXT_SIZE];
    CHECK_OK(pro_socket_peer_address(keep(result.handle), &peer));
    pro_address_set_port(&peer, 0);
    CHECK_TEXT(pro_address_format(&peer, formatted), text);
}

TEST(connect_host, reaches_localhost_and_numeric_addresses) {
    pro_handle *listener = tcp_listener(loop);
    pro_address address = address_of(listener);
    char name[PRO_ADDRESS_TEXT_SIZE];
    pro_connect_options options = {.socket.no_delay = true};
    pro_handle *socket =
        open_handle(loop, pro_connect_host(pro_address_format(&address, name), &options));
    int no_delay;
    CHECK_OK(pro_socket_get(socket, PRO_SOCKET_NO_DELAY, &no_delay));
    CHECK(no_delay);
    snprintf(name, sizeof name, "localhost:%d", pro_address_port(&address));
    options.family = PRO_FAMILY_IPV4;
    expect_winner(pro_block_on(loop, pro_connect_host(name, &options)), "127.0.0.1:0");
}

TEST(connect_host, alternates_families_and_moves_on_at_each_failure) {
    static const char *const order[] = {"[::ffff:127.0.0.2]:0", "127.0.0.3:0",
                                        "[::ffff:127.0.0.4]:0", "127.0.0.5:0", "127.0.0.6:0"};
    track course = track_on(loop, 1);
    zone.answers[V6].addresses[0] = order[0];
    zone.answers[V6].addresses[1] = order[2];
    zone.answers[V4].addresses[0] = order[1];
    zone.answers[V4].addresses[1] = order[3];
    zone.answers[V4].addresses[2] = order[4];
    for (size_t first_open = COUNT_OF(order); first_open--;) {
        listen_at(&course, order[first_open], 0);
        zone.asked = 0;
        probe *racing = start(
            loop, pro_connect_host(course.name, &(pro_connect_options){.attempt_delay = AN_HOUR}));
        probe *behind = start(loop, ask("b.test"));
        WAIT_UNTIL(zone.asked == 3); /* so both of the race's answers are in the inbox */
        expect_winner(finish(racing), order[first_open]);
        finish(behind);
    }
}

TEST(connect_host, ipv4_waits_for_the_other_answer_but_only_so_long) {
    track course = track_on(loop, 0);
    listen_at(&course, zone.answers[V6].addresses[0] = "[::ffff:127.0.0.2]:0", 0);
    zone.answers[V4].addresses[0] = "127.0.0.1:0";
    zone.answers[V6].stuck = true;
    pro_connect_options patient = {.resolution_delay = AN_HOUR, .attempt_delay = AN_HOUR};
    probe *racing = start(loop, pro_connect_host(course.name, &patient));
    pro_time began = pro_now();
    expect_winner(pro_block_on(loop, pro_connect_host(course.name, NULL)), "127.0.0.1:0");
    CHECK_GE(pro_now() - began, 50 * MS);
    CHECK_EQ(racing->finals, 0);
    zone.answers[V6].stuck = false;
    expect_winner(finish(racing), "[::ffff:127.0.0.2]:0");

    zone.answers[V4].stuck = true; /* IPv6 waits for nobody */
    expect_winner(pro_block_on(loop, pro_connect_host(course.name, &patient)),
                  "[::ffff:127.0.0.2]:0");
}

TEST(connect_host, a_late_answer_still_gets_its_turn) {
    track course = track_on(loop, 0);
    zone.answers[V6].addresses[0] = "[::ffff:127.0.0.2]:0";
    zone.answers[V4].addresses[0] = "127.0.0.1:0";
    zone.answers[V4].stuck = true;
    probe *racing = start(loop, pro_connect_host(course.name, NULL));
    POLL_UNTIL(loop, pro_loop_get_pool_stats(loop, PRO_LOOP_POOL_NAMES).completed == 1);
    turns_during(loop, 10 * MS);
    zone.answers[V4].stuck = false;
    CHECK_OK(finish(racing));
    keep(racing->result.handle);
}

TEST(connect_host, reports_the_failure_that_says_most) {
    track course = track_on(loop, 0);
    CHECK_GIVES(loop, pro_connect_host(course.name, NULL), PRO_ENOHOST);
    zone.answers[V6].error = PRO_ERESOLVER;
    CHECK_GIVES(loop, pro_connect_host(course.name, NULL), PRO_ERESOLVER);
    zone.answers[V4].addresses[0] = "127.0.0.2:0";
    CHECK_OK(pro_block_on(loop, pro_close(listen_at(&course, "127.0.0.2:0", 0))));
    CHECK_GIVES(loop, pro_connect_host(course.name, NULL), PRO_ECONNREFUSED);
}

#ifdef PROACTOR_SYSTEM_LINUX
/* Linux ignores a connection attempt while the backlog is full, which takes one more than asked. */
TEST(connect_host, overtakes_a_silent_address_and_closes_the_losers) {
    track course = track_on(loop, 0);
    pro_handle *full = listen_at(&course, "127.0.0.2:0", 1);
    connect_to(loop, full);
    connect_to(loop, full);
    zone.answers[V4].addresses[0] = "127.0.0.2:0";
    zone.answers[V4].addresses[1] = "127.0.0.1:0";
    size_t descriptors = open_descriptors();

    pro_connect_options options = {.family = PRO_FAMILY_IPV4, .attempt_delay = 20 * MS};
    pro_time began = pro_now();
    expect_winner(pro_block_on(loop, pro_connect_host(course.name, &options)), "127.0.0.1:0");
    CHECK_GE(pro_now() - began, 20 * MS);
    POLL_UNTIL(loop, open_descriptors() == descriptors + 1);

    options.attempt_delay = AN_HOUR;
    probe *racing = start(loop, pro_connect_host(course.name, &options));
    POLL_UNTIL(loop, open_descriptors() == descriptors + 2);
    pro_cancel(&racing->op);
    CHECK_ERROR(finish(racing), PRO_ECANCELED);
    POLL_UNTIL(loop, open_descriptors() == descriptors + 1);
}
#endif

TEST(connect_host, ends_at_once_while_its_look_ups_are_stuck) {
    track course = track_on(loop, 0);
    zone.answers[V6].stuck = zone.answers[V4].stuck = true;
    CHECK_GIVES(loop, pro_timeout(pro_connect_host(course.name, NULL), MS), PRO_ETIMEDOUT);
    probe *racing = start(loop, pro_connect_host(course.name, NULL));
    settle(loop);
    CHECK_OK(pro_loop_destroy(loop));
    CHECK_ERROR(racing->result, PRO_ECANCELED);
}
