/* 10,000 peers that send and never read, against a loop with default options. A child process holds
 * their ends, so each side needs 10,000 descriptors. */
#include "support/pressure.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/un.h>
#include <sys/wait.h>

enum {
    PEERS = 10000,
    LARGE_SENDERS = 1000 /* enough to fill the pool, if nothing held them back */
};

static size_t resident_memory(void) {
    char line[128];
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fgets(line, sizeof line, file));
    CHECK_EQ(fclose(file), 0);
    return strtoul(strchr(line, ' '), NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
}

static _Noreturn void play_peers(const struct sockaddr_un *address, int control) {
    static const char data[192 << 10];
    char byte;
    if (read(control, &byte, 1) != 1)
        _exit(1);
    for (int i = 0; i < PEERS; i++) {
        int fd = socket(AF_UNIX, SOCK_STREAM, 0);
        if (connect(fd, (const struct sockaddr *)address, sizeof *address) != 0 ||
            send(fd, data, i < LARGE_SENDERS ? sizeof data : 24 * KIB, MSG_DONTWAIT) <= 0)
            _exit(1);
    }
    _exit(read(control, &byte, 1) != 0);
}

BARE_TEST(crowd, ten_thousand_stalled_peers_leave_room_for_a_healthy_one) {
    need_small_pages();
    allow_descriptors(PEERS + 64);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", test_path("socket"));
    int control[2];
    CHECK_EQ(pipe(control), 0);
    pid_t child = fork();
    CHECK_GE(child, 0);
    close(control[child ? 0 : 1]);
    if (!child)
        play_peers(&address, control[0]);

    pro_loop *loop = test_loop_without_allocator(NULL);
    char name[sizeof address.sun_path + 8];
    snprintf(name, sizeof name, "unix:%s", address.sun_path);
    pro_handle *listener = open_handle(loop, pro_listen(name, NULL));
    CHECK_EQ(write(control[1], "", 1), 1);
    for (int i = 0; i < PEERS; i++) {
        pro_handle *socket = open_handle(loop, pro_accept(listener));
        fill_send_buffer(socket);
        start_echo(socket, true);
    }
    AWAIT(loop, pro_loop_get_stats(loop).buffers_lent >= PEERS);
    run_until_quiet(loop);
    expect_service(loop);
    size_t resident = resident_memory();
    fprintf(stderr, "%d stalled peers on %s: %zu MiB lent, %zu MiB resident\n", PEERS,
            pro_loop_describe(loop).backend, bytes_lent(loop) / MIB, resident / MIB);
    CHECK_LE(bytes_lent(loop), 160 * MIB);
#ifndef TEST_INFLATES_MEMORY
    CHECK_LE(resident, bytes_lent(loop) + 32 * MIB);
#endif

    close(control[1]);
    int status;
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK_EQ(status, 0);
    AWAIT(loop, bytes_lent(loop) == 0);
}
