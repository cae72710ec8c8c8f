/* The private interface that libproactor gives to the libproactor-sim of its own release. */
#ifndef PROACTOR_EXPORT_SIMULATOR_H
#define PROACTOR_EXPORT_SIMULATOR_H

#include "backend/backend.h"
#include "os/fiber/continuation.h"
#include "os/substitute.h"

#include <proactor/fiber.h>

/* The library's thread-local variables, of which each simulated thread has its own. */
typedef struct thread_state {
    backend *backend;
    const os_substitute *substitute;
    const pro_allocator *allocator;
    pro_fiber *fiber;
} thread_state;

typedef struct simulator_interface {
    /* Exchanges the calling thread's state with `saved`. */
    void (*swap_thread_state)(thread_state *saved);
    char *(*stack_map)(size_t size);
    void (*stack_unmap)(char *memory, size_t size);
    bool (*stack_guard)(char *guard, size_t size);
    bool (*continuation_init)(continuation *self, void *bottom, size_t size,
                              int (*function)(continuation *self));
    void (*continuation_destroy)(continuation *self);
    int (*continuation_switch)(continuation *self, int to, int status);
} simulator_interface;

/* NULL unless `version` is this library's. */
PRO_API const simulator_interface *pro_private_simulator_interface(const char *version);

#endif
