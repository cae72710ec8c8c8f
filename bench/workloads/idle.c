/* How much an echo server's user memory grows with each connection that is waiting to receive. */
#include "echo/client.h"
#include "echo/servers.h"
#include "harness/server.h"
#include "workloads/workloads.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FEW = 1000,
    MANY = 10000,
    SPARE_DESCRIPTORS = 100,
    BATCH = 25,
    WARM_UP_BATCHES = 400
};
enum {
    HEAP_FEW,
    RESIDENT_FEW,
    HEAP_MANY,
    RESIDENT_MANY
};

static const metric metrics[] = {
    [HEAP_FEW] = {"heap at 1,000", .if_missing = HEAP_PROBE_NEEDS},
    [RESIDENT_FEW] = {.heading = "resident at 1,000"},
    [HEAP_MANY] = {.heading = "heap at 10,000"},
    [RESIDENT_MANY] = {.heading = "resident at 10,000"},
    {0},
};

static const target targets[] = {
    {"handlers-uring", HEAP_FEW, AT_MOST, 512, {0}},
    {"handlers-uring", HEAP_MANY, AT_MOST, 512, {0}},
    {"handlers-epoll", HEAP_FEW, AT_MOST, 512, {0}},
    {"handlers-epoll", HEAP_MANY, AT_MOST, 512, {0}},
    {0},
};

/* The first batch warms the server up and is not counted. */
typedef struct crowd {
    server server;
    int count;
    int sockets[BATCH + MANY];
} crowd;

/* On failure these set errno. */
static bool send_to_each(const int *sockets, int count) {
    for (int i = 0; i < count; i++)
        if (TEMP_FAILURE_RETRY(send(sockets[i], &sockets[i], sizeof(int), MSG_NOSIGNAL)) < 0)
            return false;
    return true;
}

static bool check_replies(const int *sockets, int count) {
    for (int i = 0; i < count; i++) {
        int reply = -1;
        if (TEMP_FAILURE_RETRY(recv(sockets[i], &reply, sizeof reply, MSG_WAITALL)) < 0)
            return false;
        if (reply != sockets[i]) {
            errno = EBADMSG;
            return false;
        }
    }
    return true;
}

static bool exchange(const int *sockets, int count) {
    return send_to_each(sockets, count) && check_replies(sockets, count);
}

/* The server finds a whole batch waiting, which is the most that it will meet later. */
static bool exchange_at_once(const crowd *self) {
    siginfo_t stopped;
    pid_t pid = self->server.pid;
    bool sent = kill(pid, SIGSTOP) == 0 &&
                waitid(P_PID, (id_t)pid, &stopped, WSTOPPED | WEXITED | WNOWAIT) == 0 &&
                send_to_each(self->sockets, BATCH);
    return kill(pid, SIGCONT) == 0 && sent && check_replies(self->sockets, BATCH);
}

/* An echo proves that the server has taken a connection on. They come in batches, since poll() pays
 * for every connection in every turn. */
static bool grow(crowd *self, int total) {
    while (self->count < total) {
        int first = self->count;
        for (; self->count < total && self->count < first + BATCH; self->count++) {
            self->sockets[self->count] = echo_connect(self->server.port);
            if (self->sockets[self->count] < 0)
                return false;
        }
        if (!exchange(self->sockets + first, self->count - first))
            return false;
    }
    return true;
}

static bool measure(crowd *self, double *figures) {
    static const struct {
        int connections, heap, resident;
    } steps[] = {{FEW, HEAP_FEW, RESIDENT_FEW}, {MANY, HEAP_MANY, RESIDENT_MANY}};

    /* Shared buffers and rings grow with the largest burst, whatever the number of connections. */
    if (!grow(self, BATCH))
        return false;
    for (int i = 0; i < WARM_UP_BATCHES; i++)
        if (!exchange_at_once(self))
            return false;

    server_usage before = server_measure(&self->server);
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        int connections = steps[i].connections;
        if (!grow(self, BATCH + connections) || !exchange(self->sockets, 1))
            return false;
        server_usage after = server_measure(&self->server);
        figures[steps[i].heap] = (after.heap_bytes - before.heap_bytes) / connections;
        figures[steps[i].resident] = (after.resident_bytes - before.resident_bytes) / connections;
    }
    return true;
}

static outcome inspect(entrant *self, double *figures) {
    struct rlimit files = {0};
    if (getrlimit(RLIMIT_NOFILE, &files) != 0 || files.rlim_cur < MANY + SPARE_DESCRIPTORS)
        return explain(self, OUTCOME_SKIPPED, "needs a descriptor limit (ulimit -n) of %d",
                       MANY + SPARE_DESCRIPTORS);
    if (((const server_program *)self->contestant->config)->iterative)
        return explain(self, OUTCOME_SKIPPED, "it serves one connection at a time");
    crowd state = {0};
    outcome result = server_start(&state.server, self, PROBE_HEAP);
    if (result == OUTCOME_OK && !measure(&state, figures))
        result =
            explain(self, OUTCOME_FAILED, "with %d connections: %s", state.count, strerror(errno));
    server_stop(&state.server);
    for (int i = 0; i < state.count; i++)
        close(state.sockets[i]);
    return result;
}

const workload idle_workload = {
    .name = "idle",
    .summary = "bytes of user memory for each idle connection",
    .contestants = echo_servers,
    .regulars = "*-uring,handlers-epoll,liburing-multishot,epoll,libuv,libevent,asio-epoll",
    .ours = "handlers-*,futures-*,fibers-*,proactor*",
    .metrics = metrics,
    .targets = targets,
    .inspect = inspect,
};
