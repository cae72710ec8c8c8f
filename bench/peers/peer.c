#include "peer.h"

#include <err.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

static int bind_loopback(int type) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int bound = socket(AF_INET, type | SOCK_NONBLOCK, 0);
    if (bound < 0 || bind(bound, (struct sockaddr *)&address, sizeof address))
        err(EXIT_FAILURE, "cannot bind");
    return bound;
}

int peer_bind_datagrams(void) {
    return bind_loopback(SOCK_DGRAM);
}

int peer_listen(void) {
    signal(SIGPIPE, SIG_IGN);
    int listener = bind_loopback(SOCK_STREAM);
    if (setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) ||
        listen(listener, SOMAXCONN))
        err(EXIT_FAILURE, "cannot listen");
    return listener;
}

void peer_announce(int listener, const char *library, const char *version) {
    struct sockaddr_in address = {0};
    if (getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}))
        err(EXIT_FAILURE, "getsockname");
    printf("listening on 127.0.0.1:%d (%s %s)\n", ntohs(address.sin_port), library, version);
    fflush(stdout);
}

static int setting(const char *name, int fallback) {
    const char *text = getenv(name);
    int value = text ? (int)strtol(text, NULL, 10) : 0;
    return value > 0 ? value : fallback;
}

int peer_connections(void) {
    return setting("BENCH_CONNECTIONS", 256);
}

int peer_message_size(void) {
    return setting("BENCH_MESSAGE_SIZE", 64);
}

bool peer_uses_datagrams(void) {
    return setting("BENCH_DATAGRAMS", 0);
}

size_t peer_write_limit(void) {
    return setting("BENCH_WRITE_EACH_REPLY", 0) ? (size_t)peer_message_size() : SIZE_MAX;
}

void *peer_allocate(size_t size) {
    void *block = malloc(size);
    if (!block)
        err(EXIT_FAILURE, "malloc");
    return block;
}

void peer_check(int result, const char *what) {
    if (result < 0)
        errx(EXIT_FAILURE, "%s: %s", what, strerror(-result));
}
