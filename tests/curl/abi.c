#include "support/test.h"

#include <proactor/curl.h>

BARE_TEST(abi, keeps_the_size_of_the_options) {
    CHECK_EQ(sizeof(pro_curl_options), 64);
}
