#include "contest.h"

#include "machine.h"

#include <assert.h>
#include <fnmatch.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#define LONGEST_SET_NS INT64_C(20000000000)

enum {
    USUAL_CONNECTIONS = 256,
    USUAL_MESSAGE_SIZE = 64,
    USUAL_SECONDS = 8,
    USUAL_ROUNDS = 21,
    FEWEST_ROUNDS = 6, /* that give a 95% interval */
    SHORTEST_ROUND_MS = 20,
    LONGEST_ROUND_MS = 600,
    LOCKSTEP_TURN_NS = 2000000,
    SHORTEST_SET_NS = 400000000,
    ROUNDS_IN_A_SET = 50 /* if the number of rounds is given */
};

int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

outcome explain(entrant *self, outcome result, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(self->note, sizeof self->note, format, arguments);
    va_end(arguments);
    return result;
}

bool list_contains(const char *list, const char *name) {
    do {
        list += strspn(list, " ");
        int length = (int)strcspn(list, ",");
        char pattern[NOTE_SIZE];
        snprintf(pattern, sizeof pattern, "%.*s", length, list);
        if (fnmatch(pattern, name, 0) == 0)
            return true;
        list += length;
    } while (*list++ == ',');
    return false;
}

int count_contestants(const workload *work, const char *patterns) {
    int count = 0;
    for (const contestant *who = work->contestants; who->name; who++)
        count += !patterns || list_contains(patterns, who->name);
    return count;
}

static bool has_counterpart(const workload *work, const settings *given, const contestant *who) {
    return given->other_build && work->runs_programs && list_contains(work->ours, who->name);
}

bool will_enter(const workload *work, const settings *given, const char *name) {
    const char *only = given->only ? given->only : work->regulars;
    for (const contestant *who = work->contestants; who->name; who++) {
        size_t length = strlen(who->name);
        if (strncmp(name, who->name, length) != 0 || (only && !list_contains(only, who->name)))
            continue;
        if (!name[length] ||
            (strcmp(name + length, OTHER_BUILD_SUFFIX) == 0 && has_counterpart(work, given, who)))
            return true;
    }
    return false;
}

static int first_of(int given, int preferred, int fallback) {
    return given ? given : preferred ? preferred : fallback;
}

/* Keeps what `describe` prints, for every kind of report to show. */
static bool take_description(contest *self) {
    fflush(stdout);
    int terminal = dup(STDOUT_FILENO);
    int file = memfd_create("description", MFD_CLOEXEC);
    bool taken = terminal >= 0 && file >= 0 && dup2(file, STDOUT_FILENO) >= 0;
    if (taken) {
        self->workload->describe(&self->settings);
        fflush(stdout);
        ssize_t size = pread(file, self->description, sizeof self->description - 1, 0);
        if (size > 0 && self->description[size - 1] == '\n')
            self->description[size - 1] = '\0';
        taken = dup2(terminal, STDOUT_FILENO) >= 0;
    }
    if (terminal >= 0)
        close(terminal);
    if (file >= 0)
        close(file);
    return taken;
}

static void plan_rounds(contest *self, const settings *given) {
    const workload *work = self->workload;
    settings *plan = &self->settings;
    int usual_rounds = first_of(0, work->usual_rounds, USUAL_ROUNDS);
    plan->rounds = given->rounds ? given->rounds : usual_rounds;

    int total_ms = plan->seconds * 1000;
    /* The warm-up is one more round, and the noise floor one more entrant. */
    int round_ms = total_ms / (usual_rounds + 1) / (count_contestants(work, plan->only) + 1);
    if (!given->round_ns)
        plan->round_ns = (int64_t)MAX(SHORTEST_ROUND_MS, MIN(round_ms, LONGEST_ROUND_MS)) * 1000000;
    if (!given->round_ns && !given->rounds)
        self->allowance_ns = (int64_t)total_ms * 1100000;
}

/* As many short rounds as the time allows, with everybody on one CPU. */
static void plan_lockstep(contest *self, const settings *given) {
    settings *plan = &self->settings;
    plan->harness_cpu = plan->server_cpu;
    plan->server_cores = 1;
    plan->rounds = given->rounds ? given->rounds : MAX_ROUNDS;
    plan->round_ns = given->round_ns ? given->round_ns : LOCKSTEP_TURN_NS;
    if (!given->rounds)
        self->allowance_ns = (int64_t)plan->seconds * 1000000000;
}

