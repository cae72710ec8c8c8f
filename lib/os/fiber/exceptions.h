/* The exceptions that C++ code is throwing or handling. A C++ runtime keeps them for each thread,
 * so every switch between stacks has to exchange them. The library needs no such runtime itself: it
 * uses those that the process has loaded. */
#ifndef PROACTOR_OS_FIBER_EXCEPTIONS_H
#define PROACTOR_OS_FIBER_EXCEPTIONS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* A process has several if it mixes libstdc++ and libc++, or if plugins bring their own. */
enum {
    MOST_CXX_RUNTIMES = 4
};

/* __cxa_eh_globals of the Itanium C++ ABI, section 2.2.2. */
typedef struct exception_state {
    void *caught;
    unsigned uncaught;
#if defined(__arm__) && !defined(__ARM_DWARF_EH__) && !defined(__USING_SJLJ_EXCEPTIONS__) &&       \
    !defined(__APPLE__)
    void *propagating; /* 32-bit Arm's own exception ABI adds this */
#endif
} exception_state;

/* A runtime's __cxa_get_globals, which gives the calling thread's state. */
typedef exception_state *cxx_runtime(void);

/* Points to a word that is NULL for as long as the process cannot have a runtime. */
extern _Atomic(void *const *) pro__cxx_hint;

static inline bool cxx_may_be_loaded(void) {
    void *const *hint = atomic_load_explicit(&pro__cxx_hint, memory_order_acquire);
    return __atomic_load_n(hint, __ATOMIC_RELAXED);
}

/* Exchanges the thread's exceptions with `saved`. */
void pro__exceptions_swap(exception_state saved[MOST_CXX_RUNTIMES]);

bool pro__cxx_is_known(void);

/* For pro__cxx_search. The runtime must stay loaded. NULL and repeats are ignored. */
void pro__cxx_add(cxx_runtime *runtime);

/* Gives the word that the hint points to, unless a runtime is known. */
void pro__cxx_set_hint(void *const *hint);

/* One of the cxx_search_* files provides these two. Any thread. */

/* Whether code may have been loaded since the last search. It is cheap. */
bool pro__cxx_search_is_due(void);

/* It calls the dynamic loader, which needs much stack. */
void pro__cxx_search(void);

#endif
