#include "support/test.h"

BARE_TEST(abi, struct_sizes_are_pinned) {
    if (sizeof(void *) != 8)
        SKIP("sizes are pinned for 64-bit targets only");
    CHECK_EQ(sizeof(pro_payload), 16);
    CHECK_EQ(sizeof(pro_subscribe_options), 64);
    CHECK_EQ(sizeof(pro_topic_stats), 64);
    CHECK_EQ(sizeof(pro_connection), 32);
    CHECK_EQ(sizeof(pro_connection_pool_options), 96);
    CHECK_EQ(sizeof(pro_connection_pool_stats), 128);
    CHECK_EQ(sizeof(pro_retry_options), 96);
}