contest *contest_plan(const workload *work, const settings *given) {
    contest *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->workload = work;
    settings *plan = &self->settings;
    *plan = *given;
    plan->only = given->only ? given->only : work->regulars;
    plan->connections = first_of(given->connections, work->connections, USUAL_CONNECTIONS);
    plan->message_size = first_of(given->message_size, work->message_size, USUAL_MESSAGE_SIZE);
    plan->rate = work->rate && given->rate ? given->rate : work->rate;
    plan->seconds = first_of(given->seconds, work->seconds, USUAL_SECONDS);
    (work->lockstep ? plan_lockstep : plan_rounds)(self, given);
    if (!work->describe || take_description(self))
        return self;
    free(self);
    return NULL;
}

/* Replaces the last such line. Only a terminal gets it. */
__attribute__((format(printf, 2, 3))) static void show_progress(const contest *self,
                                                                const char *format, ...) {
    if (!isatty(STDERR_FILENO))
        return;
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "\r\033[K%s: ", self->workload->name);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
}

static record *enter(contest *self, const contestant *who, const char *build) {
    assert(self->count <= MAX_CONTESTANTS);
    record *entry = &self->records[self->count++];
    entry->entrant = (entrant){
        .contestant = who, .workload = self->workload, .settings = &self->settings, .build = build};
    snprintf(entry->name, sizeof entry->name, "%s%s", who->name, build ? OTHER_BUILD_SUFFIX : "");
    show_progress(self, "starting %s", entry->name);
    for (int index = 0; index < MAX_METRICS; index++)
        entry->inspected[index] = entry->timed[0][index] = NAN;
    entry->outcome = self->workload->start ? self->workload->start(&entry->entrant) : OUTCOME_OK;
    return entry;
}

static const record *choose_baseline(const contest *self) {
    const char *const preferred[] = {self->settings.baseline, self->workload->baseline};
    for (int i = 0; i < 2; i++)
        if (preferred[i] && contest_find(self, preferred[i]))
            return contest_find(self, preferred[i]);
    for (const record *entry = self->records; entry < self->records + self->count; entry++)
        if (entry->outcome == OUTCOME_OK)
            return entry;
    return NULL;
}

static void enter_all(contest *self) {
    const workload *work = self->workload;
    const settings *plan = &self->settings;
    for (const contestant *who = work->contestants; who->name; who++) {
        if (plan->only && !list_contains(plan->only, who->name))
            continue;
        const record *entry = enter(self, who, NULL);
        if (has_counterpart(work, plan, who))
            enter(self, who, plan->other_build)->counterpart = entry;
    }
    self->baseline = choose_baseline(self);
    if (self->baseline && work->round)
        self->twin = enter(self, self->baseline->entrant.contestant, self->baseline->entrant.build);
}

static void shuffle(contest *self, record **order, unsigned *seed) {
    for (int i = 0; i < self->count; i++) {
        int place = rand_r(seed) % (i + 1);
        order[i] = &self->records[i];
        order[i] = order[place];
        order[place] = &self->records[i];
    }
}

/* Everybody runs once, in a fresh order, so that drift and neighbours favour nobody. Returns
 * whether all who are still running stored their first figure. */
static bool run_round(contest *self, int round, unsigned *seed) {
    record *order[MAX_CONTESTANTS + 1];
    int count = self->count;
    shuffle(self, order, seed);
    bool measured = true;
    for (int i = 0; i < count; i++) {
        double *figures = order[i]->timed[round];
        for (int index = 0; index < MAX_METRICS; index++)
            figures[index] = NAN;
        if (order[i]->outcome == OUTCOME_OK)
            order[i]->outcome = self->workload->round(&order[i]->entrant, figures);
        measured &= order[i]->outcome != OUTCOME_OK || !isnan(figures[0]);
    }
    return measured;
}

/* Ends the run after `round` if the time is up. */
static void check_allowance(contest *self, int round, int64_t began_ns) {
    if (self->allowance_ns && round + 1 >= FEWEST_ROUNDS &&
        now_ns() - began_ns > self->allowance_ns)
        self->settings.rounds = round + 1;
}

static void run_rounds(contest *self) {
    int64_t began_ns = now_ns();
    unsigned seed = (unsigned)began_ns;
    show_progress(self, "warming up");
    run_round(self, 0, &seed); /* the warm-up, whose figures the first round replaces */
    for (int round = 0; round < self->settings.rounds; round++) {
        show_progress(self, "round %d of %d", round + 1, self->settings.rounds);
        run_round(self, round, &seed);
        check_allowance(self, round, began_ns);
    }
}

static void restart_all(contest *self, unsigned *seed) {
    record *order[MAX_CONTESTANTS + 1];
    int count = self->count;
    shuffle(self, order, seed);
    for (int i = 0; i < count; i++)
        if (order[i]->outcome == OUTCOME_OK)
            self->workload->stop(&order[i]->entrant);
    shuffle(self, order, seed);
    for (int i = 0; i < count; i++)
        if (order[i]->outcome == OUTCOME_OK)
            order[i]->outcome = self->workload->start(&order[i]->entrant);
}

