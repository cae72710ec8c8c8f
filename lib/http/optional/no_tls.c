#include "server.h"

bool pro__http_has_tls(void) {
    return false;
}

int pro__http_wrap_tls(struct pro_tls_config *config, pro_handle **socket) {
    (void)config, (void)socket;
    return PRO_ENOTSUP;
}
