/* What the hand-written echo servers share. Each of these exits with a message on failure. */
#ifndef BENCH_PEER_H
#define BENCH_PEER_H

#include <stdbool.h>
#include <stddef.h>

/* Listens on a free loopback port, without blocking. Accepted sockets inherit TCP_NODELAY. */
int peer_listen(void);

/* Binds a UDP socket to a free loopback port. It does not block. */
int peer_bind_datagrams(void);

/* Tells the harness that the server is ready. */
void peer_announce(int listener, const char *library, const char *version);

/* The load that the harness is about to apply. */
int peer_connections(void);
int peer_message_size(void);
bool peer_uses_datagrams(void);

/* The most to hand to one write: a message where each reply must have its own, else SIZE_MAX. */
size_t peer_write_limit(void);

void *peer_allocate(size_t size);

/* For calls that return a negative errno. */
void peer_check(int result, const char *what);

#endif
