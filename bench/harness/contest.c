#include "contest.h"

#include <assert.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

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
    for (;;) {
        size_t length = strcspn(list, ",");
        if (length == strlen(name) && strncmp(list, name, length) == 0)
            return true;
        if (list[length] == '\0')
            return false;
        list += length + 1;
    }
}

static record *enter(contest *self, const contestant *who) {
    assert(self->count <= MAX_CONTESTANTS);
    record *entry = &self->records[self->count++];
    entry->entrant = (entrant){.contestant = who, .settings = self->settings};
    for (int index = 0; index < MAX_METRICS; index++) {
        entry->inspected[index] = NAN;
        for (int round = 0; round < MAX_ROUNDS; round++)
            entry->timed[round][index] = NAN;
    }
    entry->outcome = self->workload->start ? self->workload->start(&entry->entrant) : OUTCOME_OK;
    return entry;
}

static void enter_all(contest *self) {
    const workload *work = self->workload;
    const char *only = self->settings->only;
    for (const contestant *who = work->contestants; who->name; who++) {
        if (only && !list_contains(only, who->name))
            continue;
        const record *entry = enter(self, who);
        bool preferred = work->baseline && strcmp(who->name, work->baseline) == 0;
        if (entry->outcome == OUTCOME_OK && (preferred || !self->baseline))
            self->baseline = entry;
    }
    if (self->baseline && work->round)
        self->twin = enter(self, self->baseline->entrant.contestant);
}

/* Everybody runs once, in a fresh order, so that drift and neighbours favour nobody. */
static void run_round(contest *self, int round, unsigned *seed) {
    record *order[MAX_CONTESTANTS + 1];
    int count = self->count;
    for (int i = 0; i < count; i++) {
        int place = rand_r(seed) % (i + 1);
        order[i] = &self->records[i];
        order[i] = order[place];
        order[place] = &self->records[i];
    }
    for (int i = 0; i < count; i++)
        if (order[i]->outcome == OUTCOME_OK)
            order[i]->outcome = self->workload->round(&order[i]->entrant, order[i]->timed[round]);
}

static void run_rounds(contest *self) {
    bool show_progress = isatty(STDERR_FILENO);
    unsigned seed = (unsigned)now_ns();
    run_round(self, 0, &seed); /* the warm-up, whose figures the first round replaces */
    for (int round = 0; round < self->settings->rounds; round++) {
        if (show_progress)
            fprintf(stderr, "\rround %d of %d", round + 1, self->settings->rounds);
        run_round(self, round, &seed);
    }
    if (show_progress)
        fputs("\r\033[K", stderr);
}

contest *contest_run(const workload *work, const settings *options) {
    contest *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->workload = work;
    self->settings = options;
    enter_all(self);
    if (work->round)
        run_rounds(self);
    for (record *entry = self->records; entry < self->records + self->count; entry++) {
        if (work->inspect && entry->outcome == OUTCOME_OK && entry != self->twin)
            entry->outcome = work->inspect(&entry->entrant, entry->inspected);
        if (work->stop)
            work->stop(&entry->entrant);
    }
    return self;
}

const record *contest_find(const contest *self, const char *name) {
    for (const record *entry = self->records; entry < self->records + self->count; entry++)
        if (strcmp(entry->entrant.contestant->name, name) == 0)
            return entry->outcome == OUTCOME_OK ? entry : NULL;
    return NULL;
}

estimate contest_estimate(const contest *self, const record *subject, const record *rival,
                          int metric_index) {
    double once = subject->inspected[metric_index] / (rival ? rival->inspected[metric_index] : 1);
    if (!isnan(once))
        return (estimate){once, once, once};

    double samples[MAX_ROUNDS];
    int count = 0;
    for (int round = 0; round < self->settings->rounds; round++) {
        double sample = subject->timed[round][metric_index];
        if (rival)
            sample /= rival->timed[round][metric_index];
        if (!isnan(sample))
            samples[count++] = sample;
    }
    return estimate_median(samples, count);
}
