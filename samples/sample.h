/* What the samples share: a server's PORT argument and first line, and the standard streams. */
#ifndef SAMPLE_H
#define SAMPLE_H

#include <proactor/proactor.h>

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

/* Makes the loopback address with the port in `text`, or says what is wrong with it. */
static inline bool parse_port(const char *text, pro_address *address) {
    char *end;
    unsigned long port = strtoul(text, &end, 10);
    if (*text < '0' || *text > '9' || *end || port > UINT16_MAX) {
        fprintf(stderr, "'%s' is not a port (expected 0 to 65535; 0 picks a free one)\n", text);
        return false;
    }
    pro_address_parse(address, "127.0.0.1:0");
    pro_address_set_port(address, (uint16_t)port);
    return true;
}

/* Prints the listener's address and backend. Flushed, because a script may be waiting for it. */
static inline int announce(const pro_handle *listener) {
    pro_address address;
    int error = pro_socket_local_address(listener, &address);
    if (error)
        return error;
    char text[PRO_ADDRESS_TEXT_SIZE];
    printf("listening on %s (%s)\n", pro_address_format(&address, text),
           pro_loop_describe(pro_handle_loop(listener)).backend);
    fflush(stdout);
    return 0;
}

/* libproactor keeps its descriptors off the numbers of closed standard streams, but other libraries
 * do not. Using a stream that is reserved in this way fails, as it would have. */
static inline bool reserve_standard_streams(void) {
#ifndef _WIN32
    for (int fd = 0; fd <= 2; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", fd == 0 ? O_WRONLY : O_RDONLY) != fd) {
            perror("cannot open /dev/null in place of a closed standard stream");
            return false;
        }
#endif
    return true;
}

#endif
