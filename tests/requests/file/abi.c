#include "support/test.h"

#include <stddef.h>

BARE_TEST(abi, a_volume_is_described_in_a_fixed_layout) {
    CHECK_EQ(sizeof(pro_volume_info), 128);
    CHECK_EQ(offsetof(pro_volume_info, reserved), 72);
}

BARE_TEST(abi, a_copy_item_has_a_fixed_layout) {
    CHECK_EQ(sizeof(pro_copy_item), 2 * sizeof(char *) + 32);
    CHECK_EQ(offsetof(pro_copy_item, reserved), 2 * sizeof(char *) + 20);
}
