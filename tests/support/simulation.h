/* Simulated worlds for tests. A suite that includes this links proactor::sim, and runs ONCE. */
#ifndef TESTS_SUPPORT_SIMULATION_H
#define TESTS_SUPPORT_SIMULATION_H

#include "test.h"

#include <proactor/sim.h>

#define MS PRO_MILLISECOND

/* Defines a host's main function, whose body runs in a fiber on a new `loop`. */
#define HOST(name)                                                                                 \
    static void name##_body(pro_loop *loop, void *arg);                                            \
    static pro_result name##_fiber(void *arg) {                                                    \
        name##_body(pro_fiber_loop(), arg);                                                        \
        return pro_result_of_error(0);                                                             \
    }                                                                                              \
    static int name(void *arg) {                                                                   \
        return run_host_fiber(name##_fiber, arg);                                                  \
    }                                                                                              \
    static void name##_body(__attribute__((unused)) pro_loop *loop,                                \
                            __attribute__((unused)) void *arg)

/* Adds a host that is called after its main function. The rest are pro_sim_host_options. */
#define ADD_HOST(sim, function, ...)                                                               \
    pro_sim_add_host(sim, &(pro_sim_host_options){.name = #function, .main = function, __VA_ARGS__})

#define INJECT(sim, ...) CHECK_OK(pro_sim_inject(sim, &(pro_sim_fault){.kind = __VA_ARGS__}))

/* The process ends with the fiber, so the loop and its handles need no cleaning up. */
static inline int run_host_fiber(pro_fiber_fn *function, void *arg) {
    pro_loop *loop;
    int error = pro_loop_create(&loop, NULL, NULL);
    return error ? error : pro_block_on(loop, pro_fiber_run(function, arg, NULL)).error;
}

static inline void destroy_world(void *sim) {
    pro_sim_destroy(sim);
}

/* It is destroyed when the test ends. */
static inline pro_sim *test_world(pro_sim_options options) {
    pro_sim *sim;
    CHECK_OK(pro_sim_create(&sim, &options));
    test_cleanup(destroy_world, sim);
    return sim;
}

static inline pro_handle *await_handle(pro_request request) {
    pro_result result = pro_await(request);
    CHECK_OK(result);
    return result.handle;
}

static inline pro_time world_time(void) {
    return pro_sim_now(pro_sim_current());
}

/* Runs that many seeds, all of which must pass. A failure is reported, and writes no file. */
static inline void check_seeds(pro_sim_scenario *scenario, void *arg, uint64_t seeds) {
    CHECK_OK(pro_sim_explore(scenario, arg, &(pro_sim_plan){.seeds = seeds, .folder = ""}, NULL));
}

typedef struct collected_text {
    char text[32768];
    size_t size;
} collected_text;

/* A pro_text_fn that keeps the start of its text in a collected_text. */
static inline int collect_text(const char *text, size_t size, void *arg) {
    collected_text *all = arg;
    size_t room = sizeof all->text - 1 - all->size;
    size = size < room ? size : room;
    memcpy(all->text + all->size, text, size);
    all->text[all->size += size] = '\0';
    return 0;
}

#endif
