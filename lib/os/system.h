/* Clocks, threads and wake-ups. Functions in lib/os that can fail return a negated errno. */
#ifndef PROACTOR_OS_SYSTEM_H
#define PROACTOR_OS_SYSTEM_H

#include <proactor/types.h>

pro_time pro__os_now(void);

/* Since 1970 UTC. */
pro_time pro__os_calendar(void);

int pro__os_random(void *data, size_t size);

/* The CPUs that this thread may run on. */
unsigned pro__os_cpu_count(void);

/* Never 0, and unlike a pthread_t not handed to the next thread as soon as this one ends. */
uint64_t pro__os_thread_id(void);

#ifdef PROACTOR_SYSTEM_WINDOWS
typedef void *os_thread;
typedef void *os_mutex;
typedef void *os_condition;
#else
#include <pthread.h>

typedef pthread_t os_thread;
typedef pthread_mutex_t os_mutex;
typedef pthread_cond_t os_condition;
#endif

/* The thread starts with every signal blocked, so it never takes one meant for the program. */
int pro__os_thread_start(os_thread *thread, const char *name, void *(*run)(void *), void *arg);
void pro__os_thread_join(os_thread thread);
void pro__os_thread_detach(os_thread thread);
void pro__os_thread_yield(void);

/* One step of a busy wait. */
static inline void os_pause(void) {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

void pro__os_mutex_init(os_mutex *mutex);
void pro__os_mutex_destroy(os_mutex *mutex);
void pro__os_lock(os_mutex *mutex);
void pro__os_unlock(os_mutex *mutex);

void pro__os_condition_init(os_condition *condition);
void pro__os_condition_destroy(os_condition *condition);
void pro__os_condition_wait(os_condition *condition, os_mutex *mutex);
void pro__os_condition_signal(os_condition *condition);
void pro__os_condition_broadcast(os_condition *condition);

/* A descriptor that another thread can make readable. Every signal is a new edge, so only a
 * level-triggered waiter has to drain it. */
typedef struct os_waker {
    pro_fd fd;
    pro_fd signalled_fd; /* where it takes two */
} os_waker;

int pro__os_waker_open(os_waker *waker);
void pro__os_waker_close(os_waker *waker);
void pro__os_waker_signal(const os_waker *waker); /* async-signal-safe */
void pro__os_waker_drain(const os_waker *waker);

/* Tells a forked child from its parent, usually with one load. */
typedef struct os_fork_guard {
    volatile char *page; /* the kernel zeroes it in a child; NULL where it cannot */
    int64_t process_id;
} os_fork_guard;

void pro__os_fork_guard_open(os_fork_guard *guard);
void pro__os_fork_guard_close(os_fork_guard *guard);
int64_t pro__os_process_id(void);
bool pro__os_process_id_changed(const os_fork_guard *guard);

/* False also where it would take a system call to tell. */
static inline bool os_is_surely_unforked(const os_fork_guard *guard) {
    return guard->page && *guard->page;
}

static inline bool os_has_forked(const os_fork_guard *guard) {
    return guard->page ? !*guard->page : pro__os_process_id_changed(guard);
}

#endif
