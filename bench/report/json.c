/* The report for programs, with the figure of every round. What was not measured is null. */
#include "report.h"
#include "sheet.h"

#include <proactor/proactor.h>

#include <json-c/json.h>
#include <math.h>

static void put_text(json_object *parent, const char *key, const char *text) {
    json_object_object_add(parent, key, text ? json_object_new_string(text) : NULL);
}

static json_object *number(double value) {
    return isfinite(value) ? json_object_new_double(value) : NULL;
}

static void put_number(json_object *parent, const char *key, double value) {
    json_object_object_add(parent, key, number(value));
}

static void put_flag(json_object *parent, const char *key, bool value) {
    json_object_object_add(parent, key, json_object_new_boolean(value));
}

static void put_count(json_object *parent, const char *key, int64_t value) {
    json_object_object_add(parent, key, json_object_new_int64(value));
}

/* Returns `child`. Without a key, the parent is an array. */
static json_object *put(json_object *parent, const char *key, json_object *child) {
    if (key)
        json_object_object_add(parent, key, child);
    else
        json_object_array_add(parent, child);
    return child;
}

static json_object *put_estimate(json_object *parent, const char *key, estimate value) {
    json_object *self = put(parent, key, json_object_new_object());
    put_number(self, "median", value.median);
    put_number(self, "low", value.low);
    put_number(self, "high", value.high);
    return self;
}

static void put_figure(json_object *figures, const contest *results, const record *entry,
                       int index) {
    const metric *column = &results->workload->metrics[index];
    json_object *self =
        put_estimate(figures, column->heading, contest_estimate(results, entry, NULL, index));
    if (column->paired)
        put_flag(
            put_estimate(self, "ratio", contest_estimate(results, entry, results->baseline, index)),
            "tie", are_tied(results, entry, results->baseline, index));
    if (!results->workload->round || !isnan(entry->inspected[index]))
        return;
    json_object *rounds = put(self, "rounds", json_object_new_array());
    for (int round = 0; round < results->settings.rounds; round++)
        put(rounds, NULL, number(entry->timed[round][index]));
}

static void put_contestant(json_object *list, const contest *results, const record *entry) {
    static const char *const outcomes[] = {
        [OUTCOME_OK] = "ok", [OUTCOME_SKIPPED] = "skipped", [OUTCOME_FAILED] = "failed"};
    json_object *self = put(list, NULL, json_object_new_object());
    put_text(self, "name", name_of(entry));
    put_flag(self, "noise_floor", entry == results->twin);
    put_text(self, "outcome", outcomes[entry->outcome]);
    put_text(self, "note", entry->entrant.note);
    json_object *figures = put(self, "figures", json_object_new_object());
    const metric *metrics = results->workload->metrics;
    for (int index = 0; entry->outcome == OUTCOME_OK && metrics[index].heading; index++)
        put_figure(figures, results, entry, index);
}

static void put_target(json_object *list, const contest *results, const sheet *page, int index) {
    const verdict *judged = &page->verdicts[index];
    json_object *self = put(list, NULL, json_object_new_object());
    put_text(self, "text", page->targets[index]);
    put_text(self, "contestant", judged->goal->contestant);
    put_text(self, "figure", results->workload->metrics[judged->goal->metric].heading);
    put_text(self, "rival", judged->rival ? name_of(judged->rival) : NULL);
    put_number(self, "limit", judged->goal->limit);
    put_estimate(self, "value", judged->value);
    if (judged->ruling == TARGET_NOT_MEASURED || judged->ruling == TARGET_UNCLEAR)
        put(self, "met", NULL);
    else
        put_flag(self, "met", judged->ruling == TARGET_MET);
}

static void put_workload(json_object *list, const contest *results) {
    json_object *self = put(list, NULL, json_object_new_object());
    put_text(self, "name", results->workload->name);
    put_text(self, "summary", results->workload->summary);
    put_text(self, "description", results->description);
    put_flag(self, "lockstep", results->workload->lockstep);
    put_count(self, "rounds", results->workload->round ? results->settings.rounds : 0);
    put_count(self, "sets", results->sets);
    put_count(self, "round_ms", results->settings.round_ns / 1000000);
    put_text(self, "baseline", results->baseline ? name_of(results->baseline) : NULL);
    json_object *contestants = put(self, "contestants", json_object_new_array());
    for (int i = 0; i < results->count; i++)
        put_contestant(contestants, results, &results->records[i]);

    const sheet *page = sheet_of(results);
    json_object *targets = put(self, "targets", json_object_new_array());
    for (int i = 0; i < page->target_count; i++)
        put_target(targets, results, page, i);
    json_object *notes = put(self, "notes", json_object_new_array());
    for (int i = 0; i < page->note_count; i++)
        put(notes, NULL, json_object_new_string(page->notes[i]));
}

void write_json(FILE *file, const report *run) {
    json_c_set_serialization_double_format("%.7g", JSON_C_OPTION_GLOBAL);
    json_object *root = json_object_new_object();
    put_text(root, "version", pro_version());
    put_text(root, "date", run->date);
    put_text(root, "command", run->command);

    json_object *host = put(root, "machine", json_object_new_object());
    put_text(host, "processor", run->machine.processor);
    put_text(host, "kernel", run->machine.kernel);
    put_count(host, "cpus", run->machine.cpus);
    put_count(host, "memory_bytes", (int64_t)run->machine.memory_bytes);
    put_count(host, "client_cpu", run->machine.client_cpu);
    put_count(host, "server_cpu", run->machine.server_cpu);
    put_count(host, "server_cores", run->machine.server_cores);
    put_flag(host, "shared_core", run->machine.shares_a_core);

    json_object *workloads = put(root, "workloads", json_object_new_array());
    for (int i = 0; i < run->count; i++)
        put_workload(workloads, run->contests[i]);
    int style = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    fprintf(file, "%s\n", json_object_to_json_string_ext(root, style));
    json_object_put(root);
}
