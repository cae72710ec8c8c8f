/* tests/model on a simulated host, where a seed fixes the timing too. */
#include "model/world.h"
#include "support/simulation.h"

static int run_model(void *seed) {
    run_once((*(uint64_t *)seed)++);
    CHECK_EQ(memory_in_use(), 0);
    return 0;
}

static void scenario(pro_sim *sim, void *seed) {
    pro_sim_add_host(sim, &(pro_sim_host_options){.name = "model", run_model, seed});
    INJECT(sim, PRO_SIM_SHORT_TRANSFER, .rate = 0.2);
    INJECT(sim, PRO_SIM_SLOW_DISK, .rate = 0.05, .duration = MS);
}

BARE_TEST(model, random_use_keeps_the_contract) {
    world.plan = &(model_plan){.simulated = true};
    world.pattern = test_pattern(PATTERN_SIZE);
    world.file_path = "file";
    world.socket_path = "socket";
    check_seeds(scenario, &(uint64_t){0}, 12);
    CHECK_GE(world.bytes_compared, 1000000);
}
