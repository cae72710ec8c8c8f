/* On macOS the C++ runtime is the system's, and libSystem loads it into every process. */
#include "os/fiber/exceptions.h"

#include <dlfcn.h>

static void *const nothing_more = NULL;
static atomic_bool searched;

bool pro__cxx_search_is_due(void) {
    return !searched;
}

void pro__cxx_search(void) {
    pro__cxx_add((cxx_runtime *)dlsym(RTLD_DEFAULT, "__cxa_get_globals"));
    pro__cxx_set_hint(&nothing_more);
    searched = true;
}
