/* Threads and their locks. */
#include "os/cpus.h"
#include "os/posix/posix.h"
#include "os/substitute.h"
#include "os/system.h"

#include <sched.h>
#include <signal.h>

int pro__os_thread_start(os_thread *thread, const char *name, void *(*run)(void *), void *arg) {
    if (os_is_simulated())
        return pro__os_substitute->thread_start(thread, name, run, arg);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    /* A blocked fault kills the process without running the program's crash handler. */
    sigdelset(&all, SIGSEGV);
    sigdelset(&all, SIGBUS);
    sigdelset(&all, SIGFPE);
    sigdelset(&all, SIGILL);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pro__os_pin_suspend();
    int error = pthread_create(thread, NULL, run, arg);
    pro__os_pin_resume();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!error)
        pro__posix_name_thread(*thread, name);
    return -error;
}

void pro__os_thread_join(os_thread thread) {
    if (os_is_simulated())
        pro__os_substitute->thread_join(thread);
    else
        pthread_join(thread, NULL);
}

void pro__os_thread_detach(os_thread thread) {
    if (os_is_simulated())
        pro__os_substitute->thread_detach(thread);
    else
        pthread_detach(thread);
}

void pro__os_thread_yield(void) {
    if (os_is_simulated())
        pro__os_substitute->thread_yield();
    else
        sched_yield();
}

void pro__os_mutex_init(os_mutex *mutex) {
    pthread_mutex_init(mutex, NULL);
}

void pro__os_mutex_destroy(os_mutex *mutex) {
    pthread_mutex_destroy(mutex);
}

/* The library holds its locks for far less time than it takes to sleep and be woken. */
void pro__os_lock(os_mutex *mutex) {
    if (os_is_simulated()) {
        pro__os_substitute->lock();
        return;
    }
    for (int pauses = 1; pauses <= 64; pauses *= 2) {
        if (pthread_mutex_trylock(mutex) == 0)
            return;
        for (int i = 0; i < pauses; i++)
            os_pause();
    }
    pthread_mutex_lock(mutex);
}

void pro__os_unlock(os_mutex *mutex) {
    if (os_is_simulated())
        pro__os_substitute->unlock();
    else
        pthread_mutex_unlock(mutex);
}

void pro__os_condition_init(os_condition *condition) {
    pthread_cond_init(condition, NULL);
}

void pro__os_condition_destroy(os_condition *condition) {
    pthread_cond_destroy(condition);
}

void pro__os_condition_wait(os_condition *condition, os_mutex *mutex) {
    if (os_is_simulated())
        pro__os_substitute->condition_wait(condition);
    else
        pthread_cond_wait(condition, mutex);
}

void pro__os_condition_signal(os_condition *condition) {
    if (os_is_simulated())
        pro__os_substitute->condition_wake(condition, false);
    else
        pthread_cond_signal(condition);
}

void pro__os_condition_broadcast(os_condition *condition) {
    if (os_is_simulated())
        pro__os_substitute->condition_wake(condition, true);
    else
        pthread_cond_broadcast(condition);
}
