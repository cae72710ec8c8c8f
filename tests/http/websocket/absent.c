/* For a build without WebSocket. */
#include "peer.h"

TEST(absent, refuses_the_handshake) {
    site *at = open_site(loop, (pro_websocket_options){0});
    CHECK_CONTAINS(read_head(ask(at, UPGRADE "\r\n")), "HTTP/1.1 501 ");
    CHECK_ERROR(at->outcome, PRO_ENOTSUP);
}