/* Two copies of a server can differ by several percent for as long as they live, since their pages
 * fall differently in the caches. So the rounds come in sets, with new processes for each. A set
 * lasts twice as long as it took to set up, and the last one takes the time that is left. Where
 * setting up is very slow, the rounds are few and need all of the time. */
static void run_lockstep(contest *self, int64_t entered_ns) {
    unsigned seed = (unsigned)entered_ns;
    int64_t began_ns = 0;
    for (int round = 0; round < self->settings.rounds; entered_ns = now_ns()) {
        show_progress(self, "set %d", self->sets + 1);
        if (self->sets)
            restart_all(self, &seed);
        while (!run_round(self, round, &seed))
            continue;
        int64_t ready_ns = now_ns();
        int64_t length_ns = MAX(2 * (ready_ns - entered_ns), SHORTEST_SET_NS);
        began_ns = self->sets ? began_ns : ready_ns;
        bool last =
            ready_ns - began_ns + 2 * length_ns > self->allowance_ns || length_ns > LONGEST_SET_NS;
        for (bool over = false; !over && round < self->settings.rounds;) {
            run_round(self, round, &seed);
            check_allowance(self, round++, began_ns);
            over = self->allowance_ns ? !last && now_ns() - ready_ns > length_ns
                                      : round % ROUNDS_IN_A_SET == 0;
        }
        self->set_ends[self->sets++] = round;
    }
}

bool contest_run(contest *self) {
    const workload *work = self->workload;
    if (work->lockstep && !machine_enter_lockstep(self->settings.server_cpu))
        return false;
    int64_t entered_ns = now_ns();
    enter_all(self);
    if (!self->baseline && work->lockstep)
        self->settings.rounds = 0;
    if (work->lockstep)
        run_lockstep(self, entered_ns);
    else if (work->round)
        run_rounds(self);
    for (record *entry = self->records; entry < self->records + self->count; entry++) {
        show_progress(self, "finishing %s", name_of(entry));
        if (work->inspect && entry->outcome == OUTCOME_OK && entry != self->twin)
            entry->outcome = work->inspect(&entry->entrant, entry->inspected);
        if (work->stop)
            work->stop(&entry->entrant);
    }
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
    return !work->lockstep || machine_leave_lockstep();
}

const record *contest_find(const contest *self, const char *name) {
    for (const record *entry = self->records; entry < self->records + self->count; entry++)
        if (strcmp(name_of(entry), name) == 0)
            return entry->outcome == OUTCOME_OK ? entry : NULL;
    return NULL;
}

static double compare(const double *figures, const double *rivals, int index, bool subtract) {
    if (!rivals)
        return figures[index];
    return subtract ? figures[index] - rivals[index] : figures[index] / rivals[index];
}

static estimate summarise_rounds(const record *subject, const record *rival, int index,
                                 bool subtract, int first, int end) {
    double samples[MAX_ROUNDS];
    int count = 0;
    for (int round = first; round < end; round++) {
        double sample =
            compare(subject->timed[round], rival ? rival->timed[round] : NULL, index, subtract);
        if (!isnan(sample))
            samples[count++] = sample;
    }
    return estimate_median(samples, count);
}

static estimate summarise(const contest *self, const record *subject, const record *rival,
                          int index, bool subtract) {
    double once = compare(subject->inspected, rival ? rival->inspected : NULL, index, subtract);
    if (!isnan(once))
        return (estimate){once, once, once};
    estimate all = summarise_rounds(subject, rival, index, subtract, 0, self->settings.rounds);

    /* The rounds of one set share their processes, so the interval must cover the sets' too. */
    double medians[MAX_ROUNDS];
    int count = 0;
    for (int set = 0; set < self->sets; set++) {
        int first = set ? self->set_ends[set - 1] : 0;
        medians[count] =
            summarise_rounds(subject, rival, index, subtract, first, self->set_ends[set]).median;
        count += !isnan(medians[count]);
    }
    estimate sets = estimate_median(medians, count);
    return (estimate){all.median, fmin(all.low, sets.low), fmax(all.high, sets.high)};
}

estimate contest_estimate(const contest *self, const record *subject, const record *rival,
                          int metric_index) {
    return summarise(self, subject, rival, metric_index, false);
}

estimate contest_difference(const contest *self, const record *subject, const record *rival,
                            int metric_index) {
    return summarise(self, subject, rival, metric_index, true);
}
