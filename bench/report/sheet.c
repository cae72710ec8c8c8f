#include "sheet.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char sheet_legend[] =
    "Figures are medians. A ratio is the median of paired rounds, with its 95% interval. The "
    "control, or noise floor, is a second copy of the baseline, and a difference within it is a "
    "tie. The cpu-* workloads run the client and the servers in turns on one CPU.";

const char *ruling_name(ruling kind) {
    static const char *const names[] = {[TARGET_MET] = "met",
                                        [TARGET_UNCLEAR] = "unclear",
                                        [TARGET_MISSED] = "MISSED",
                                        [TARGET_NOT_MEASURED] = "not measured"};
    return names[kind];
}

__attribute__((format(printf, 2, 3))) static void append(char *line, const char *format, ...) {
    size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, LINE_SIZE - length, format, arguments);
    va_end(arguments);
}

const char *format_number(char cell[CELL_SIZE], double value, int decimals) {
    char plain[CELL_SIZE * 3 / 4] = "-";
    if (isfinite(value))
        snprintf(plain, sizeof plain, "%.*f", decimals, value);
    size_t whole = strcspn(plain, ".");
    char *out = cell;
    for (size_t i = 0; plain[i]; i++) {
        *out++ = plain[i];
        if (plain[i] != '-' && i + 1 < whole && (whole - i) % 3 == 1)
            *out++ = ',';
    }
    *out = '\0';
    return cell;
}

const char *format_ratio(char cell[CELL_SIZE], const contest *results, const record *subject,
                         const record *rival, int metric_index) {
    estimate ratio = contest_estimate(results, subject, rival, metric_index);
    if (!(ratio.low < ratio.high))
        return format_number(cell, ratio.median, 2);
    if (results->workload->lockstep)
        snprintf(cell, CELL_SIZE, "%.3f (%.3f-%.3f)", ratio.median, ratio.low, ratio.high);
    else if (subject != results->twin && are_tied(results, subject, rival, metric_index))
        snprintf(cell, CELL_SIZE, "tie (%.2f-%.2f)", ratio.low, ratio.high);
    else
        snprintf(cell, CELL_SIZE, "%.2f (%.2f-%.2f)", ratio.median, ratio.low, ratio.high);
    return cell;
}

static void add_headings(sheet *self, const contest *results) {
    self->columns = 1;
    for (const metric *column = results->workload->metrics; column->heading; column++) {
        snprintf(self->cells[0][self->columns++], CELL_SIZE, "%s", column->heading);
        if (column->paired)
            snprintf(self->cells[0][self->columns++], CELL_SIZE, "x %s",
                     name_of(results->baseline));
    }
    self->rows = 1;
}

static void add_row(sheet *self, const contest *results, const record *entry) {
    const metric *metrics = results->workload->metrics;
    char(*cell)[CELL_SIZE] = self->cells[self->rows++];
    const char *twin = results->workload->lockstep ? "(control)" : "(noise floor)";
    snprintf(*cell++, CELL_SIZE, "%s", entry == results->twin ? twin : name_of(entry));
    for (int index = 0; metrics[index].heading; index++) {
        format_number(*cell++, contest_estimate(results, entry, NULL, index).median,
                      metrics[index].decimals);
        if (metrics[index].paired)
            format_ratio(*cell++, results, entry, results->baseline, index);
    }
}

static bool is_listed(const contest *results, const record *entry) {
    return entry->outcome == OUTCOME_OK && entry != results->twin;
}

/* Those with the same to say share a line. */
static void note_entrants(sheet *self, const contest *results) {
    static const char *const prefixes[] = {
        [OUTCOME_OK] = "", [OUTCOME_SKIPPED] = "skipped: ", [OUTCOME_FAILED] = "FAILED: "};
    bool told[MAX_CONTESTANTS + 1] = {false};
    for (int i = 0; i < results->count; i++) {
        const record *entry = &results->records[i];
        bool fine = entry->outcome == OUTCOME_OK;
        if (told[i] || (fine && (entry == results->twin || !entry->entrant.note[0])))
            continue;
        char *line = self->notes[self->note_count++];
        for (int other = i; other < results->count; other++) {
            const record *alike = &results->records[other];
            if (alike->outcome != entry->outcome ||
                strcmp(alike->entrant.note, entry->entrant.note) != 0)
                continue;
            told[other] = true;
            if (other == i || alike != results->twin)
                append(line, "%s%s", other == i ? "" : ", ", name_of(alike));
        }
        append(line, ": %s%s", prefixes[entry->outcome], entry->entrant.note);
    }
}

bool deserves_warning(const contest *results, const record *entry, int metric_index) {
    const metric *column = &results->workload->metrics[metric_index];
    return column->warning &&
           contest_estimate(results, entry, NULL, metric_index).median < column->warn_below;
}

