/* What the servers on libproactor share. Each of these exits with a message on failure. */
#ifndef BENCH_OURS_H
#define BENCH_OURS_H

#include <proactor/proactor.h>

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

static inline void ours_check(int error, const char *what) {
    if (error)
        errx(EXIT_FAILURE, "%s: %s", what, pro_strerror(error));
}

static inline pro_loop *ours_create_loop(const pro_loop_options *options) {
    pro_loop *loop;
    pro_reason why;
    if (pro_loop_create(&loop, options, &why))
        errx(EXIT_FAILURE, "%s", why.text);
    return loop;
}

static inline void ours_announce(const pro_address *address, const char *backend) {
    printf("listening on 127.0.0.1:%d (%s)\n", pro_address_port(address), backend);
    fflush(stdout);
}

/* Binds a free loopback port, and tells the harness. */
static inline pro_handle *ours_listen(pro_loop *loop, bool datagram) {
    pro_socket_options options = {.no_delay = true, .datagram = datagram};
    pro_result listener = pro_block_on(loop, pro_listen("127.0.0.1:0", &options));
    ours_check(listener.error, "cannot listen");
    pro_address address;
    ours_check(pro_socket_local_address(listener.handle, &address), "no address");
    ours_announce(&address, pro_loop_describe(loop).backend);
    return listener.handle;
}

#endif
