/* Very many idle connections. Their clients are plain descriptors, which cost the loop nothing. */
#include "rig/site.h"

#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    FEW = 1000,
    MANY = 9950 /* both ends of each must fit in the common limit of 20,000 descriptors */
};

static void add_idle_clients(site *server, int *clients, unsigned count) {
    static const char request[] = "GET /hello HTTP/1.1\r\nHost: a\r\n\r\n";
    for (unsigned i = server->finished; i < count; i++) {
        int ends[2];
        pro_handle *socket;
        CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
        clients[i] = ends[1];
        CHECK_EQ(write(ends[1], request, strlen(request)), strlen(request));
        CHECK_OK(pro_adopt(server->loop, ends[0], PRO_ADOPT_OWN | PRO_ADOPT_NONBLOCK, &socket));
        CHECK_OK(pro_http_attach(server->server, socket));
        if (i % 10 == 0 || i + 1 == count)
            await_finished(server, i + 1);
    }
}

/* Without the pool's spare buffers, whose number depends on how the requests were batched. */
static uint64_t bytes_of_connections(pro_loop *loop) {
    uint64_t held = bytes_held(loop);
    return held - pro_loop_get_stats(loop).buffer_bytes_idle;
}

TEST(crowd, holds_under_2_kib_for_each_idle_connection) {
    struct rlimit files;
    CHECK_EQ(getrlimit(RLIMIT_NOFILE, &files), 0);
    files.rlim_cur = 2 * MANY + 100;
    if (setrlimit(RLIMIT_NOFILE, &files) != 0)
        SKIP("it needs 20,000 descriptors");
    if (strcmp(pro_loop_describe(loop).backend, "poll") == 0)
        SKIP("each turn of the poll backend visits every connection");
    stop_clock(loop);
    site *server = plain_site(loop);
    int *clients = test_alloc(MANY * sizeof *clients);
    add_idle_clients(server, clients, 50);
    uint64_t before = bytes_of_connections(loop);
    add_idle_clients(server, clients, FEW);
    uint64_t among_few = (bytes_of_connections(loop) - before) / (FEW - 50);
    add_idle_clients(server, clients, MANY);
    uint64_t among_many = (bytes_of_connections(loop) - before) / (MANY - 50);
    CHECK_EQ(pro_loop_get_stats(loop).buffers_lent, 0);
    CHECK_LE(among_few, 2047);
    CHECK_LE(among_many, among_few * 11 / 10);

    /* They cost no work while they wait, and then all time out. */
    pass_time(loop, 10 * SECOND);
    uint64_t tasks = pro_loop_get_stats(loop).tasks_run;
    pass_time(loop, 40 * SECOND);
    CHECK_EQ(pro_loop_get_stats(loop).tasks_run, tasks);
    pass_time(loop, 11 * SECOND);
    CHECK_OK(pro_loop_run(loop));
    for (unsigned i = 0; i < MANY; i++)
        close(clients[i]);
}
