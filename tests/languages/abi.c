#include "support/test.h"

#include <proactor/ffi.h>

BARE_TEST(abi, keeps_the_layout_of_an_ffi_op) {
    CHECK_EQ(sizeof(pro_ffi_op), 344);
    CHECK_EQ(offsetof(pro_ffi_op, op), 0);
}
