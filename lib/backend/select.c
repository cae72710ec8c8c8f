/* Choosing a backend. */
#include "backend/backend.h"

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

const char *pro_backend_name(size_t index) {
    return index < BACKEND_COUNT ? backends[index].name : NULL;
}

static int open_one(size_t index, const backend_config *config, backend **opened,
                    backend_failure *failure) {
    *failure = (backend_failure){0};
    int error = backends[index].open(config, opened, failure);
    if (!error) {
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
    if (name) {
        for (size_t i = 0; i < BACKEND_COUNT; i++)
            if (strcmp(name, backends[i].name) == 0)
                return open_one(i, config, opened, failure);
        *failure = (backend_failure){"unknown backend", "choose " PROACTOR_BACKEND_NAMES};
        return PRO_EBACKEND;
    }
    int error = open_one(0, config, opened, failure);
    for (size_t i = 1; error == PRO_EBACKEND && i < BACKEND_COUNT; i++)
        error = open_one(i, config, opened, &(backend_failure){0});
    return error;
}
