/* Telling a person what failed, and how to see it again. */
#include "sim/explore/search.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    FAULTS_SHOWN = 20,
    EVENTS_SHOWN = 15,
    WAITS_SHOWN = 100
};

typedef struct reporter {
    pro_text_fn *sink;
    void *arg;
} reporter;

#define SAY(to, ...) pro__sim_print((to).sink, (to).arg, __VA_ARGS__)

static reporter reporter_of(const search *self) {
    return self->plan.report ? (reporter){self->plan.report, self->plan.report_arg}
                             : (reporter){pro_text_to_file, stderr};
}

static void show_faults(reporter to, const timeline *events) {
    const list *parts[] = {&events->faults, &events->entries};
    size_t count = 0;
    for (size_t i = 0; i < 2; i++) {
        LIST_FOR_EACH (link, parts[i]) {
            const timeline_entry *entry = CONTAINER_OF(link, timeline_entry, link);
            if (entry->kind == NOTE_FAULT && count++ < FAULTS_SHOWN)
                pro__sim_write_entry(entry, to.sink, to.arg);
        }
    }
    if (count > FAULTS_SHOWN)
        SAY(to, "and %zu more\n", count - FAULTS_SHOWN);
}

static void show_latest(reporter to, const timeline *events, size_t count) {
    size_t left = events->count;
    LIST_FOR_EACH (link, &events->entries)
        if (left-- <= count)
            pro__sim_write_entry(CONTAINER_OF(link, timeline_entry, link), to.sink, to.arg);
}

typedef struct first_lines {
    reporter to;
    size_t left;
} first_lines;

static int pass_first_lines(const char *text, size_t size, void *arg) {
    first_lines *self = arg;
    size_t passed = 0;
    while (passed < size && self->left)
        self->left -= text[passed++] == '\n';
    int error = passed ? self->to.sink(text, passed, self->to.arg) : 0;
    return error || passed == size ? error : PRO_ETOOLONG;
}

static void show_waits(reporter to, pro_sim *sim) {
    SAY(to, "What still waits:\n");
    if (pro__sim_write_waits(sim, pass_first_lines, &(first_lines){to, WAITS_SHOWN}) ==
        PRO_ETOOLONG)
        SAY(to, "and more, which the timeline has\n");
}

static void save(const search *self, pro_sim *sim, const char *label, const char *ending,
                 int (*write)(pro_sim *, pro_text_fn *, void *)) {
    char path[1024];
    int size = snprintf(path, sizeof path, "%s/sim-%" PRIu64 ".%s", self->plan.folder,
                        sim->options.seed, ending);
    errno = ENAMETOOLONG;
    FILE *file = (size_t)size < sizeof path ? fopen(path, "we") : NULL;
    int error = file ? write(sim, pro_text_to_file, file) : pro_error_from_native(errno);
    if (file && fclose(file) && !error)
        error = pro_error_from_native(errno);
    if (error)
        SAY(reporter_of(self), "Cannot write %s: %s\n", path, pro_strerror(error));
    else
        SAY(reporter_of(self), "%s: %s\n", label, path);
}

void pro__sim_report_failure(const search *self, const pro_sim *first, pro_sim *shown) {
    reporter to = reporter_of(self);
    bool repeats = pro__sim_is_same_failure(first, shown);
    pro_sim_outcome outcome;
    pro_sim_get_outcome(repeats ? shown : first, &outcome);
    SAY(to, "Seed %" PRIu64 " failed: %s\n", outcome.seed, outcome.message);
    if (!repeats) {
        SAY(to, "It did not fail again, so the code under test is not deterministic. Set the "
                "plan's `twice` to see where.\n");
        return;
    }
    if (outcome.faults < first->faults.happened.count)
        SAY(to, "It needs %" PRIu64 " of its %zu faults%s\n", outcome.faults,
            first->faults.happened.count, outcome.faults || shown->power_point.chosen ? ":" : ".");
    else if (outcome.faults || shown->power_point.chosen)
        SAY(to, "Its faults:\n");
    show_faults(to, &shown->timeline);
    SAY(to, "Its last events:\n");
    show_latest(to, &shown->timeline, EVENTS_SHOWN);
    if (outcome.error == PRO_EDEADLOCK || outcome.error == PRO_ETIMEDOUT)
        show_waits(to, shown);
    if (*self->plan.folder) {
        save(self, shown, "Timeline", "timeline.txt", pro_sim_write_timeline);
        save(self, shown, "Trace", "trace.json", pro_sim_write_trace);
    }
    SAY(to, "Replay it with PROACTOR_SIM_REPLAY=%s\n", outcome.replay);
}

void pro__sim_report_divergence(const search *self, const pro_sim *failed,
                                pro_sim *const shown[2]) {
    reporter to = reporter_of(self);
    SAY(to,
        "The code under test is not deterministic: %s.\n"
        "Look for the real clock, rand(), an order of addresses, or a global that the scenario "
        "does not reset.\n",
        failed->message);
    bool differ = shown[0]->timeline.digest != shown[1]->timeline.digest;
    if (!differ)
        SAY(to, "Two more runs were the same, so the cause is rare, or is something that only the "
                "first run sets up.\n");
    for (size_t i = 0; i < (differ ? 2 : 1); i++) {
        SAY(to, i ? "Another:\n" : "One run, up to there:\n");
        show_latest(to, &shown[i]->timeline, EVENTS_SHOWN / 3);
    }
}

int pro__sim_report_bad_plan(const search *self, const char *problem, pro_sim_outcome *outcome) {
    (void)snprintf(outcome->message, sizeof outcome->message, "%s", problem);
    SAY(reporter_of(self), "Cannot explore: %s\n", problem);
    return outcome->error = PRO_EINVAL;
}
