#include "common.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

struct test_thread {
    pthread_t id;
    void (*body)(void *arg);
    void *arg;
};

static void *run_thread(void *arg) {
    test_thread *thread = arg;
    thread->body(thread->arg);
    return NULL;
}

test_thread *thread_start(void (*body)(void *arg), void *arg) {
    test_thread *thread = malloc(sizeof *thread);
    CHECK(thread);
    *thread = (test_thread){.body = body, .arg = arg};
    CHECK_EQ(pthread_create(&thread->id, NULL, run_thread, thread), 0);
    return thread;
}

void thread_join(test_thread *thread) {
    CHECK_EQ(pthread_join(thread->id, NULL), 0);
    free(thread);
}

void nap(void) {
    nanosleep(&(struct timespec){.tv_nsec = 200 * PRO_MICROSECOND}, NULL);
}
