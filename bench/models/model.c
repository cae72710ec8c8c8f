#include "model.h"

#include "peers/job.h"
#include "peers/peer.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>

enum {
    BUFFER_SIZE = 128 * 1024,
    STACK_SIZE = 512 * 1024
};

int model_listen(const char *description) {
    job_prepare();
    int listener = peer_listen();
    fcntl(listener, F_SETFL, 0);
    peer_announce(listener, "model:", description);
    return listener;
}

int model_accept(int listener) {
    int socket;
    while ((socket = accept(listener, NULL, NULL)) < 0)
        if (errno != ECONNABORTED)
            err(EXIT_FAILURE, "accept");
    return socket;
}

bool model_serve_once(int socket) {
    char buffer[BUFFER_SIZE];
    ssize_t size = recv(socket, buffer, sizeof buffer, 0);
    if (size <= 0)
        return false;
    job_answer(buffer, (size_t)size);
    return send(socket, buffer, (size_t)size, 0) == size;
}

typedef struct task {
    void (*function)(int);
    int number;
} task;

static void *run_task(void *arg) {
    task copy = *(task *)arg;
    free(arg);
    copy.function(copy.number);
    return NULL;
}

void model_spawn(void (*function)(int), int number) {
    task *work = peer_allocate(sizeof *work);
    *work = (task){function, number};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t thread;
    peer_check(-pthread_create(&thread, &attributes, run_task, work), "cannot start a thread");
    pthread_attr_destroy(&attributes);
}

int model_cpus(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        err(EXIT_FAILURE, "sched_getaffinity");
    return CPU_COUNT(&allowed);
}

int model_create_poller(void) {
    int poller = epoll_create1(0);
    if (poller < 0)
        err(EXIT_FAILURE, "epoll_create1");
    return poller;
}

void model_watch(int poller, int operation, int socket, uint32_t events) {
    struct epoll_event event = {.events = events, .data.fd = socket};
    if (epoll_ctl(poller, operation, socket, &event) != 0)
        err(EXIT_FAILURE, "epoll_ctl");
}
