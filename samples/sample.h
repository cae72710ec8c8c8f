/* Helpers for the samples whose start-up is more than a call to pro_run_server. */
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

/* Prints the listener's address and backend. It flushes, because a script may be waiting. */
static inline int print_address(const pro_handle *listener) {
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

/* Opens /dev/null in place of each closed standard stream, so that no other library gets descriptor
 * 0, 1 or 2. (libproactor never uses them.) It is opened in the wrong direction, so using the
 * stream still fails. */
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
