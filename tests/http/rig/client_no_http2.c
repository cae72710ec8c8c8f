#include "client.h"

const client_protocol *http2_client(void) {
    SKIP("the tests were built without nghttp2");
}
