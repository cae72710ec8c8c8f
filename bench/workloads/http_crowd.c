/* Very many keep-alive connections: that none fails, and what each costs in memory. */
#include "http/crowd.h"
#include "http/files.h"
#include "workloads/workloads.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
    FEW = 1000,
    MANY = 10000,
    DESCRIPTORS = MANY * 3 / 2, /* proactor-serve keeps a quarter for files */
    FILE_SIZE = 1024,
    PASSES = 3
};
enum {
    ANSWERED,
    RESIDENT_FEW,
    RESIDENT_MANY,
    GROWTH,
    WRK_RATE
};

static http_load load_for(const entrant *self) {
    bool has_handlers = strncmp(self->contestant->name, "api-", 4) == 0;
    return (http_load){.file_size = has_handlers ? 0 : FILE_SIZE};
}

static outcome start(entrant *self) {
    struct rlimit files = {0};
    if (getrlimit(RLIMIT_NOFILE, &files) != 0 || files.rlim_cur < DESCRIPTORS)
        return explain(self, OUTCOME_SKIPPED, "needs a descriptor limit (ulimit -n) of %d",
                       DESCRIPTORS);
    return files_start(self, load_for(self));
}

/* Grows the crowd, and has every connection fetch the file several times. */
static bool serve_crowd(http_crowd *crowd, int size) {
    bool served = http_crowd_grow(crowd, size);
    for (int pass = 0; served && pass < PASSES; pass++)
        served = http_crowd_fetch(crowd);
    return served;
}

static bool measure_memory(const server *subject, http_crowd *crowd, double *figures) {
    if (!serve_crowd(crowd, 1))
        return false;
    double before = server_measure(subject).resident_bytes;
    if (!serve_crowd(crowd, FEW))
        return false;
    figures[RESIDENT_FEW] = (server_measure(subject).resident_bytes - before) / FEW;
    if (!serve_crowd(crowd, MANY))
        return false;
    figures[RESIDENT_MANY] = (server_measure(subject).resident_bytes - before) / MANY;
    figures[GROWTH] = figures[RESIDENT_MANY] / figures[RESIDENT_FEW];
    figures[ANSWERED] = crowd->count;
    return true;
}

static outcome inspect(entrant *self, double *figures) {
    const server *subject = files_server(self);
    int sockets[MANY];
    http_crowd crowd = {.port = subject->port, .load = load_for(self), .sockets = sockets};
    outcome result = OUTCOME_OK;
    if (!measure_memory(subject, &crowd, figures))
        result =
            explain(self, OUTCOME_FAILED, "with %d connections: %s", crowd.count, strerror(errno));
    http_crowd_close(&crowd);

    wrk_totals totals;
    if (result == OUTCOME_OK)
        result = files_load(self, MANY, 7 * self->settings->round_ns, &totals);
    if (result == OUTCOME_OK)
        figures[WRK_RATE] = totals.requests / totals.elapsed_ns * 1e9;
    return result;
}

static const contestant contestants[] = {
    {"serve-uring", &(const file_server){.backend = "uring"}},
    {"serve-epoll", &(const file_server){.backend = "epoll"}},
    {"api-uring", &(const file_server){.backend = "uring"}},
    {"nginx-copy", &(const file_server){.directives = "sendfile off;"}},
    {0},
};

static const metric metrics[] = {
    [ANSWERED] = {.heading = "connections"},
    [RESIDENT_FEW] = {.heading = "bytes at 1,000"},
    [RESIDENT_MANY] = {.heading = "bytes at 10,000"},
    [GROWTH] = {.heading = "growth of each", .decimals = 2},
    [WRK_RATE] = {.heading = "wrk requests/s"},
    {0},
};

/* Any error fails the contestant. "In proportion" allows for pools that grow in steps. */
static const target targets[] = {
    {"serve-uring", ANSWERED, AT_LEAST, MANY, {0}},   {"serve-uring", GROWTH, AT_MOST, 1.1, {0}},
    {"serve-epoll", ANSWERED, AT_LEAST, MANY, {0}},   {"serve-epoll", GROWTH, AT_MOST, 1.1, {0}},
    {"api-uring", ANSWERED, AT_LEAST, MANY, {0}},     {"api-uring", GROWTH, AT_MOST, 1.1, {0}},
    {"api-uring", RESIDENT_MANY, AT_MOST, 2048, {0}}, {0},
};

const workload http_crowd_workload = {
    .name = "http-crowd",
    .summary = "10,000 keep-alive connections, and the resident bytes of each",
    .contestants = contestants,
    .metrics = metrics,
    .targets = targets,
    .start = start,
    .inspect = inspect,
    .stop = files_stop,
};
