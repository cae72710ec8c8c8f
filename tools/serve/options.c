#include "options.h"

#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#define USAGE "usage: proactor-serve [--listen HOST:PORT] [OPTION...] DIR\n"
#define DEFAULT_ADDRESS "127.0.0.1:8080"

enum {
    DEFAULT_TIMEOUT_SECONDS = 60,
    DEFAULT_HEADER_TIMEOUT_SECONDS = 20,
    LONGEST_TIMEOUT_SECONDS = 24 * 60 * 60,
    DEFAULT_CONNECTIONS = 16384,
    MOST_CONNECTIONS = 10 * 1000 * 1000
};

static _Noreturn void exit_with_help(void) {
    printf(USAGE
           "\n"
           "Serves the files in DIR, and nothing outside it, to GET and HEAD requests.\n"
           "\n"
           "  --listen HOST:PORT        IPV4:PORT, [IPV6]:PORT, localhost:PORT or unix:PATH; port\n"
           "                            0 picks a free one (default " DEFAULT_ADDRESS ")\n"
           "  --list                    list folders that have no index.html\n"
           "  --log[=FILE]              write an access log to standard output, or to FILE\n"
           "  --cert FILE --key FILE    speak HTTPS, with this PEM certificate chain and key\n"
           "  --threads N               how many loops serve (default: all allowed CPUs)\n"
           "  --max-connections N       more get 503 (default %d, or 3/4 of ulimit -Hn)\n"
           "  --timeout SECONDS         how long a connection may be idle or a reply stall\n"
           "                            (default %d)\n"
           "  --header-timeout SECONDS  how long a request may take to arrive (default %d, or\n"
           "                            --timeout if that is less)\n"
           "  --help                    print this and exit\n"
           "  --version                 print the version and exit\n"
           "\n"
           "A request's path and query may take %d bytes, and its whole head %d.\n"
           "SIGINT or SIGTERM finishes the replies under way and exits; a second cuts them off.\n"
           "SIGHUP reloads the certificate and reopens the log; SIGUSR1 only reopens the log.\n"
           "Sockets passed in LISTEN_FDS and LISTEN_PID, as by systemd, replace --listen.\n"
           "PROACTOR_BACKEND=uring|epoll|poll chooses the backend.\n",
           DEFAULT_CONNECTIONS, DEFAULT_TIMEOUT_SECONDS, DEFAULT_HEADER_TIMEOUT_SECONDS,
           TARGET_LIMIT, HEAD_LIMIT);
    exit(0);
}

static _Noreturn void exit_with_usage(void) {
    fputs(USAGE, stderr);
    exit(2);
}

static pro_address parse_address(const char *value) {
    pro_address address;
    int error = pro_address_parse(&address, value);
    if (error)
        errx(2, "--listen '%s': %s", value, pro_strerror(error));
    return address;
}

static pro_time parse_seconds(const char *option, const char *value) {
    char *end;
    double seconds = strtod(value, &end);
    if (*end || !(seconds >= 0.001 && seconds <= LONGEST_TIMEOUT_SECONDS))
        errx(2, "%s '%s': expected 0.001 to %d seconds", option, value, LONGEST_TIMEOUT_SECONDS);
    return (pro_time)(seconds * (double)PRO_SECOND);
}

static size_t parse_count(const char *option, const char *value, long most) {
    char *end;
    long count = strtol(value, &end, 10);
    if (*end || count < 1 || count > most)
        errx(2, "%s '%s': expected a number from 1 to %ld", option, value, most);
    return (size_t)count;
}

static void take_option(serve_options *options, int option, const char *value) {
    switch (option) {
    case 'a':
        options->address = parse_address(value);
        options->has_address = true;
        break;
    case 'l':
        options->lists_folders = true;
        break;
    case 'g':
        options->logs = true;
        options->log_file = value;
        break;
    case 'c':
        options->certificate_file = value;
        break;
    case 'k':
        options->key_file = value;
        break;
    case 'n':
        options->threads = parse_count("--threads", value, PRO_GROUP_MAX);
        break;
    case 'm':
        options->connection_limit = parse_count("--max-connections", value, MOST_CONNECTIONS);
        break;
    case 't':
        options->timeout = parse_seconds("--timeout", value);
        break;
    case 'r':
        options->header_timeout = parse_seconds("--header-timeout", value);
        break;
    case 'h':
        exit_with_help();
    case 'V':
        printf("proactor-serve %s\n", pro_version());
        exit(0);
    default:
        exit_with_usage();
    }
}

/* A quarter of the descriptors is reserved for files, and for clients that get a 503. */
static void fill_in_defaults(serve_options *options, size_t descriptors) {
    size_t available = descriptors - descriptors / 4;
    if (options->connection_limit > available)
        errx(2, "--max-connections %zu: the descriptor limit (ulimit -Hn) of %zu allows only %zu",
             options->connection_limit, descriptors, available);
    if (!options->connection_limit)
        options->connection_limit =
            available < DEFAULT_CONNECTIONS ? available : DEFAULT_CONNECTIONS;
    options->spare_descriptors = descriptors - options->connection_limit;

    pro_time usual = DEFAULT_HEADER_TIMEOUT_SECONDS * PRO_SECOND;
    if (!options->header_timeout)
        options->header_timeout = options->timeout < usual ? options->timeout : usual;
    if (!options->threads)
        options->threads = pro_cpu_count() < PRO_GROUP_MAX ? pro_cpu_count() : PRO_GROUP_MAX;
}

serve_options options_parse(int argc, char **argv, size_t descriptors) {
    static const struct option known[] = {{"listen", required_argument, NULL, 'a'},
                                          {"list", no_argument, NULL, 'l'},
                                          {"log", optional_argument, NULL, 'g'},
                                          {"cert", required_argument, NULL, 'c'},
                                          {"key", required_argument, NULL, 'k'},
                                          {"threads", required_argument, NULL, 'n'},
                                          {"max-connections", required_argument, NULL, 'm'},
                                          {"timeout", required_argument, NULL, 't'},
                                          {"header-timeout", required_argument, NULL, 'r'},
                                          {"help", no_argument, NULL, 'h'},
                                          {"version", no_argument, NULL, 'V'},
                                          {0}};
    serve_options options = {.address = parse_address(DEFAULT_ADDRESS),
                             .timeout = DEFAULT_TIMEOUT_SECONDS * PRO_SECOND};
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;)
        take_option(&options, option, optarg);
    if (argc - optind != 1) {
        warnx("expected one folder to serve, but got %d%s", argc - optind,
              argc - optind > 1 && options.logs ? " (a log's file is named as --log=FILE)" : "");
        exit_with_usage();
    }
    if (!options.certificate_file != !options.key_file)
        errx(2, "--cert and --key go together; they may name the same file");
    options.folder = argv[optind];
    fill_in_defaults(&options, descriptors);
    return options;
}