static void note_metric(sheet *self, const contest *results, int index) {
    const metric *column = &results->workload->metrics[index];
    char warned[LINE_SIZE] = "";
    bool missing = false;
    for (const record *entry = results->records; entry < results->records + results->count;
         entry++) {
        if (!is_listed(results, entry))
            continue;
        missing |= isnan(contest_estimate(results, entry, NULL, index).median);
        if (deserves_warning(results, entry, index))
            append(warned, "%s%s", warned[0] ? ", " : "", name_of(entry));
    }
    if (warned[0])
        append(self->notes[self->note_count++], "Warning: %s: %s", column->warning, warned);
    if (missing && column->if_missing)
        append(self->notes[self->note_count++], "Note: %s", column->if_missing);
}

static void note_control(sheet *self, const contest *results, estimate control) {
    bool sound = fabs(control.median - 1) <= LOCKSTEP_TOLERANCE;
    self->control = self->notes[self->note_count];
    append(self->notes[self->note_count++],
           "%s: a second copy of %s costs %.3f of the first, %s %g%%%s",
           sound ? "Control" : "Warning: the control failed", name_of(results->baseline),
           control.median, sound ? "within" : "not within", LOCKSTEP_TOLERANCE * 100,
           sound ? "" : ". Stop other programs, or raise --seconds.");
}

static void note_other_build(sheet *self, const contest *results) {
    char cell[CELL_SIZE];
    for (const record *entry = results->records; entry < results->records + results->count; entry++)
        if (entry->counterpart && is_listed(results, entry) &&
            is_listed(results, entry->counterpart))
            append(self->notes[self->note_count++], "%s over %s, in %s: %s",
                   name_of(entry->counterpart), name_of(entry),
                   results->workload->metrics[0].heading,
                   format_ratio(cell, results, entry->counterpart, entry, 0));
}

static void note_noise(sheet *self, const contest *results) {
    if (!results->twin || results->twin->outcome != OUTCOME_OK)
        return;
    estimate noise = contest_estimate(results, results->twin, results->baseline, 0);
    if (results->workload->lockstep)
        note_control(self, results, noise);
    else if (noise.high > WIDEST_TIE || noise.low < 1 / WIDEST_TIE)
        append(self->notes[self->note_count++],
               "Warning: the noise floor is wide, so ties may hide real differences. Stop other "
               "programs, or raise --rounds.");
}

static void state_claim(char *line, const contest *results, const verdict *judged) {
    const target *goal = judged->goal;
    const char *rival = judged->rival ? name_of(judged->rival) : goal->rivals[0];
    append(line, "%s: %s ", goal->contestant, results->workload->metrics[goal->metric].heading);
    if (goal->bound == AT_MOST_MORE) {
        append(line, "at most %g more than %s", goal->limit, rival);
        return;
    }
    bool least = goal->bound == AT_LEAST || goal->bound == NOT_BELOW;
    bool lenient = goal->bound == NOT_BELOW || goal->bound == NOT_ABOVE;
    if (lenient)
        append(line, "not %s %g", least ? "below" : "above", goal->limit);
    else
        append(line, "at %s %g", least ? "least" : "most", goal->limit);
    if (rival)
        append(line, " x %s", rival);
    if (judged->rivals > 1)
        append(line, " (the best of %d)", judged->rivals);
}

static void state_target(char *line, const contest *results, const verdict *judged) {
    estimate value = judged->value;
    double limit = judged->goal->limit;
    state_claim(line, results, judged);
    if (judged->ruling == TARGET_NOT_MEASURED)
        return;
    int digits = fabs(value.high) >= 999 ? 7 : results->workload->lockstep ? 4 : 3;
    append(line, ": %.*g", digits, value.median);
    if (value.low < value.high)
        append(line, " (%.*g to %.*g)", digits, value.low, digits, value.high);
    if (judged->ruling == TARGET_UNCLEAR)
        append(line, ", too noisy to tell");
    else if (judged->tied)
        append(line, ", a tie");
    else if (value.low < limit && limit < value.high)
        append(line, ", too close to be sure");
}

const sheet *sheet_of(const contest *results) {
    static sheet self;
    memset(&self, 0, sizeof self);
    for (int i = 0; results->baseline && i < results->count; i++) {
        if (results->records[i].outcome != OUTCOME_OK)
            continue;
        if (self.rows == 0)
            add_headings(&self, results);
        add_row(&self, results, &results->records[i]);
    }
    int rounds = results->settings.rounds;
    if (self.rows && results->workload->round)
        append(self.notes[self.note_count++], "%d round%s%s", rounds, rounds == 1 ? "" : "s",
               rounds < 6 ? ", too few for intervals: the ranges are shown" : "");
    if (self.rows && results->sets > 1)
        append(self.notes[0], " in %d sets, each with new processes", results->sets);
    note_noise(&self, results);
    note_other_build(&self, results);
    note_entrants(&self, results);
    for (int index = 0; results->workload->metrics[index].heading; index++)
        note_metric(&self, results, index);
    self.target_count = judge_targets(results, self.verdicts);
    for (int i = 0; i < self.target_count; i++)
        state_target(self.targets[i], results, &self.verdicts[i]);
    return &self;
}
