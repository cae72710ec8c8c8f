/* Where the server listens: on the sockets that it inherited, or else on its own. */
#ifndef SERVE_LISTEN_H
#define SERVE_LISTEN_H

#include "options.h"

#include <proactor/http.h>

typedef struct listen_setup {
    const serve_options *options;
    pro_loop *loop; /* the main thread's */
    pro_group *group;
    pro_http_server *server;
    pro_address bound; /* of the server's own socket; zeroed if it has none */
} listen_setup;

/* Makes the group accept, and prints each address. Returns false after saying why it cannot. */
bool listen_start(listen_setup *self);

/* Once the group has ended, removes the file of the server's own Unix socket. */
void listen_clean_up(listen_setup *self);

#endif
