/* The report in GitHub's Markdown. */
#include "report.h"
#include "sheet.h"

#include <proactor/proactor.h>

#include <string.h>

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

static void write_section(FILE *file, const contest *results) {
    const sheet *page = sheet_of(results);
    write_between(file, "\n## ", results->workload->name, "\n\n");
    write_between(file, "", results->workload->summary, results->description[0] ? "; " : "");
    write_between(file, "", results->description, ".\n\n");
    write_table(file, page);
    fputc('\n', file);
    for (int i = 0; i < page->target_count; i++) {
        fprintf(file, "- **%s**", ruling_name(page->verdicts[i].ruling));
        write_between(file, " ", page->targets[i], "\n");
    }
    for (int i = 0; i < page->note_count; i++)
        write_between(file, "- ", page->notes[i], "\n");
}

void write_markdown(FILE *file, const report *run) {
    write_between(file, "# Benchmark results\n\nlibproactor ", pro_version(), " on ");
    write_between(file, "", run->machine.summary, ".\n");
    write_between(file, "Measured on ", run->date, " by:\n\n");
    fprintf(file, "    %s\n\n", run->command);
    write_between(file, "", sheet_legend, "\n\n");
    write_between(file, "", tally_targets(run), ".\n");
    const char *gap = "\n";
    for (int i = 0; i < run->count; i++) {
        const char *name = run->contests[i]->workload->name;
        const sheet *page = sheet_of(run->contests[i]);
        for (int goal = 0; goal < page->target_count; goal++) {
            if (page->verdicts[goal].ruling != TARGET_MISSED)
                continue;
            fprintf(file, "%s- Missed in [%s](#%s)", gap, name, name);
            write_between(file, ": ", page->targets[goal], "\n");
            gap = "";
        }
    }
    for (int i = 0; i < run->count; i++)
        write_section(file, run->contests[i]);
}
