#include "report.h"

#include "folder.h"
#include "quote.h"

#include <string.h>

/* Folders link only to their parents, so each path component is found by walking up from the leaf.
 * Recursion could overflow the stack in a deep tree. */
static void print_path(FILE *stream, const path_pair *paths, bool destination) {
    for (size_t above = paths->folder ? paths->folder->level + 1 : 0;; above--) {
        const path_pair *part = paths;
        for (size_t i = 0; i < above; i++)
            part = &part->folder->paths;
        const char *name = destination ? part->to : part->from;
        print_escaped(stream, name);
        if (!above)
            break;
        if (name[strlen(name) - 1] != '/')
            fputc('/', stream);
    }
}

static void print_text(FILE *stream, const path_pair *paths, const char *text) {
    for (; *text; text++) {
        if (*text != '%') {
            fputc(*text, stream);
            continue;
        }
        text++;
        const char *quote = *text == 'F' || *text == 'T' ? "'" : "";
        fputs(quote, stream);
        print_path(stream, paths, *text == 'T' || *text == 't');
        fputs(quote, stream);
    }
}

static void begin_message(const path_pair *paths, const char *text) {
    progress_erase(&paths->copier->progress);
    fflush(stdout); /* in case both go to one place */
    fputs("proactor-cp: ", stderr);
    print_text(stderr, paths, text);
}

static void print_message(const path_pair *paths, const char *text, const char *reason) {
    begin_message(paths, text);
    if (reason)
        fprintf(stderr, ": %s", reason);
    fputc('\n', stderr);
}

void report_warning(const path_pair *paths, const char *text) {
    print_message(paths, text, NULL);
}

void report_ignored(const path_pair *paths, pro_result result, const char *text) {
    print_message(paths, text, pro_result_message(result));
}

void report_question(const path_pair *paths, const char *text) {
    begin_message(paths, text);
    fflush(stderr);
}

void report_verbose(const path_pair *paths, const char *text) {
    if (!paths->copier->options.verbose)
        return;
    progress_erase(&paths->copier->progress);
    print_text(stdout, paths, text);
    fputc('\n', stdout);
}

bool report_error(const path_pair *paths, const char *text) {
    paths->copier->failed = true;
    print_message(paths, text, NULL);
    return false;
}

bool report_no_memory(const path_pair *paths) {
    return check(paths, pro_result_of_error(PRO_ENOMEM), "cannot copy %F");
}

bool check(const path_pair *paths, pro_result result, const char *text) {
    if (!result.error)
        return true;
    paths->copier->failed = true;
    if (result.error != PRO_ECANCELED)
        print_message(paths, text, pro_result_message(result));
    return false;
}
