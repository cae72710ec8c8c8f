#include "options.h"

#include "quote.h"

#include <proactor/inspect.h>

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#define USAGE "usage: proactor-cp [-r] [--direct] [--sync] [--depth N] SRC... DST\n"

enum {
    DEFAULT_DEPTH = 32,
    GREATEST_DEPTH = 1024
};

static void print_help(void) {
    printf(USAGE
           "\n"
           "Copies SRC to DST, or each SRC into the directory DST, with modes, times and holes.\n"
           "\n"
           "  -r, -R, --recursive  copy directories, and recreate symlinks and special files\n"
           "                       instead of reading from them\n"
           "  --direct             bypass the page cache where the file system can\n"
           "  --sync               finish only once the copy is durable\n"
           "  --depth N            files, and blocks, in flight: 1 to %d (default %d)\n"
           "  --help               print this and exit\n"
           "  --version            print the version and exit\n"
           "\n"
           "Shows its progress if standard error is a terminal. Exits with 0 only if everything\n"
           "was copied. PROACTOR_BACKEND=uring|epoll|poll chooses the backend.\n",
           GREATEST_DEPTH, DEFAULT_DEPTH);
}

static _Noreturn void exit_after_printing(void) {
    if (fflush(stdout) == 0)
        exit(EXIT_SUCCESS);
    perror("proactor-cp: standard output");
    exit(EXIT_FAILURE);
}

static _Noreturn void exit_with_usage(void) {
    fputs(USAGE, stderr);
    exit(EXIT_FAILURE);
}

static unsigned parse_depth(const char *text) {
    char *end;
    long depth = strtol(text, &end, 10);
    if (*end || depth < 1 || depth > GREATEST_DEPTH) {
        fprintf(stderr, "proactor-cp: --depth takes 1 to %d, not '", GREATEST_DEPTH);
        print_escaped(stderr, text);
        fputs("'\n", stderr);
        exit(EXIT_FAILURE);
    }
    return (unsigned)depth;
}

cp_options options_parse(int argc, char **argv) {
    static const struct option known[] = {{"recursive", no_argument, NULL, 'r'},
                                          {"direct", no_argument, NULL, 'D'},
                                          {"sync", no_argument, NULL, 'S'},
                                          {"depth", required_argument, NULL, 'N'},
                                          {"help", no_argument, NULL, 'h'},
                                          {"version", no_argument, NULL, 'V'},
                                          {0}};
    cp_options options = {.depth = DEFAULT_DEPTH};
    for (int option; (option = getopt_long(argc, argv, "rRh", known, NULL)) != -1;) {
        switch (option) {
        case 'r':
        case 'R':
            options.recursive = true;
            break;
        case 'D':
            options.direct = true;
            break;
        case 'S':
            options.sync = true;
            break;
        case 'N':
            options.depth = parse_depth(optarg);
            break;
        case 'h':
            print_help();
            exit_after_printing();
        case 'V':
            printf("proactor-cp %s\n", pro_version());
            exit_after_printing();
        default:
            exit_with_usage();
        }
    }
    if (argc - optind < 2) {
        fprintf(stderr, "proactor-cp: missing %s\n", argc > optind ? "destination" : "source");
        exit_with_usage();
    }
    options.sources = argv + optind;
    options.source_count = (size_t)(argc - optind - 1);
    options.destination = argv[argc - 1];
    return options;
}
