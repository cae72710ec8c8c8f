/* The sizes that programs have compiled in. */
#include "support/test.h"

#include <proactor/http_websocket.h>

BARE_TEST(abi, keeps_the_sizes_of_its_structs) {
    if (sizeof(void *) != 8)
        SKIP("the sizes are those of 64-bit systems");
    CHECK_EQ(sizeof(pro_websocket_options), 128);
    CHECK_EQ(sizeof(pro_websocket_info), 64);
    CHECK_EQ(offsetof(pro_websocket_message, type), 16);
}
