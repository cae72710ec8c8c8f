/* proactor-bench: chooses the workloads, runs them and writes the reports. */
#include "options.h"
#include "report/answer.h"
#include "workloads/workloads.h"

#include <assert.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#ifndef HAVE_JSON_C
#define write_json NULL
#endif

static report_writer *const writers[] = {[OUTPUT_JSON] = write_json,
                                         [OUTPUT_HTML] = write_html,
                                         [OUTPUT_MARKDOWN] = write_markdown,
                                         [OUTPUT_SVG] = write_svg};

typedef struct programme {
    int count;
    const workload *workloads[MAX_WORKLOADS + 1]; /* up to a NULL */
} programme;

static void add_with_variants(programme *self, const workload *work) {
    assert(self->count < MAX_WORKLOADS);
    self->workloads[self->count++] = work;
    for (const workload *variant = work->variants; variant && variant->name; variant++)
        add_with_variants(self, variant);
}

/* The headline comes first. */
static programme all_workloads(void) {
#define WORKLOAD_ADDRESS(name) &name##_workload,
    static const workload *const files[] = {EACH_WORKLOAD(WORKLOAD_ADDRESS) NULL};
    programme self = {0};
    add_with_variants(&self, &cpu_echo_workload);
    for (const workload *const *work = files; *work; work++)
        if (*work != &cpu_echo_workload)
            add_with_variants(&self, *work);
    return self;
}

static bool has_workload(const programme *self, const char *pattern) {
    for (int i = 0; i < self->count; i++)
        if (list_contains(pattern, self->workloads[i]->name))
            return true;
    return false;
}

static bool has_contestant(const programme *self, const char *pattern) {
    for (int i = 0; i < self->count; i++)
        if (count_contestants(self->workloads[i], pattern))
            return true;
    return false;
}

static void check_each(const programme *self, const char *list,
                       bool (*matches)(const programme *, const char *), const char *complaint) {
    do {
        list += strspn(list, " ");
        int length = (int)strcspn(list, ",");
        char pattern[NOTE_SIZE];
        snprintf(pattern, sizeof pattern, "%.*s", length, list);
        if (!matches(self, pattern))
            errx(EXIT_USAGE, "%s '%s'; see --list", complaint, pattern);
        list += length;
    } while (*list++ == ',');
}

static void check_baseline(const programme *chosen, const settings *given) {
    for (int i = 0; i < chosen->count; i++)
        if (will_enter(chosen->workloads[i], given, given->baseline))
            return;
    errx(EXIT_USAGE, "--baseline: no chosen contestant is called '%s'; see --list",
         given->baseline);
}

static programme choose_workloads(const options *asked, const programme *all) {
    programme chosen = {0};
    for (char **list = asked->workloads; *list; list++)
        check_each(all, *list, has_workload, "no workload is called");
    for (int i = 0; i < all->count; i++) {
        bool named = asked->quick ? is_quick(all->workloads[i]) : !asked->workloads[0];
        for (char **list = asked->workloads; *list; list++)
            named |= list_contains(*list, all->workloads[i]->name);
        if (named && count_contestants(all->workloads[i], asked->given.only))
            chosen.workloads[chosen.count++] = all->workloads[i];
    }
    if (asked->given.only)
        check_each(&chosen, asked->given.only, has_contestant,
                   "no chosen workload has a contestant called");
    if (asked->given.baseline)
        check_baseline(&chosen, &asked->given);
    return chosen;
}

static void list_workloads(const programme *chosen) {
    puts("Contestants in brackets run only with --all or --only.");
    for (int i = 0; i < chosen->count; i++) {
        const workload *work = chosen->workloads[i];
        printf("\n%s: %s", work->name, work->summary);
        int column = 80;
        for (const contestant *who = work->contestants; who->name; who++) {
            if (column + (int)strlen(who->name) >= 78)
                column = printf("\n ") - 1;
            bool usual = !work->regulars || list_contains(work->regulars, who->name);
            column += printf(usual ? " %s" : " [%s]", who->name);
        }
        putchar('\n');
    }
}

/* Finds out now, not after the run, and leaves what the files hold until then. */
static void check_outputs(const options *asked) {
    for (int format = 0; format < OUTPUT_FORMATS; format++) {
        const char *path = asked->paths[format];
        if (!path)
            continue;
        if (!writers[format])
            errx(EXIT_USAGE, "--json needs json-c (libjson-c-dev), which this build lacked");
        FILE *file = fopen(path, "ae");
        if (!file)
            err(EXIT_FAILURE, "cannot write '%s'", path);
        fclose(file);
    }
}

