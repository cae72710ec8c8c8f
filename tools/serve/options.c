#include "options.h"

#include "server.h"

#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#define USAGE "usage: proactor-serve [--listen HOST:PORT] [--timeout SECONDS] DIR\n"
#define DEFAULT_ADDRESS "127.0.0.1:8080"

enum {
    LONGEST_TIMEOUT_SECONDS = 24 * 60 * 60
};

static _Noreturn void exit_with_help(void) {
    printf(USAGE
           "\n"
           "Serves the files in DIR, and nothing outside it, to HTTP/1 GET and HEAD requests.\n"
           "\n"
           "  --listen HOST:PORT  IPV4:PORT, [IPV6]:PORT, localhost:PORT or unix:PATH; port 0\n"
           "                      picks a free one (default " DEFAULT_ADDRESS ")\n"
           "  --timeout SECONDS   how long a connection may be idle, a request take to arrive,\n"
           "                      or a reply stall (default %d)\n"
           "  --help              print this and exit\n"
           "\n"
           "A request's path and query may take %d bytes, and its whole head %d.\n"
           "PROACTOR_BACKEND=uring|epoll|poll chooses the backend.\n",
           DEFAULT_TIMEOUT_SECONDS, TARGET_LIMIT, HEAD_LIMIT);
    exit(0);
}

static _Noreturn void exit_with_usage(void) {
    fputs(USAGE, stderr);
    exit(2);
}

static pro_address parse_address(const char *text) {
    pro_address address;
    int error = pro_address_parse(&address, text);
    if (error)
        errx(2, "--listen '%s': %s", text, pro_strerror(error));
    return address;
}

static pro_time parse_timeout(const char *text) {
    char *end;
    double seconds = strtod(text, &end);
    if (*end || !(seconds >= 0.001 && seconds <= LONGEST_TIMEOUT_SECONDS))
        errx(2, "--timeout '%s': expected 0.001 to %d seconds", text, LONGEST_TIMEOUT_SECONDS);
    return (pro_time)(seconds * (double)PRO_SECOND);
}

serve_options options_parse(int argc, char **argv) {
    static const struct option known[] = {{"listen", required_argument, NULL, 'l'},
                                          {"timeout", required_argument, NULL, 't'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    serve_options options = {.address = parse_address(DEFAULT_ADDRESS),
                             .timeout = DEFAULT_TIMEOUT_SECONDS * PRO_SECOND};
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        switch (option) {
        case 'l':
            options.address = parse_address(optarg);
            break;
        case 't':
            options.timeout = parse_timeout(optarg);
            break;
        case 'h':
            exit_with_help();
        default:
            exit_with_usage();
        }
    }
    if (argc - optind != 1) {
        warnx("expected one folder to serve, but got %d", argc - optind);
        exit_with_usage();
    }
    options.folder = argv[optind];
    return options;
}
