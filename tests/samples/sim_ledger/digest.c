#include "sim_ledger/scenario.h"
#include "support/simulation.h"

/* Every compiler, sanitizer, C library and processor in CI must get this. A change to the order in
 * which the library or the simulator does things changes it, and then it is updated. */
BARE_TEST(ledger, a_seed_gives_one_digest_on_every_build_and_machine) {
    pro_sim_outcome outcome;
    CHECK_OK(pro_sim_explore(run_bank, &(bank){0}, &(pro_sim_plan){.world.seed = 7, .folder = ""},
                             &outcome));
    CHECK_GE(outcome.faults, 10);
    CHECK_EQ(outcome.digest, UINT64_C(0xab08ba042acd968e));
}
