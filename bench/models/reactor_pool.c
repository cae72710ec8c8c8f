/* Reactor with a thread pool, or half-sync/half-async: one thread waits, and queues each ready
 * socket for a worker. A slow request holds up one worker, and every request pays for the queue. */
#include "model.h"

#include <pthread.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    WORKERS_PER_CPU = 8,
    QUEUE_SIZE = 16384 /* more than there are sockets, and each is in it once at most */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t filled = PTHREAD_COND_INITIALIZER;
static int queue[QUEUE_SIZE];
static unsigned added, taken;

static void work(int poller) {
    for (;;) {
        pthread_mutex_lock(&lock);
        while (taken == added)
            pthread_cond_wait(&filled, &lock);
        int socket = queue[taken++ % QUEUE_SIZE];
        pthread_mutex_unlock(&lock);

        if (model_serve_once(socket))
            model_watch(poller, EPOLL_CTL_MOD, socket, EPOLLIN | EPOLLONESHOT);
        else
            close(socket);
    }
}

int main(void) {
    int listener = model_listen("one-shot epoll, and eight workers for each CPU");
    int poller = model_create_poller();
    model_watch(poller, EPOLL_CTL_ADD, listener, EPOLLIN);
    for (int left = WORKERS_PER_CPU * model_cpus(); left > 0; left--)
        model_spawn(work, poller);
    for (;;) {
        struct epoll_event events[1024];
        int count = epoll_wait(poller, events, sizeof events / sizeof *events, -1);
        pthread_mutex_lock(&lock);
        for (int i = 0; i < count; i++)
            if (events[i].data.fd == listener)
                model_watch(poller, EPOLL_CTL_ADD, model_accept(listener), EPOLLIN | EPOLLONESHOT);
            else
                queue[added++ % QUEUE_SIZE] = events[i].data.fd;
        pthread_mutex_unlock(&lock);
        for (int i = 0; i < count; i++)
            pthread_cond_signal(&filled);
    }
}
