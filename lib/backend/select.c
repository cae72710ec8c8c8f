/* Choosing a backend. */
#include "backend/backend.h"
#include "os/inspect.h"

#include <proactor/inspect.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define BACKEND(name)                                                                              \
    { #name, pro__##name##_open, &pro__##name##_hosting }

static const struct {
    const char *name;
    backend_open *open;
    const backend_hosting *hosting;
} backends[] = {PROACTOR_BACKENDS};

enum {
    BACKEND_COUNT = sizeof backends / sizeof *backends
};

/* What every backend on a real system does alike. */

static int64_t perform_on_system(backend *self, const os_call *call) {
    (void)self;
    return pro__os_perform(call);
}

static pro_time read_system_clock(backend *self, bool coarse) {
    (void)self;
    return coarse ? pro__os_coarse_now() : pro__os_now();
}

static backend system_backend = {
    .methods = {.perform = perform_on_system, .now = read_system_clock}};

FAST_THREAD_LOCAL backend *pro__current_backend = &system_backend;

const char *pro_backend_name(size_t index) {
    return index < BACKEND_COUNT ? backends[index].name : NULL;
}

static int open_one(size_t index, const backend_config *config, backend **opened,
                    backend_failure *failure) {
    *failure = (backend_failure){0};
    int error = backends[index].open(config, opened, failure);
    if (!error) {
        (*opened)->methods.perform = perform_on_system;
        (*opened)->methods.now = read_system_clock;
        (*opened)->loopless = &system_backend;
        (*opened)->name = backends[index].name;
        (*opened)->hosting = backends[index].hosting;
        return 0;
    }
    /* A backend that gives no cause of its own lacked something ordinary. */
    bool explained = failure->cause[0];
    if (!explained)
        snprintf(failure->cause, sizeof failure->cause, "%s", strerror(-error));
    if (!failure->advice)
        failure->advice = "check the limits on memory and open files";
    return error == -ENOMEM && !explained ? PRO_ENOMEM : PRO_EBACKEND;
}

int pro__backend_select(const char *name, const backend_config *config, backend **opened,
                        backend_failure *failure) {
    size_t named = 0;
    while (name && named < BACKEND_COUNT && strcmp(name, backends[named].name) != 0)
        named++;
    if (named == BACKEND_COUNT) {
        *failure = (backend_failure){"unknown backend", "choose " PROACTOR_BACKEND_NAMES};
        return PRO_EBACKEND;
    }
    if (pro__current_backend->open)
        return error_of_outcome(pro__current_backend->open(config, opened, failure));
    if (name)
        return open_one(named, config, opened, failure);
    int error = open_one(0, config, opened, failure);
    for (size_t i = 1; error == PRO_EBACKEND && i < BACKEND_COUNT; i++)
        error = open_one(i, config, opened, &(backend_failure){0});
    return error;
}
