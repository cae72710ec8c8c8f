/* One server on the loops of a group. */
#include "support/group.h"
#include "rig/site.h"

static atomic_uint served_by[2], waiting;

static void note_loop(pro_http_exchange *exchange, void *arg) {
    served_by[pro_group_index(pro_http_loop(exchange))]++;
    reply_with_arg(exchange, arg);
}

static void wait_for_stop(pro_http_exchange *exchange, void *arg) {
    pro_http_on_stop(exchange, reply_with_arg, arg);
    waiting++;
}

static pro_http_server *create_server(size_t limit) {
    pro_http_server *server;
    served_by[0] = served_by[1] = waiting = 0;
    CHECK_OK(pro_http_server_create(&server, &(pro_http_options){.connection_limit = limit}, NULL));
    CHECK_OK(pro_http_route(server, "/hello", note_loop, "hello"));
    CHECK_OK(pro_http_route(server, "/wait", wait_for_stop, "stopped"));
    return server;
}

static pro_http_server *listen_on_group(pro_group *group, size_t limit, pro_address *bound) {
    pro_http_server *server = create_server(limit);
    pro_address address;
    CHECK_OK(pro_address_parse(&address, "127.0.0.1:0"));
    CHECK_OK(pro_http_listen(group, &address, server, NULL, bound));
    return server;
}

static client *visit_group(pro_loop *loop, const pro_address *bound, http_version version) {
    return client_on(open_handle(loop, pro_connect_to(bound, NULL)), version);
}

HTTP_TEST(group, serves_on_every_loop_and_drains) {
    pro_group *group = group_of_size(2);
    pro_address bound;
    pro_http_server *server = listen_on_group(group, 0, &bound);
    while (!served_by[0] || !served_by[1]) {
        client *visitor = visit_group(loop, &bound, version);
        CHECK_REPLY(fetch(visitor, "GET /hello", NULL), 200, "hello");
        pro_handle_close(visitor->socket);
    }
    call *endless = send_call(visit_group(loop, &bound, version), "GET /wait", NULL);
    SLEEP_UNTIL(loop, waiting);
    pro_group_drain(group, PRO_FOREVER);
    CHECK_REPLY(endless, 200, "stopped");
    await_close(endless->client);
    pro_handle_close(endless->client->socket);
    CHECK_OK(pro_block_on(loop, pro_group_wait(group)));
    pro_http_server_release(server);
}

TEST(group, shares_the_connection_limit) {
    pro_group *group = group_of_size(2);
    pro_address bound;
    pro_http_server *server = listen_on_group(group, 5, &bound);
    for (int i = 0; i < 12; i++)
        CHECK_REPLY(fetch(visit_group(loop, &bound, HTTP1), "GET /hello", NULL), i < 5 ? 200 : 503,
                    NULL);
    pro_group_stop(group);
    CHECK_OK(pro_group_join(group));
    pro_http_server_release(server);
}

/* The allocation to refuse, counted from the start of pro_http_attach, and how many that made. */
static atomic_uint refused_allocation, attach_allocations;
static _Thread_local bool is_attaching;

static void *allocate_all_but_one(void *state, size_t size) {
    if (is_attaching && attach_allocations++ == refused_allocation)
        return NULL;
    return test_allocator()->allocate(state, size);
}

static void attach(pro_handle *socket, size_t index, void *server) {
    (void)index;
    is_attaching = true;
    pro_http_attach(server, socket);
    is_attaching = false;
}

TEST(group, drains_whichever_allocation_failed_for_a_connection) {
    pro_allocator allocator = *test_allocator();
    allocator.allocate = allocate_all_but_one;
    refused_allocation = 0;
    do {
        attach_allocations = 0;
        pro_group *group = test_group(
            (pro_group_options){.size = 1, .loop = &(pro_loop_options){.allocator = &allocator}});
        pro_http_server *server = create_server(0);
        pro_address address, bound;
        CHECK_OK(pro_address_parse(&address, "127.0.0.1:0"));
        CHECK_OK(pro_group_listen(group, &address, attach, server, NULL, &bound));
        call *endless = send_call(visit_group(loop, &bound, HTTP1), "GET /wait", NULL);
        SLEEP_UNTIL(loop, waiting || endless->client->error);
        pro_group_drain(group, PRO_FOREVER);
        CHECK_OK(pro_block_on(loop, pro_group_wait(group)));
        if (waiting)
            CHECK_REPLY(endless, 200, "stopped");
        pro_http_server_release(server);
    } while (refused_allocation++ < attach_allocations);
}
