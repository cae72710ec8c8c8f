#include "report.h"

#include "folder.h"
#include "quote.h"

#include <string.h>

/* Folders link only to their parents, so each path component is found by walking up from the leaf.
 * Recursion could overflow the stack in a deep tree. */
static void print_path(const path_pair *paths, bool destination) {
    fputc('\'', stderr);
    for (size_t above = paths->folder ? paths->folder->level + 1 : 0;; above--) {
        const path_pair *part = paths;
        for (size_t i = 0; i < above; i++)
            part = &part->folder->paths;
        const char *name = destination ? part->to : part->from;
        print_escaped(stderr, name);
        if (!above)
            break;
        if (name[strlen(name) - 1] != '/')
            fputc('/', stderr);
    }
    fputc('\'', stderr);
}

static void print_message(const path_pair *paths, const char *text, const char *reason) {
    progress_erase(&paths->copier->progress);
    fputs("proactor-cp: ", stderr);
    for (; *text; text++) {
        if (*text == '%')
            print_path(paths, *++text == 'T');
        else
            fputc(*text, stderr);
    }
    if (reason)
        fprintf(stderr, ": %s", reason);
    fputc('\n', stderr);
}

void report_warning(const path_pair *paths, const char *text) {
    print_message(paths, text, NULL);
}

bool report_error(const path_pair *paths, const char *text) {
    paths->copier->failed = true;
    print_message(paths, text, NULL);
    return false;
}

bool check(const path_pair *paths, pro_result result, const char *text) {
    if (!result.error)
        return true;
    paths->copier->failed = true;
    if (result.error != PRO_ECANCELED)
        print_message(paths, text, pro_result_message(result));
    return false;
}
