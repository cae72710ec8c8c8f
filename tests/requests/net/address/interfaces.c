/* As much of a backend as the address parser needs, so that it links without the library. */
#include "backend/backend.h"

#include <net/if.h>
#include <stdlib.h>

static int64_t perform(backend *self, const os_call *call) {
    (void)self;
    if (call->code == CALL_INTERFACE_INDEX)
        return if_nametoindex(call->data);
    return if_indextoname(call->value, call->data) ? 0 : -ENXIO;
}

static backend interfaces = {.methods.perform = perform};

FAST_THREAD_LOCAL backend *pro__current_backend = &interfaces;

int64_t pro__perform_compound(backend *self, const os_call *call) {
    (void)self, (void)call;
    abort();
}
