/* sim-ledger: a replicated ledger under the simulator. scenario.c is the test. */
#include "scenario.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define USAGE "usage: sim-ledger [--seed N] [--seeds COUNT] [--bug no-sync|no-dedup] [--twice]\n"

enum {
    EXIT_USAGE = 2
};

static int print_help(void) {
    puts(USAGE
         "\n"
         "Runs a primary, a backup and three clients through partitions and power cuts, and\n"
         "checks that no acknowledged transfer is lost or applied twice. If one is, it exits\n"
         "with 1, and writes the run's timeline and trace to the current folder.\n"
         "\n"
         "  --seed N       the seed, or the first of them; default: 1\n"
         "  --seeds COUNT  how many seeds to try; default: 1\n"
         "  --bug NAME     plant a bug for the simulator to find\n"
         "  --twice        also check that each seed repeats exactly");
    return 0;
}

static int refuse(const char *text, const char *expected) {
    fprintf(stderr, "sim-ledger: '%s' is not %s\n" USAGE, text, expected);
    return EXIT_USAGE;
}

static bool parse_number(const char *text, uint64_t *number) {
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end && !errno;
}

static bug bug_named(const char *name) {
    return strcmp(name, "no-sync") == 0    ? BUG_NO_SYNC
           : strcmp(name, "no-dedup") == 0 ? BUG_NO_DEDUP
                                           : NO_BUG;
}

static int explore(bank *state, const pro_sim_plan *plan) {
    pro_sim_outcome outcome;
    int error = pro_sim_explore(run_bank, state, plan, &outcome);
    if (error == PRO_EINVAL)
        return EXIT_USAGE;
    if (error)
        printf("seed %" PRIu64 " failed: %s\n", outcome.seed, outcome.message);
    else if (outcome.runs > 1)
        printf("%" PRIu64 " seeds passed, from %" PRIu64 " to %" PRIu64 "\n", outcome.runs,
               plan->world.seed, outcome.seed);
    else
        printf("seed %" PRIu64 " passed: %u transfers, %" PRIu64 " faults\n", outcome.seed,
               state->primary.count, outcome.faults);
    printf("digest %016" PRIx64 "\n", outcome.digest);
    return fflush(stdout) || error ? 1 : 0;
}

int main(int argc, char **argv) {
    static const struct option options[] = {
        {"seed", required_argument, NULL, 's'}, {"seeds", required_argument, NULL, 'n'},
        {"bug", required_argument, NULL, 'b'},  {"twice", no_argument, NULL, 't'},
        {"help", no_argument, NULL, 'h'},       {0}};
    pro_sim_plan plan = {.world.seed = 1};
    bank state = {0};
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 's' && !parse_number(optarg, &plan.world.seed))
            return refuse(optarg, "a seed (a whole number from 0)");
        if (option == 'n' && (!parse_number(optarg, &plan.seeds) || !plan.seeds))
            return refuse(optarg, "a count (a whole number from 1)");
        if (option == 'b' && !(state.planted = bug_named(optarg)))
            return refuse(optarg, "a bug that can be planted");
        if (option == 'h')
            return print_help();
        if (option == '?') {
            fputs(USAGE, stderr);
            return EXIT_USAGE;
        }
        plan.twice |= option == 't';
    }
    return optind < argc ? refuse(argv[optind], "an option") : explore(&state, &plan);
}
