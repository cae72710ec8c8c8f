/* The sizes that programs have compiled in. */
#include "support/test.h"

#include <proactor/http_files.h>

BARE_TEST(abi, keeps_the_sizes_of_its_structs) {
    if (sizeof(void *) != 8)
        SKIP("the sizes are those of 64-bit systems");
    CHECK_EQ(sizeof(pro_http_text), 16);
    CHECK_EQ(sizeof(pro_http_field), 16);
    CHECK_EQ(sizeof(pro_http_options), 240);
    CHECK_EQ(sizeof(pro_http_files_options), 88);
}
