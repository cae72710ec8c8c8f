#include "server.h"

#include <proactor/tls.h>

bool pro__http_has_tls(void) {
    return true;
}

int pro__http_wrap_tls(pro_tls_config *config, pro_handle **socket) {
    pro_handle *wrapped;
    int error = pro_tls_wrap(config, *socket, NULL, &wrapped);
    if (!error) {
        pro_handle_release(*socket);
        *socket = wrapped;
    }
    return error;
}
