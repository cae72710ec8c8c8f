#include "export/simulator.h"
#include "async/fiber/fiber.h"
#include "base/memory.h"
#include "os/fiber/stack.h"

#include <proactor/inspect.h>

#include <string.h>

static void swap_thread_state(thread_state *saved) {
    thread_state current = {pro__current_backend, pro__os_substitute, pro__default_allocator,
                            pro__current_fiber};
    pro__current_backend = saved->backend;
    pro__os_substitute = saved->substitute;
    pro__default_allocator = saved->allocator;
    pro__current_fiber = saved->fiber;
    *saved = current;
}

const simulator_interface *pro_private_simulator_interface(const char *version) {
    static const simulator_interface functions = {.swap_thread_state = swap_thread_state,
                                                  .stack_map = pro__stack_map,
                                                  .stack_unmap = pro__stack_unmap,
                                                  .stack_guard = pro__stack_guard,
                                                  .continuation_init = pro__continuation_init,
                                                  .continuation_destroy = pro__continuation_destroy,
                                                  .continuation_switch = continuation_switch};
    return strcmp(version, pro_version()) == 0 ? &functions : NULL;
}
