#include "options.h"

#include "harness/contest.h"

#include <proactor/proactor.h>

#include <err.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static const char usage[] =
    "Usage: proactor-bench [OPTION...] [WORKLOAD...]\n"
    "Measures libproactor against its peers in shuffled, paired rounds. Every workload\n"
    "runs unless some are named, which takes about 25 minutes. Names may be shell\n"
    "patterns, such as 'echo*'.\n"
    "\n"
    "  --quick                which model to choose here, in under 40 seconds\n"
    "  --list                 name the workloads and their contestants\n"
    "  --only CONTESTANT,...  run these contestants\n"
    "  --all                  run every contestant, not each workload's usual ones\n"
    "  --baseline CONTESTANT  show the ratios to this one\n"
    "  --against BUILD        also run another build's servers, as NAME" OTHER_BUILD_SUFFIX "\n"
    "  --targets              also judge the project's own targets\n"
    "\n"
    "  --json FILE            also write the machine and every round's figures\n"
    "  --html FILE            also write one self-contained page with charts\n"
    "  --markdown FILE        also write the tables in Markdown\n"
    "  --update               keep the other workloads' tables in that Markdown file\n"
    "  --svg FILE             also write the first workload's chart\n"
    "\n"
    "Each workload has its own defaults for these, and its targets assume them:\n"
    "  --seconds N            for all of a workload's rounds\n"
    "  --rounds N             rounds to measure\n"
    "  --round-ms N           one contestant's time in a round\n"
    "  --connections N        at most 10000\n"
    "  --size BYTES           of a message; at most 64K\n"
    "  --rate N               requests a second, in the latency workloads\n"
    "  --server-cores N       CPUs for each echo server (1)\n"
    "  --epoll-client         apply ping-pong through epoll, not io_uring\n"
    "\n"
    "  --version, --help\n"
    "\n"
    "Exits with 0 even if a target is missed, 1 if a contestant failed or a file could\n"
    "not be written, 2 for bad arguments, and 77 if every contestant was skipped.\n";

enum {
    FIRST_FORMAT = 256
};

static const struct option known[] = {
    {"quick", no_argument, NULL, 'q'},
    {"list", no_argument, NULL, 'l'},
    {"only", required_argument, NULL, 'o'},
    {"all", no_argument, NULL, 'a'},
    {"baseline", required_argument, NULL, 'b'},
    {"against", required_argument, NULL, 'g'},
    {"targets", no_argument, NULL, 'T'},
    {"update", no_argument, NULL, 'u'},
    {"seconds", required_argument, NULL, 'S'},
    {"json", required_argument, NULL, FIRST_FORMAT + OUTPUT_JSON},
    {"html", required_argument, NULL, FIRST_FORMAT + OUTPUT_HTML},
    {"markdown", required_argument, NULL, FIRST_FORMAT + OUTPUT_MARKDOWN},
    {"svg", required_argument, NULL, FIRST_FORMAT + OUTPUT_SVG},
    {"rounds", required_argument, NULL, 'r'},
    {"round-ms", required_argument, NULL, 'm'},
    {"connections", required_argument, NULL, 'c'},
    {"size", required_argument, NULL, 's'},
    {"rate", required_argument, NULL, 't'},
    {"server-cores", required_argument, NULL, 'p'},
    {"epoll-client", no_argument, NULL, 'e'},
    {"version", no_argument, NULL, 'v'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

/* `kilo` is what a K after the number multiplies it by. */
static int parse_number(const char *option, int most, int kilo) {
    char *end = NULL;
    long value = strtol(optarg, &end, 10);
    bool thousands = !strcasecmp(end, "k") || !strcasecmp(end, "kb") || !strcasecmp(end, "kib");
    if ((*end && !thousands) || value < 1 || value > most / (thousands ? kilo : 1))
        errx(EXIT_USAGE, "%s takes a number from 1 to %d, not '%s'", option, most, optarg);
    return (int)value * (thousands ? kilo : 1);
}

/* A build keeps its programs in bin. The path is absolute, since some servers change folder. */
static const char *find_programs(const char *build) {
    static char folder[PATH_MAX];
    char bin[PATH_MAX];
    snprintf(bin, sizeof bin, "%s/bin", build);
    if (!realpath(bin, folder) && !realpath(build, folder))
        err(EXIT_USAGE, "--against: cannot use '%s'", build);
    return folder;
}

static void take_option(options *self, int code) {
    settings *given = &self->given;
    switch (code) {
    case 'q':
        self->quick = true;
        break;
    case 'l':
        self->list = true;
        break;
    case 'o':
    case 'a':
        if (given->only)
            errx(EXIT_USAGE, "give --all or one --only, with commas between the names");
        given->only = code == 'a' ? "*" : optarg;
        break;
    case 'b':
        given->baseline = optarg;
        break;
    case 'g':
        if (given->other_build)
            errx(EXIT_USAGE, "give one --against");
        given->other_build = find_programs(optarg);
        break;
    case 'T':
        self->targets = true;
        break;
    case 'u':
        self->update = true;
        break;
    case 'S':
        given->seconds = parse_number("--seconds", 3600, 1000);
        break;
    case 'r':
        given->rounds = parse_number("--rounds", MAX_ROUNDS, 1000);
        break;
    case 'm':
        given->round_ns = (int64_t)parse_number("--round-ms", 60000, 1000) * 1000000;
        break;
    case 'c':
        given->connections = parse_number("--connections", MAX_CONNECTIONS, 1000);
        break;
    case 's':
        given->message_size = parse_number("--size", 65536, 1024);
        break;
    case 't':
        given->rate = parse_number("--rate", 1000000, 1000);
        break;
    case 'p':
        given->server_cores = parse_number("--server-cores", 1024, 1000);
        break;
    case 'e':
        given->epoll_client = true;
        break;
    case 'v':
        printf("proactor-bench %s\n", pro_version());
        exit(EXIT_SUCCESS);
    case 'h':
        fputs(usage, stdout);
        exit(EXIT_SUCCESS);
    default:
        if (code < FIRST_FORMAT)
            errx(EXIT_USAGE, "see --help");
        self->paths[code - FIRST_FORMAT] = optarg;
    }
}

options parse_options(int argc, char **argv) {
    options self = {.given.server_cores = 1};
    for (int code; (code = getopt_long(argc, argv, "h", known, NULL)) != -1;)
        take_option(&self, code);
    self.workloads = argv + optind;
    if (self.quick && (self.workloads[0] || self.given.only))
        errx(EXIT_USAGE, "--quick chooses its own workloads and contestants");
    if (self.update && !self.paths[OUTPUT_MARKDOWN])
        errx(EXIT_USAGE, "--update needs --markdown FILE");
    return self;
}
