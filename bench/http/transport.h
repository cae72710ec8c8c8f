/* A client's blocking socket, with or without TLS. On failure these set errno. */
#ifndef BENCH_HTTP_TRANSPORT_H
#define BENCH_HTTP_TRANSPORT_H

#include <stdbool.h>
#include <stddef.h>

/* Makes a TLS 1.3 handshake that must agree on `protocol`. The socket then stays secure for as long
 * as the process lives. Gives ENOTSUP if the build has no OpenSSL. */
bool transport_secure(int socket, const char *protocol);

bool transport_send(int socket, const void *data, size_t size);

/* Gives 0 on failure. */
size_t transport_receive(int socket, void *data, size_t most);

#endif
