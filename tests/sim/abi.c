#include "support/simulation.h"

BARE_TEST(abi, struct_sizes_are_pinned) {
    if (sizeof(void *) != 8)
        SKIP("sizes are pinned for 64-bit targets only");
    CHECK_EQ(sizeof(pro_sim_options), 128);
    CHECK_EQ(sizeof(pro_sim_host_options), 160);
    CHECK_EQ(sizeof(pro_sim_fault), 128);
    CHECK_EQ(sizeof(pro_sim_outcome), 640);
    CHECK_EQ(sizeof(pro_sim_plan), 256);
}
