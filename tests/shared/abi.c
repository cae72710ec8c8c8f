#include "support/test.h"

#include <proactor/payload.h>

BARE_TEST(abi, struct_sizes_are_pinned) {
    if (sizeof(void *) != 8)
        SKIP("sizes are pinned for 64-bit targets only");
    CHECK_EQ(sizeof(pro_payload), 16);
}
