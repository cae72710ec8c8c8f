/* The proxy sample, as a process between a client and a server that the test plays. */
#include "support/layers.h"
#include "support/posix.h"

#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

extern char **environ;

typedef struct proxy {
    pid_t pid;
    pro_handle *output; /* standard output and error */
    pro_handle *origin;
    char address[32];
} proxy;

static void kill_if_running(void *arg) {
    const proxy *self = arg;
    if (self->pid && kill(self->pid, SIGKILL) == 0)
        waitpid(self->pid, NULL, 0);
}

static proxy *spawn(pro_loop *loop, const char *target, const char *option, const char *value) {
    proxy *self = test_alloc(sizeof *self);
    int ends[2];
    CHECK(pipe(ends) == 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    const char *words[] = {"proxy", "0", target, option, value, NULL};
    CHECK_EQ(posix_spawn(&self->pid, PROXY_PROGRAM, &actions, NULL, (char **)words, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    self->output = adopt(loop, ends[0], PRO_ADOPT_OWN);
    test_cleanup(kill_if_running, self);
    return self;
}

static const char *next_line(const proxy *self) {
    char *line = test_alloc(256);
    for (char *end = line; end < line + 255 && (end == line || end[-1] != '\n'); end++)
        CHECK_OK(pro_block_on(pro_handle_loop(self->output), pro_read(self->output, end, 1)));
    return line;
}

static int exit_status(proxy *self) {
    int status;
    CHECK_EQ(waitpid(self->pid, &status, 0), self->pid);
    self->pid = 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

static proxy *start_proxy(pro_loop *loop, const char *option, const char *value) {
    pro_handle *origin = tcp_listener(loop);
    pro_address address = address_of(origin);
    char target[32];
    snprintf(target, sizeof target, "127.0.0.1:%d", pro_address_port(&address));
    proxy *self = spawn(loop, target, option, value);
    self->origin = origin;
    CHECK_EQ(sscanf(next_line(self), "listening on %31s", self->address), 1);
    return self;
}

/* `far` is the client and `near` the server. */
static test_pair through(pro_loop *loop, const proxy *self) {
    test_pair pair = {.far = open_handle(loop, pro_connect(self->address, NULL))};
    pair.near = open_handle(loop, pro_accept(self->origin));
    send_text(pair.far, "hello");
    expect_text(pair.near, "hello");
    return pair;
}

/* Its output is over, so it had no complaint, and nor had a sanitizer. */
static void expect_clean_exit(proxy *self) {
    CHECK_ERROR(read_a_byte(self->output), PRO_EOF);
    CHECK_EQ(exit_status(self), 0);
}

TEST(proxy, delivers_8_mib_after_the_clients_half_close) {
    enum {
        SIZE = 8 << 20
    };
    proxy *self = start_proxy(loop, NULL, NULL);
    test_pair pair = through(loop, self);
    CHECK_OK(pro_block_on(loop, pro_shutdown(pair.far)));
    CHECK_ERROR(read_a_byte(pair.near), PRO_EOF);
    char *body = test_pattern(SIZE);
    pro_request reply[] = {pro_write(pair.near, body, SIZE), pro_close(pair.near)};
    start(loop, pro_sequence(reply, NULL, 2));
    expect_bytes(pair.far, body, SIZE);
    CHECK_ERROR(read_a_byte(pair.far), PRO_EOF);
    kill(self->pid, SIGINT);
    expect_clean_exit(self);
}

TEST(proxy, lets_connections_finish_after_a_signal) {
    proxy *self = start_proxy(loop, "--grace", "1000");
    test_pair pair = through(loop, self);
    kill(self->pid, SIGTERM);
    for (int i = 0; i < 20; i++) {
        send_text(pair.near, "still here");
        expect_text(pair.far, "still here");
    }
    pro_handle_close(pair.far);
    CHECK_ERROR(read_a_byte(pair.near), PRO_EOF);
    pro_handle_close(pair.near);
    expect_clean_exit(self);
}

TEST(proxy, resets_what_outlasts_the_grace) {
    proxy *self = start_proxy(loop, "--grace", "0.01");
    test_pair pair = through(loop, self);
    kill(self->pid, SIGTERM);
    CHECK_ERROR(read_a_byte(pair.far), PRO_ECONNRESET);
    CHECK_ERROR(read_a_byte(pair.near), PRO_ECONNRESET);
    expect_clean_exit(self);
}

TEST(proxy, resets_an_idle_connection) {
    proxy *self = start_proxy(loop, "--idle", "0.05");
    pro_time before = pro_now();
    pro_result client = pro_block_on(loop, pro_connect(self->address, NULL));
    CHECK_ERROR(client.error ? client : read_a_byte(keep(client.handle)), PRO_ECONNRESET);
    CHECK_GE(pro_now() - before, 50 * PRO_MILLISECOND);
}

TEST(proxy, passes_on_a_reset) {
    test_pair pair = through(loop, start_proxy(loop, NULL, NULL));
    CHECK_OK(pro_socket_reset(pair.near));
    CHECK_ERROR(read_a_byte(pair.far), PRO_ECONNRESET);
}

TEST(proxy, says_that_the_target_is_down_and_goes_on) {
    char *target = test_alloc(256);
    snprintf(target, 256, "unix:%s", test_path("origin"));
    proxy *self = spawn(loop, target, NULL, NULL);
    CHECK_EQ(sscanf(next_line(self), "listening on %31s", self->address), 1);
    pro_result client = pro_block_on(loop, pro_connect(self->address, NULL));
    CHECK_ERROR(client.error ? client : read_a_byte(keep(client.handle)), PRO_ECONNRESET);
    CHECK_CONTAINS(next_line(self), "cannot connect to unix:");
    self->origin = open_handle(loop, pro_listen(target, NULL));
    through(loop, self);
}

TEST(proxy, refuses_bad_arguments) {
    const struct {
        const char *target, *option, *value, *complaint;
        int status;
    } cases[] = {{NULL, NULL, NULL, "usage: ", 2},
                 {"localhost", "--idle", NULL, "usage: ", 2},
                 {"localhost", "--idle", "nan", "'nan' is not a number of seconds", 2},
                 {"localhost", NULL, NULL, "'localhost' needs a port", 1},
                 {"localhost:99999", NULL, NULL, "cannot use 'localhost:99999'", 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        proxy *self = spawn(loop, cases[i].target, cases[i].option, cases[i].value);
        CHECK_CONTAINS(next_line(self), cases[i].complaint);
        CHECK_EQ(exit_status(self), cases[i].status);
    }
}

TEST(proxy, makes_clients_wait_at_its_descriptor_limit) {
    enum {
        CLIENTS = 60
    };
    allow_descriptors(40); /* which the proxy inherits */
    proxy *self = start_proxy(loop, NULL, NULL);
    allow_descriptors(3 * CLIENTS);
    pro_handle *clients[CLIENTS];
    for (size_t i = 0; i < CLIENTS; i++) {
        clients[i] = open_handle(loop, pro_connect(self->address, NULL));
        send_text(clients[i], "hello");
        CHECK_OK(pro_block_on(loop, pro_shutdown(clients[i])));
    }
    for (size_t i = 0; i < CLIENTS; i++) {
        pro_handle *server = open_handle(loop, pro_accept(self->origin));
        expect_text(server, "hello");
        CHECK_ERROR(read_a_byte(server), PRO_EOF);
        send_text(server, "served");
        pro_handle_close(server);
    }
    for (size_t i = 0; i < CLIENTS; i++)
        expect_text(clients[i], "served");
    kill(self->pid, SIGINT);
    expect_clean_exit(self);
}
