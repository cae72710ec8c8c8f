#include "answer.h"

#include "sheet.h"

#include <string.h>

enum standing {
    AHEAD,
    BEHIND,
    TIED,
    STANDINGS
};

/* The workloads in which the proactor has one standing against the reactor. */
typedef struct group {
    int count;
    char names[LINE_SIZE];
} group;

static void print_ratio(const contest *results, const char *subject_name, const char *rival_name) {
    const record *subject = contest_find(results, subject_name);
    const record *rival = contest_find(results, rival_name);
    char cell[CELL_SIZE];
    printf("  %18s", subject && rival ? format_ratio(cell, results, subject, rival, 0) : "-");
}

static void classify(const contest *results, group *groups) {
    const record *proactor = contest_find(results, QUICK_PROACTOR);
    const record *reactor = contest_find(results, QUICK_REACTOR);
    if (!proactor || !reactor)
        return;
    bool faster = contest_estimate(results, proactor, reactor, 0).median > 1;
    group *into = &groups[are_tied(results, proactor, reactor, 0) ? TIED : faster ? AHEAD : BEHIND];
    size_t length = strlen(into->names);
    snprintf(into->names + length, sizeof into->names - length, "%s%s", into->count++ ? ", " : "",
             results->workload->name);
}

static const char *conclude(const report *run, const group *groups) {
    if (groups[AHEAD].count && groups[BEHIND].count)
        return "it depends on the load; choose by the workload that is most like yours.";
    if (groups[AHEAD].count)
        return "the proactor (io_uring), which is the default.";
    if (groups[BEHIND].count)
        return "the reactor; set PROACTOR_BACKEND=epoll.";
    if (groups[TIED].count)
        return "either; no difference rose above this machine's noise.";
    if (contest_find(run->contests[0], QUICK_REACTOR))
        return "the reactor, since io_uring did not run here; the notes above say why.";
    return "none, since the reactor did not run; the notes above say why.";
}

void print_answer(const report *run) {
    static const char *const phrases[] = {
        [AHEAD] = "io_uring is faster in", [BEHIND] = "epoll is faster in", [TIED] = "They tie in"};
    group groups[STANDINGS] = {0};
    printf("\n== Proactor or reactor here?\n\n%-12s  %18s  %18s  %18s\n", "requests/s",
           "io_uring / epoll", "io_uring / libuv", "epoll / libuv");
    for (int i = 0; i < run->count; i++) {
        const contest *results = run->contests[i];
        printf("%-12s", results->workload->name);
        print_ratio(results, QUICK_PROACTOR, QUICK_REACTOR);
        print_ratio(results, QUICK_PROACTOR, QUICK_PEER);
        print_ratio(results, QUICK_REACTOR, QUICK_PEER);
        putchar('\n');
        classify(results, groups);
    }
    putchar('\n');
    for (int standing = 0; standing < STANDINGS; standing++)
        if (groups[standing].count)
            printf("%s %s.\n", phrases[standing], groups[standing].names);
    printf("Answer: %s\n", conclude(run, groups));
}
