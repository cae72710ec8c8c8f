#include "answer.h"

#include "echo/match.h"
#include "sheet.h"

#include <math.h>
#include <string.h>

#define PROACTOR "handlers-uring"
#define REACTOR "handlers-epoll"
#define PEER "libuv"
#define USUAL PROACTOR "," REACTOR "," PEER
#define STYLES_WORKLOAD "cpu-echo"

/* A smaller difference is no reason to choose, even if it is real. */
#define WORTH_CHOOSING 1.03

typedef struct figure {
    int metric;
    bool more_is_better;
} figure;

static const figure cpu = {LOCKSTEP_CPU, false};
static const figure rate = {RATE, true};
static const figure p99 = {LATENCY_P99, false};

typedef struct question {
    const char *workload;
    const figure *figure;
    const char *load;
    int seconds;
    const char *contestants;
} question;

static const question questions[] = {
    {STYLES_WORKLOAD, &cpu, "many connections", 5,
     USUAL ",futures-uring,fibers-uring,thread-per-client"},
    {"cpu-echo-1x64", &cpu, "one connection", 2, USUAL},
    {"cpu-echo-64x8k", &cpu, "larger messages", 2, USUAL},
    {"cpu-stream", &cpu, "bulk data", 2, USUAL},
    {"echo", &rate, "many connections", 3, USUAL},
    {"mixed-disk", &rate, "disk reads", 3, USUAL},
    {"latency", &p99, "many connections", 3, USUAL},
    {"latency-disk", &p99, "disk reads", 3, USUAL},
    {0},
};

typedef enum winner {
    PROACTOR_WINS,
    REACTOR_WINS,
    TIED,
    NOT_COMPARED,
    WINNERS
} winner;

static const question *question_for(const workload *work) {
    for (const question *each = questions; each->workload; each++)
        if (strcmp(each->workload, work->name) == 0)
            return each;
    return NULL;
}

bool is_quick(const workload *work) {
    return question_for(work);
}

settings quick_settings(const workload *work, settings given) {
    const question *asked = question_for(work);
    given.only = asked->contestants;
    if (!given.seconds)
        given.seconds = asked->seconds;
    return given;
}

/* The short run has every one of them. */
static const contest *results_of(const report *run, const char *name) {
    int i = 0;
    while (strcmp(run->contests[i]->workload->name, name) != 0)
        i++;
    return run->contests[i];
}

static winner find_winner(const contest *results, const figure *by) {
    const record *proactor = contest_find(results, PROACTOR);
    const record *reactor = contest_find(results, REACTOR);
    if (!proactor || !reactor)
        return NOT_COMPARED;
    double ratio = contest_estimate(results, proactor, reactor, by->metric).median;
    if (are_tied(results, proactor, reactor, by->metric) || fabs(log(ratio)) < log(WORTH_CHOOSING))
        return TIED;
    return (ratio > 1) == by->more_is_better ? PROACTOR_WINS : REACTOR_WINS;
}

static const char *conclude(const report *run, const int wins[WINNERS]) {
    if (wins[PROACTOR_WINS] > wins[REACTOR_WINS])
        return "the proactor (io_uring), which is the default.";
    if (wins[REACTOR_WINS] > wins[PROACTOR_WINS])
        return "the reactor; set PROACTOR_BACKEND=epoll.";
    if (wins[PROACTOR_WINS])
        return "it depends on the load; choose by the row that is most like yours.";
    if (wins[TIED])
        return "either; no difference rose above this machine's noise.";
    if (contest_find(run->contests[0], REACTOR))
        return "the reactor, since io_uring did not run here; the notes below say why.";
    return "none, since the reactor did not run; the notes below say why.";
}

static bool client_was_the_limit(const contest *results, const record *entry) {
    for (int index = 0; results->workload->metrics[index].heading; index++)
        if (deserves_warning(results, entry, index))
            return true;
    return false;
}

/* Returns whether it marked the figure. */
static bool print_figure(const contest *results, const char *name, int index) {
    const record *entry = contest_find(results, name);
    double value = entry ? contest_estimate(results, entry, NULL, index).median : NAN;
    bool marked = entry && client_was_the_limit(results, entry);
    char cell[CELL_SIZE];
    printf("%10s%c", format_number(cell, value, value < 100 ? 2 : 0), marked ? '*' : ' ');
    return marked;
}

static void print_table(const report *run) {
    static const char *const better[] = {[PROACTOR_WINS] = "io_uring",
                                         [REACTOR_WINS] = "epoll",
                                         [TIED] = "tie",
                                         [NOT_COMPARED] = "-"};
    bool marked = false;
    printf("\n%-29s%10s %10s %10s %21s  better\n", "", "io_uring", "epoll", PEER,
           "io_uring / epoll");
    for (const question *row = questions; row->workload; row++) {
        const contest *results = results_of(run, row->workload);
        int index = row->figure->metric;
        printf("%-12s%-17s", results->workload->metrics[index].heading, row->load);
        marked |= print_figure(results, PROACTOR, index);
        marked |= print_figure(results, REACTOR, index);
        marked |= print_figure(results, PEER, index);
        winner best = find_winner(results, row->figure);
        char cell[CELL_SIZE] = "-";
        if (best != NOT_COMPARED)
            format_ratio(cell, results, contest_find(results, PROACTOR),
                         contest_find(results, REACTOR), index);
        printf("%21s  %s\n", cell, better[best]);
    }
    if (marked)
        puts("* The client may have been the limit: it had no time to spare, or the server had.");
}

static void print_styles(const contest *results) {
    static const char *const others[] = {"futures-uring", "fibers-uring", "thread-per-client"};
    const record *handlers = contest_find(results, PROACTOR);
    if (!handlers)
        return;
    puts("\nCPU per request with many connections, over handlers on io_uring:");
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        const record *other = contest_find(results, others[i]);
        char cell[CELL_SIZE];
        if (other)
            printf("  %-19s%s\n", others[i],
                   format_ratio(cell, results, other, handlers, LOCKSTEP_CPU));
    }
}

/* Only what went wrong, and how well the lockstep method did. */
static void print_notes(const contest *results) {
    const char *name = results->workload->name;
    for (const record *entry = results->records; entry < results->records + results->count; entry++)
        if (entry->outcome != OUTCOME_OK)
            printf("%s: %s: %s: %s\n", name, name_of(entry),
                   entry->outcome == OUTCOME_FAILED ? "FAILED" : "skipped", entry->entrant.note);
    const char *control = sheet_of(results)->control;
    if (control)
        printf("%s: %s\n", name, control);
}

void print_answer(const report *run) {
    int wins[WINNERS] = {0};
    for (const question *row = questions; row->workload; row++)
        wins[find_winner(results_of(run, row->workload), row->figure)]++;
    printf("Answer: %s\n", conclude(run, wins));
    printf("io_uring is better in %d of these comparisons and epoll in %d, with %d tied.\n",
           wins[PROACTOR_WINS], wins[REACTOR_WINS], wins[TIED]);
    print_table(run);
    print_styles(results_of(run, STYLES_WORKLOAD));
    printf("\n%s\n", run->machine.summary);
    for (int i = 0; i < run->count; i++)
        print_notes(run->contests[i]);
}
