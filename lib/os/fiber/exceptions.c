/* The runtimes found so far. There is no lock, since a search waits for the dynamic loader's, and a
 * constructor that runs fibers holds that. */
#include "os/fiber/exceptions.h"

static _Atomic(cxx_runtime *) runtimes[MOST_CXX_RUNTIMES];

/* Neither word is NULL. */
static void *const not_searched = (void *)&not_searched;
static void *const found = (void *)&found;

_Atomic(void *const *) pro__cxx_hint = &not_searched;

void pro__exceptions_swap(exception_state saved[MOST_CXX_RUNTIMES]) {
    for (size_t i = 0; i < MOST_CXX_RUNTIMES; i++) {
        cxx_runtime *runtime = runtimes[i];
        if (!runtime)
            return;
        exception_state *current = runtime();
        exception_state leaving = *current;
        *current = saved[i];
        saved[i] = leaving;
    }
}

bool pro__cxx_is_known(void) {
    return runtimes[0];
}

void pro__cxx_add(cxx_runtime *runtime) {
    if (!runtime)
        return;
    pro__cxx_hint = &found;
    for (size_t i = 0; i < MOST_CXX_RUNTIMES; i++) {
        cxx_runtime *present = NULL;
        if (atomic_compare_exchange_strong(&runtimes[i], &present, runtime) || present == runtime)
            return;
    }
}

void pro__cxx_set_hint(void *const *hint) {
    void *const *expected = &not_searched;
    atomic_compare_exchange_strong(&pro__cxx_hint, &expected, hint);
}
