/* A group on a listener that it was given, and perhaps shares. */
#include "support/common.h"
#include "support/group.h"

/* Answers a client's first byte with the text that is `arg`. */
static int answer(pro_handle *socket, void *arg) {
    char question;
    int error = pro_await(pro_read(socket, &question, 1)).error;
    return error ? error : pro_await(pro_write(socket, arg, strlen(arg))).error;
}

static pro_group *serving(pro_handle *listener, const char *text) {
    pro_group *group = group_of_size(2);
    CHECK_OK(pro_group_serve_from(group, listener, answer, (void *)text, NULL));
    return group;
}

static void expect_answer(pro_handle *client, const char *text) {
    send_text(client, "?");
    expect_text(client, text);
}

TEST(given_listener, is_served_even_after_the_caller_has_closed_it) {
    pro_handle *listener = tcp_listener(loop);
    pro_address address = address_of(listener);
    pro_handle *early = connect_to(loop, listener);
    pro_group *group = serving(listener, "a");
    CHECK_OK(pro_block_on(loop, pro_close(listener)));
    expect_answer(early, "a");
    expect_answer(open_handle(loop, pro_connect_to(&address, NULL)), "a");
    pro_group_drain(group, PRO_FOREVER);
    CHECK_OK(pro_group_join(group));
    CHECK_GIVES(loop, pro_connect_to(&address, NULL), PRO_ECONNREFUSED);
}

static void count_and_close(pro_handle *socket, size_t index, void *count) {
    (void)index;
    ++*(atomic_int *)count;
    pro_handle_release(socket);
}

TEST(given_listener, gives_connections_to_a_handler) {
    static atomic_int count;
    pro_handle *listener = tcp_listener(loop);
    CHECK_OK(pro_group_listen_from(group_of_size(2), listener, count_and_close, &count, NULL));
    char byte;
    CHECK_GIVES(loop, pro_read(connect_to(loop, listener), &byte, 1), PRO_EOF);
    CHECK_EQ(count, 1);
}

TEST(given_listener, keeps_its_backlog_between_two_groups) {
    pro_handle *listener = tcp_listener(loop);
    pro_group *first = serving(listener, "a");
    expect_answer(connect_to(loop, listener), "a");
    pro_group_drain(first, PRO_FOREVER);
    CHECK_OK(pro_group_join(first));
    pro_handle *waiting = connect_to(loop, listener);
    serving(listener, "b");
    expect_answer(waiting, "b");
}

TEST(given_listener, loses_no_client_while_groups_take_turns) {
    pro_handle *listener = tcp_listener(loop);
    pro_address address = address_of(listener);
    pro_group *old = serving(listener, "!");
    for (int turn = 0; turn < 20; turn++) {
        pro_group *next = serving(listener, "!");
        pro_handle *clients[16];
        for (size_t i = 0; i < COUNT_OF(clients); i++) {
            if (i == COUNT_OF(clients) / 2)
                pro_group_drain(old, PRO_FOREVER);
            clients[i] = open_handle(loop, pro_connect_to(&address, NULL));
        }
        for (size_t i = 0; i < COUNT_OF(clients); i++) {
            expect_answer(clients[i], "!");
            pro_handle_close(clients[i]);
        }
        CHECK_OK(pro_group_join(old));
        old = next;
    }
}

TEST(given_listener, must_be_an_open_listener) {
    pro_group *group = group_of_size(2);
    pro_handle *listener = tcp_listener(loop);
    CHECK_ERROR(pro_group_serve_from(group, NULL, answer, NULL, NULL), PRO_EINVAL);
    CHECK_ERROR(pro_group_serve_from(NULL, listener, answer, NULL, NULL), PRO_EINVAL);
    CHECK_ERROR(pro_group_serve_from(group, listener, NULL, NULL, NULL), PRO_EINVAL);
    CHECK_ERROR(pro_group_serve_from(group, udp_socket(loop), answer, NULL, NULL), PRO_EINVAL);
    CHECK_ERROR(pro_group_serve_from(group, pipe_pair(loop).near, answer, NULL, NULL),
                PRO_ENOTSOCK);
    pro_group_listen_options shared = {.spread = PRO_SPREAD_REUSE_PORT};
    CHECK_ERROR(pro_group_serve_from(group, listener, answer, NULL, &shared), PRO_ENOTSUP);
    pro_handle_close(listener);
    CHECK_ERROR(pro_group_serve_from(group, listener, answer, NULL, NULL), PRO_ECLOSED);
    pro_group_stop(group);
    CHECK_ERROR(pro_group_serve_from(group, tcp_listener(loop), answer, NULL, NULL), PRO_ECLOSED);
}
