/* proactor-bench: the command line and the table of workloads. */
#include "harness/contest.h"
#include "harness/machine.h"
#include "harness/report.h"
#include "workloads/workloads.h"

#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORKLOAD_ADDRESS(name) &name##_workload,
static const workload *const workloads[] = {EACH_WORKLOAD(WORKLOAD_ADDRESS) NULL};

enum {
    USUAL_ROUNDS = 21,
    EXIT_USAGE = 2,
    EXIT_ALL_SKIPPED = 77
};

static const char usage[] =
    "Usage: proactor-bench [OPTION...] [WORKLOAD...]\n"
    "Measures libproactor against its peers in shuffled, paired rounds.\n"
    "Runs every workload unless some are named.\n"
    "\n"
    "  --rounds N             rounds to measure (21, or fewer if they are slow)\n"
    "  --round-ms N           one contestant's time in a round (300)\n"
    "  --only CONTESTANT,...  leave the other contestants out\n"
    "  --connections N        echo connections (256)\n"
    "  --size BYTES           echo message size (64)\n"
    "  --epoll-client         apply the load through epoll, not io_uring\n"
    "  --list                 name the workloads and their contestants\n"
    "  --help                 show this text\n"
    "\n"
    "Exits with 0 even if a target is missed, 1 if a contestant failed, 2 for bad\n"
    "arguments, and 77 if every contestant was skipped.\n";

static void list_workloads(void) {
    for (const workload *const *work = workloads; *work; work++) {
        printf("%s: %s\n", (*work)->name, (*work)->summary);
        for (const contestant *who = (*work)->contestants; who->name; who++)
            printf("  %s\n", who->name);
    }
}

static int parse_number(const char *option, int most) {
    char *end = NULL;
    long value = strtol(optarg, &end, 10);
    if (*end != '\0' || value < 1 || value > most)
        errx(EXIT_USAGE, "%s takes a number from 1 to %d, not '%s'", option, most, optarg);
    return (int)value;
}

static settings parse_options(int argc, char **argv) {
    static const struct option known[] = {{"rounds", required_argument, NULL, 'r'},
                                          {"round-ms", required_argument, NULL, 'm'},
                                          {"only", required_argument, NULL, 'o'},
                                          {"connections", required_argument, NULL, 'c'},
                                          {"size", required_argument, NULL, 's'},
                                          {"list", no_argument, NULL, 'l'},
                                          {"epoll-client", no_argument, NULL, 'e'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    settings options = {.round_ns = 300000000, .connections = 256, .message_size = 64};
    for (;;) {
        switch (getopt_long(argc, argv, "h", known, NULL)) {
        case -1:
            return options;
        case 'r':
            options.rounds = parse_number("--rounds", MAX_ROUNDS);
            break;
        case 'm':
            options.round_ns = (int64_t)parse_number("--round-ms", 60000) * 1000000;
            break;
        case 'o':
            options.only = optarg;
            break;
        case 'c':
            options.connections = parse_number("--connections", 10000);
            break;
        case 's':
            options.message_size = parse_number("--size", 65536);
            break;
        case 'e':
            options.epoll_client = true;
            break;
        case 'l':
            list_workloads();
            exit(EXIT_SUCCESS);
        case 'h':
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        default:
            errx(EXIT_USAGE, "see --help");
        }
    }
}

/* `names` is the rest of argv. */
static bool is_chosen(const workload *work, char **names) {
    for (char **name = names; *name; name++)
        if (strcmp(*name, work->name) == 0)
            return true;
    return !names[0];
}

static bool has_any_of(const workload *work, const char *list) {
    for (const contestant *who = work->contestants; who->name; who++)
        if (list_contains(list, who->name))
            return true;
    return false;
}

static void check_workload(const char *name) {
    for (const workload *const *work = workloads; *work; work++)
        if (strcmp((*work)->name, name) == 0)
            return;
    errx(EXIT_USAGE, "no workload is called '%s'; see --list", name);
}

static void check_contestants(const char *list, char **names) {
    do {
        int length = (int)strcspn(list, ",");
        char name[64];
        snprintf(name, sizeof name, "%.*s", length, list);
        const workload *const *work = workloads;
        while (*work && !(is_chosen(*work, names) && has_any_of(*work, name)))
            work++;
        if (!*work)
            errx(EXIT_USAGE, "no chosen workload has a contestant called '%s'; see --list", name);
        list += length;
    } while (*list++ == ',');
}

/* Adds each entrant's outcome to `tally`. */
static void run(const workload *work, settings options, int *tally) {
    if (!options.rounds)
        options.rounds = work->usual_rounds ? work->usual_rounds : USUAL_ROUNDS;
    printf("\n== %s: %s\n", work->name, work->summary);
    if (work->describe)
        work->describe(&options);
    fflush(stdout);
    contest *results = contest_run(work, &options);
    if (!results)
        err(EXIT_FAILURE, "cannot run %s", work->name);
    report_print(results);
    for (int i = 0; i < results->count; i++)
        tally[results->records[i].outcome]++;
    free(results);
}

int main(int argc, char **argv) {
    settings options = parse_options(argc, argv);
    char **names = argv + optind;
    for (char **name = names; *name; name++)
        check_workload(*name);
    if (options.only)
        check_contestants(options.only, names);
    if (!machine_prepare(&options))
        err(EXIT_FAILURE, "cannot set the CPU affinity and the descriptor limit");
    machine_describe(&options);

    int tally[OUTCOME_FAILED + 1] = {0};
    for (const workload *const *work = workloads; *work; work++)
        if (is_chosen(*work, names) && (!options.only || has_any_of(*work, options.only)))
            run(*work, options, tally);
    if (tally[OUTCOME_FAILED])
        return EXIT_FAILURE;
    return tally[OUTCOME_OK] ? EXIT_SUCCESS : EXIT_ALL_SKIPPED;
}
