/* The report as one page that needs no other file and runs no script. */
#include "report.h"
#include "sheet.h"

#include <proactor/proactor.h>

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<title>proactor-bench</title>\n<style>\n"
    "body { font: 15px/1.5 system-ui, sans-serif; color: #1f2328; background: #f6f8fa;\n"
    "       max-width: 72rem; margin: 2rem auto; padding: 0 1rem }\n"
    "h2 { margin: 2.5rem 0 0; padding-top: 1rem; border-top: 1px solid #d1d9e0 }\n"
    "h2 + p { margin-top: 0 }\n"
    "a { color: #0969da } nav a { margin-right: .6em; white-space: nowrap }\n"
    "code { overflow-wrap: anywhere }\n"
    ".charts { display: grid; gap: .75rem;\n"
    "          grid-template-columns: repeat(auto-fill, minmax(min(100%, 34rem), 1fr)) }\n"
    "svg { width: 100%; height: auto; border: 1px solid #d1d9e0; border-radius: 6px }\n"
    ".scroll { overflow-x: auto; margin: 1rem 0 }\n"
    "table { border-collapse: collapse; background: #fff; font-size: 13px;\n"
    "        font-variant-numeric: tabular-nums }\n"
    "th, td { padding: .2rem .6rem; border: 1px solid #d1d9e0; text-align: right;\n"
    "         white-space: nowrap }\n"
    "tr > :first-child { text-align: left }\n"
    "ul { padding: 0; list-style: none } .notes { color: #59636e; font-size: 13px }\n"
    "li b { display: inline-block; min-width: 4.5em; margin-right: .3em }\n"
    ".met { color: #1a7f37 } .missed { color: #d1242f } .unknown { color: #59636e }\n"
    "</style>\n";

static void write_between(FILE *file, const char *before, const char *text, const char *after) {
    fputs(before, file);
    write_escaped(file, text);
    fputs(after, file);
}

static void write_link(FILE *file, const char *name) {
    write_between(file, "<a href=\"#", name, "\">");
    write_between(file, "", name, "</a>\n");
}

static void write_ruling(FILE *file, ruling kind) {
    static const char *const classes[] = {[TARGET_MET] = "met",
                                          [TARGET_UNCLEAR] = "unknown",
                                          [TARGET_MISSED] = "missed",
                                          [TARGET_NOT_MEASURED] = "unknown"};
    fprintf(file, "<li><b class=\"%s\">%s</b> ", classes[kind], ruling_name(kind));
}

static void write_table(FILE *file, const sheet *page) {
    fputs("<div class=\"scroll\"><table>\n", file);
    for (int row = 0; row < page->rows; row++) {
        fputs("<tr>", file);
        for (int column = 0; column < page->columns; column++)
            write_between(file, row ? "<td>" : "<th>", page->cells[row][column], "");
        fputc('\n', file);
    }
    fputs("</table></div>\n", file);
}

static void write_section(FILE *file, const report *run, const contest *results) {
    const workload *work = results->workload;
    write_between(file, "<h2 id=\"", work->name, "\">");
    write_between(file, "", work->name, "</h2>\n");
    write_between(file, "<p>", work->summary, "<br>");
    write_between(file, "", results->description, "</p>\n<div class=\"charts\">\n");
    for (int index = 0; work->metrics[index].heading; index++)
        if (index == 0 || work->metrics[index].paired)
            write_chart(file, results, index);
    fputs("</div>\n", file);

    const sheet *page = sheet_of(results);
    write_table(file, page);
    fputs("<ul>\n", file);
    for (int i = 0; run->shows_targets && i < page->target_count; i++) {
        write_ruling(file, page->verdicts[i].ruling);
        write_between(file, "", page->targets[i], "\n");
    }
    fputs("</ul>\n<ul class=\"notes\">\n", file);
    for (int i = 0; i < page->note_count; i++)
        write_between(file, "<li>", page->notes[i], "\n");
    fputs("</ul>\n", file);
}

static void write_missed_targets(FILE *file, const report *run) {
    write_between(file, "<h2>", tally_targets(run), "</h2>\n<ul>\n");
    for (int i = 0; i < run->count; i++) {
        const sheet *page = sheet_of(run->contests[i]);
        for (int goal = 0; goal < page->target_count; goal++) {
            if (page->verdicts[goal].ruling != TARGET_MISSED)
                continue;
            write_ruling(file, TARGET_MISSED);
            write_link(file, run->contests[i]->workload->name);
            write_between(file, "", page->targets[goal], "\n");
        }
    }
    fputs("</ul>\n", file);
}

void write_html(FILE *file, const report *run) {
    fputs(head, file);
    write_between(file, "<h1>proactor-bench ", pro_version(), "</h1>\n");
    write_between(file, "<p>", run->machine.summary, "<br>\n");
    write_between(file, "", run->date, ", ");
    write_between(file, "<code>", run->command, "</code></p>\n");
    write_between(file, "<p>", sheet_legend, "</p>\n<nav>\n");
    for (int i = 0; i < run->count; i++)
        write_link(file, run->contests[i]->workload->name);
    fputs("</nav>\n", file);
    for (int i = 0; i < run->count; i++)
        write_section(file, run, run->contests[i]);
    if (run->shows_targets)
        write_missed_targets(file, run);
    fputs("</html>\n", file);
}
