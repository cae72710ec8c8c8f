/* Handlers that answer later or from a fiber, and what a client that leaves does to them. */
#include "rig/site.h"

static void reply_to_result(pro_http_exchange *exchange, pro_result result, void *seen) {
    *(int *)seen = result.error ? result.error : 1;
    if (result.error)
        pro_http_fail(exchange, result.error);
    else
        pro_http_reply_text(exchange, 200, "later");
}

static void note_result(pro_http_exchange *exchange, pro_result result, void *seen) {
    (void)exchange;
    *(int *)seen = result.more ? *(int *)seen + 1 : result.error;
}

HTTP_TEST(callback, answers_later) {
    scene held = hold_request(loop, version, "GET /hold", NULL);
    int seen = 0, other = 0;
    CHECK_OK(pro_http_submit(held.exchange, pro_never(), note_result, &other));
    CHECK_OK(pro_http_submit(held.exchange, pro_never(), NULL, NULL));
    CHECK_OK(pro_http_submit(held.exchange, pro_sleep(MS), reply_to_result, &seen));
    CHECK_REPLY(held.call, 200, "later");
    await_finished(held.site, 1);
    CHECK_ERROR(other, PRO_ECANCELED);
}

HTTP_TEST(callback, may_time_out) {
    scene held = hold_request(loop, version, "GET /hold", NULL);
    int seen = 0;
    CHECK_OK(pro_http_submit(held.exchange, pro_timeout(pro_never(), MS), reply_to_result, &seen));
    CHECK_REPLY(held.call, 504, NULL);
}

HTTP_TEST(callback, is_cancelled_when_the_client_leaves) {
    scene held = hold_request(loop, version, "GET /hold", NULL);
    int ticks = 0, late = 0;
    unsigned cancels = 0;
    CHECK_OK(pro_http_submit(held.exchange, pro_interval(MS), note_result, &ticks));
    pro_http_on_cancel(held.exchange, count_hook, &cancels);
    RUN_UNTIL(loop, ticks >= 2);
    CHECK_OK(pro_http_cancelled(held.exchange));
    abandon(held.call);
    RUN_UNTIL(loop, ticks < 0 && cancels);
    CHECK_ERROR(ticks, PRO_ECANCELED);
    CHECK_ERROR(pro_http_cancelled(held.exchange), PRO_ECANCELED);

    /* What starts afterwards ends at once. */
    pro_http_on_cancel(held.exchange, count_hook, &cancels);
    RUN_UNTIL(loop, cancels == 2);
    CHECK_GIVES(loop, pro_http_write(held.exchange, "a", 1), PRO_ECANCELED);
    CHECK_OK(pro_http_submit(held.exchange, pro_never(), reply_to_result, &late));
    await_finished(held.site, 1);
    CHECK_ERROR(late, PRO_ECANCELED);
}

static int wait_for_ever(pro_http_exchange *exchange, void *seen) {
    (void)exchange;
    *(int *)seen = 1;
    return *(int *)seen = pro_await(pro_never()).error;
}

static scene hold_in_fiber(pro_loop *loop, http_version version, int *seen) {
    scene held = hold_request(loop, version, "GET /hold", NULL);
    pro_http_spawn(held.exchange, wait_for_ever, seen);
    RUN_UNTIL(loop, *seen);
    return held;
}

HTTP_TEST(fiber, is_cancelled_when_the_client_leaves) {
    int seen = 0;
    scene held = hold_in_fiber(loop, version, &seen);
    abandon(held.call);
    await_finished(held.site, 1);
    CHECK_ERROR(seen, PRO_ECANCELED);
}

HTTP_TEST(fiber, is_cancelled_when_the_client_closes) {
    int seen = 0;
    scene held = hold_in_fiber(loop, version, &seen);
    run_dry(loop);
    pro_handle_close(held.client->socket);
    await_finished(held.site, 1);
    CHECK_ERROR(seen, PRO_ECANCELED);
}

HTTP_TEST(fiber, is_cancelled_with_its_loop) {
    int seen = 0;
    scene held = hold_in_fiber(loop, version, &seen);
    CHECK_OK(pro_loop_destroy(loop));
    CHECK(seen < 0);
    CHECK_EQ(held.site->finished, 1);
}

HTTP_TEST(exchange, may_be_ended_after_its_loop) {
    scene held = hold_request(loop, version, "GET /hold", NULL);
    CHECK_OK(pro_loop_destroy(loop));
    CHECK_ERROR(pro_http_cancelled(held.exchange), PRO_ECANCELED);
    pro_http_reply_text(held.exchange, 200, "late");
    CHECK_EQ(held.site->finished, 1);
}

static int return_arg(pro_http_exchange *exchange, void *outcome) {
    (void)exchange;
    return *(const int *)outcome;
}

HTTP_TEST(fiber, ends_its_exchange_with_its_result) {
    int cases[][2] = {{0, 200},   {404, 404},           {599, 599},
                      {302, 500}, {PRO_ETIMEDOUT, 504}, {PRO_EIO, 500}};
    site *server = plain_site(loop);
    client *visitor = visit(server, version);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        scene held = hold_call(server, send_call(visitor, "GET /hold", NULL));
        pro_http_spawn(held.exchange, return_arg, cases[i]);
        CHECK_REPLY(held.call, cases[i][1], NULL);
    }
}

static int reply_and_go_on(pro_http_exchange *exchange, void *gate) {
    pro_http_reply_text(exchange, 202, "accepted");
    CHECK_OK(pro_await(pro_read(gate, &(char){0}, 1)));
    CHECK_TEXT(pro_http_path(exchange), "/hold/on");
    return PRO_EIO;
}

HTTP_TEST(fiber, may_go_on_after_its_reply) {
    test_pair gate = unix_pair(loop);
    scene held = hold_request(loop, version, "GET /hold/on", NULL);
    pro_http_spawn(held.exchange, reply_and_go_on, gate.near);
    CHECK_REPLY(held.call, 202, "accepted");
    CHECK_REPLY(fetch(held.client, "GET /hello", NULL), 200, "hello");
    pro_handle_close(held.client->socket);
    await_finished(held.site, 1);
    run_dry(loop);
    send_text(gate.far, "!");
    await_finished(held.site, 2);
    CHECK_CONTAINS(held.site->log.data, "GET /hold/on 202 8\n");
}
