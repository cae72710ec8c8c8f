/* The report in GitHub's Markdown. */
#include "report.h"
#include "sheet.h"

#include <proactor/proactor.h>

#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define TITLE "# Benchmark results\n"
#define SECTION "\n## "
#define TALLY "\nTargets: "

static void write_between(FILE *file, const char *before, const char *text, const char *after) {
    fputs(before, file);
    for (; *text; text++) {
        if (strchr("\\`*_[]<>|&~$", *text))
            fputc('\\', file);
        fputc((unsigned char)*text < ' ' ? ' ' : *text, file);
    }
    fputs(after, file);
}

static void write_table(FILE *file, const sheet *page) {
    for (int row = 0; row < page->rows; row++) {
        for (int column = 0; column < page->columns; column++)
            write_between(file, "| ", page->cells[row][column], " ");
        fputs("|\n", file);
        for (int column = 0; row == 0 && column <= page->columns; column++)
            fputs(column == 0 ? "|---" : column < page->columns ? "|--:" : "|\n", file);
    }
}

static void write_origin(FILE *file, const report *run) {
    write_between(file, "libproactor ", pro_version(), " on ");
    write_between(file, "", run->machine.summary, ".\n");
    write_between(file, "Measured on ", run->date, " by:\n\n");
    fprintf(file, "    %s\n\n", run->command);
}

static void write_section(FILE *file, const report *run, const contest *results) {
    const sheet *page = sheet_of(results);
    write_between(file, SECTION, results->workload->name, "\n\n");
    if (run->earlier_markdown)
        write_origin(file, run);
    write_between(file, "", results->workload->summary, results->description[0] ? "; " : "");
    write_between(file, "", results->description, ".\n\n");
    write_table(file, page);
    fputc('\n', file);
    for (int i = 0; run->shows_targets && i < page->target_count; i++) {
        fprintf(file, "- **%s**", ruling_name(page->verdicts[i].ruling));
        write_between(file, " ", page->targets[i], "\n");
    }
    for (int i = 0; i < page->note_count; i++)
        write_between(file, "- ", page->notes[i], "\n");
}

/* Writes `text` up to the next section, or to `mark` if that comes first. */
static void copy_until(FILE *file, const char *text, const char *mark) {
    const char *end = strstr(text + 1, SECTION);
    size_t length = end ? (size_t)(end - text) : strlen(text);
    end = mark ? memmem(text, length, mark, strlen(mark)) : NULL;
    fwrite(text, 1, end ? (size_t)(end - text) : length, file);
}

static void write_or_keep_section(FILE *file, const report *run, const workload *work) {
    for (int i = 0; i < run->count; i++)
        if (run->contests[i]->workload == work) {
            write_section(file, run, run->contests[i]);
            return;
        }
    char heading[NOTE_SIZE];
    snprintf(heading, sizeof heading, SECTION "%s\n", work->name);
    const char *kept = run->earlier_markdown ? strstr(run->earlier_markdown, heading) : NULL;
    if (kept)
        copy_until(file, kept, NULL);
}

/* Gives the text after the ruling if `line`, which starts at its line break, has that one. */
static const char *after_ruling(const char *line, ruling kind) {
    char start[32];
    size_t length = (size_t)snprintf(start, sizeof start, "\n- **%s** ", ruling_name(kind));
    return strncmp(line, start, length) == 0 ? line + length : NULL;
}

/* These two read the sections' text, so that the kept ones count too. */
static void write_tally(FILE *file, const char *sections) {
    int counts[TARGET_MISSED + 1] = {0};
    for (const char *line = sections; line; line = strchr(line + 1, '\n'))
        for (ruling kind = 0; kind <= TARGET_MISSED; kind++)
            counts[kind] += after_ruling(line, kind) != NULL;
    fprintf(file, "\n%s.\n%s", format_tally(counts), counts[TARGET_MISSED] ? "\n" : "");
}

static void write_missed_targets(FILE *file, const char *sections) {
    const char *name = "";
    for (const char *line = sections; line; line = strchr(line + 1, '\n')) {
        if (strncmp(line, SECTION, strlen(SECTION)) == 0)
            name = line + strlen(SECTION);
        const char *missed = after_ruling(line, TARGET_MISSED);
        int length = (int)strcspn(name, "\n");
        if (missed)
            fprintf(file, "- Missed in [%.*s](#%.*s): %.*s\n", length, name, length, name,
                    (int)strcspn(missed, "\n"), missed);
    }
}

void write_markdown(FILE *file, const report *run) {
    char *sections = NULL;
    FILE *memory = open_memstream(&sections, &(size_t){0});
    for (const workload *const *work = run->all; memory && *work; work++)
        write_or_keep_section(memory, run, *work);
    if (!memory || fclose(memory) != 0)
        err(EXIT_FAILURE, "cannot put the Markdown together");

    if (run->earlier_markdown) {
        copy_until(file, run->earlier_markdown, TALLY);
    } else {
        fputs(TITLE "\n", file);
        write_origin(file, run);
        write_between(file, "", sheet_legend, "\n");
    }
    if (strstr(sections, "\n- **")) {
        write_tally(file, sections);
        write_missed_targets(file, sections);
    }
    fputs(sections, file);
    free(sections);
}

char *read_markdown(const char *path) {
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *text = NULL;
    bool valid =
        getdelim(&text, &(size_t){0}, '\0', file) > 0 && strncmp(text, TITLE, strlen(TITLE)) == 0;
    fclose(file);
    if (valid)
        return text;
    free(text);
    errno = EINVAL;
    return NULL;
}