static bool is_regular_file(const char *path) {
    struct stat info;
    return lstat(path, &info) == 0 && S_ISREG(info.st_mode);
}

/* A draft keeps what an interrupted run had measured. A pipe or a device gets only the whole. */
static bool write_outputs(const options *asked, const report *run, bool draft) {
    bool written = true;
    fflush(stdout);
    for (int format = 0; format < OUTPUT_FORMATS; format++) {
        const char *path = asked->paths[format];
        if (!path || (draft && !is_regular_file(path)))
            continue;
        FILE *file = fopen(path, "we");
        if (file)
            writers[format](file, run);
        bool failed = !file || ferror(file);
        if ((file && fclose(file) != 0) || failed) {
            warn("cannot write '%s'", path);
            written = false;
        }
    }
    return written;
}

/* Call it before getopt reorders the arguments. */
static void record_invocation(report *run, char **argv) {
    struct tm now;
    strftime(run->date, sizeof run->date, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &now));
    strcpy(run->command, "proactor-bench");
    for (char **word = argv + 1; *word; word++) {
        size_t length = strlen(run->command);
        const char *quote = strpbrk(*word, " *?[<>&|;$\"") ? "'" : "";
        snprintf(run->command + length, sizeof run->command - length, " %s%s%s", quote, *word,
                 quote);
    }
    for (char *control; (control = strpbrk(run->command, "\r\n"));)
        *control = ' ';
}

static int exit_status(const report *run) {
    int tally[OUTCOME_FAILED + 1] = {0};
    for (int i = 0; i < run->count; i++)
        for (int entry = 0; entry < run->contests[i]->count; entry++)
            tally[run->contests[i]->records[entry].outcome]++;
    if (tally[OUTCOME_FAILED]) {
        warnx("a contestant failed; see FAILED above");
        return EXIT_FAILURE;
    }
    return tally[OUTCOME_OK] ? EXIT_SUCCESS : EXIT_ALL_SKIPPED;
}

/* A report or a server's pipe must not get the number of a closed standard stream. */
static void reserve_standard_streams(void) {
    for (int fd = 0; fd <= 2; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", fd == 0 ? O_WRONLY : O_RDONLY) != fd)
            err(EXIT_FAILURE, "cannot open /dev/null in place of a closed standard stream");
}

static const char *read_earlier_report(const char *path) {
    const char *text = read_markdown(path);
    if (!text)
        errx(EXIT_FAILURE, "cannot update '%s': %s", path,
             errno == EINVAL ? "it is not a report from --markdown" : strerror(errno));
    return text;
}

/* The short run prints nothing until it has its answer. */
static void run_next(report *run, const programme *chosen, const options *asked) {
    const workload *work = chosen->workloads[run->count];
    settings given = asked->quick ? quick_settings(work, asked->given) : asked->given;
    contest *results = contest_plan(work, &given);
    if (!results)
        err(EXIT_FAILURE, "cannot run %s", work->name);
    run->contests[run->count++] = results;
    if (!asked->quick)
        print_heading(results, run->count, chosen->count);
    if (!contest_run(results))
        err(EXIT_FAILURE, "cannot schedule %s on one CPU with SCHED_BATCH", work->name);
    if (!asked->quick)
        print_results(run, results);
}

int main(int argc, char **argv) {
    static report run;
    reserve_standard_streams();
    record_invocation(&run, argv);
    options asked = parse_options(argc, argv);
    static programme all;
    all = all_workloads();
    programme chosen = choose_workloads(&asked, &all);
    if (asked.list) {
        list_workloads(&chosen);
        return EXIT_SUCCESS;
    }
    if (!machine_prepare(&asked.given))
        err(EXIT_FAILURE, "cannot set the CPU affinity and the descriptor limit");
    if (asked.given.server_cores > machine_server_cores(&asked.given))
        errx(EXIT_USAGE, "--server-cores: the client leaves only %d",
             machine_server_cores(&asked.given));
    if (asked.update)
        run.earlier_markdown = read_earlier_report(asked.paths[OUTPUT_MARKDOWN]);
    check_outputs(&asked);
    run.machine = machine_identify(&asked.given);
    run.shows_targets = asked.targets;
    run.all = all.workloads;
    if (!asked.quick)
        print_opening(&run);
    while (run.count < chosen.count) {
        run_next(&run, &chosen, &asked);
        if (run.count < chosen.count)
            write_outputs(&asked, &run, true);
    }
    if (asked.quick)
        print_answer(&run);
    if (asked.targets && run.count > 1)
        print_missed_targets(&run);
    return write_outputs(&asked, &run, false) ? exit_status(&run) : EXIT_FAILURE;
}
