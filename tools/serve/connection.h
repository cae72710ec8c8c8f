/* A connection: it receives requests and answers them in order until either side closes. */
#ifndef SERVE_CONNECTION_H
#define SERVE_CONNECTION_H

#include "server.h"

/* Takes over `socket`, and releases it when the connection ends. */
void connection_start(server *owner, pro_handle *socket);

/* Closes the idle connections, and each of the others after its reply. */
void connection_stop_all(server *owner);

#endif
