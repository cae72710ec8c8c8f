#include "support/test.h"

#include <stddef.h>

BARE_TEST(abi, a_volume_is_described_in_a_fixed_layout) {
    CHECK_EQ(sizeof(pro_volume_info), 128);
    CHECK_EQ(offsetof(pro_volume_info, reserved), 72);
}
