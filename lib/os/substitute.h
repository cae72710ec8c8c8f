/* What a simulator puts in the place of the system's threads, wakers and memory. All else that
 * the library asks of a system goes through a backend. Windows has no simulator. */
#ifndef PROACTOR_OS_SUBSTITUTE_H
#define PROACTOR_OS_SUBSTITUTE_H

#include "base/hints.h"
#include "os/system.h"

/* Simulated descriptors start here, so that none is also a real one. */
#define SUBSTITUTE_FD_FIRST (1 << 30)

typedef void os_release_fn(void *resource, size_t size);

/* Each does the job of the pro__os_* function of its name. */
typedef struct os_substitute {
    int (*thread_start)(os_thread *thread, const char *name, void *(*run)(void *), void *arg);
    void (*thread_join)(os_thread thread);
    void (*thread_detach)(os_thread thread);
    void (*thread_yield)(void);
    uint64_t (*thread_id)(void);
    void (*lock)(void);
    void (*unlock)(void);
    void (*condition_wait)(const os_condition *condition);
    void (*condition_wake)(const os_condition *condition, bool all);
    int (*waker_open)(os_waker *waker);
    void (*waker_close)(const os_waker *waker);
    void (*waker_signal)(const os_waker *waker);
    void (*waker_drain)(const os_waker *waker);
    /* The thread looks at a flag that only another can set, so the others need turns. */
    void (*poll)(void);
    /* These say what to release if the process is killed first. Mappings go last. */
    void (*own)(void *resource, os_release_fn *release);
    void (*own_mapping)(void *memory, size_t size);
    void (*disown)(void *resource);
} os_substitute;

/* NULL except on a simulated thread. */
extern FAST_THREAD_LOCAL const os_substitute *pro__os_substitute;

static inline bool os_is_simulated(void) {
    return UNLIKELY(pro__os_substitute);
}

/* A real signal's handler may interrupt a simulated thread, and signal a real waker. */
static inline bool os_waker_is_simulated(const os_waker *waker) {
    return waker->fd >= SUBSTITUTE_FD_FIRST && pro__os_substitute;
}

static inline void os_own(void *resource, os_release_fn *release) {
    if (os_is_simulated())
        pro__os_substitute->own(resource, release);
}

static inline void os_own_mapping(void *memory, size_t size) {
    if (os_is_simulated())
        pro__os_substitute->own_mapping(memory, size);
}

static inline void os_disown(void *resource) {
    if (os_is_simulated())
        pro__os_substitute->disown(resource);
}

#endif
