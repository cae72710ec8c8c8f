#include "report.h"

#include "folder.h"
#include "quote.h"

#include <string.h>

/* Only the name is at hand, so each part is found from the leaf. Trees can be too deep to recurse.
 */
static void print_path(const route *where, bool destination) {
    fputc('\'', stderr);
    for (size_t above = where->folder ? where->folder->level + 1 : 0;; above--) {
        const route *part = where;
        for (size_t i = 0; i < above; i++)
            part = &part->folder->route;
        const char *name = destination ? part->to : part->from;
        print_escaped(stderr, name);
        if (!above)
            break;
        if (name[strlen(name) - 1] != '/')
            fputc('/', stderr);
    }
    fputc('\'', stderr);
}

static void print_message(const route *where, const char *text, const char *reason) {
    progress_erase(&where->copier->progress);
    fputs("proactor-cp: ", stderr);
    for (; *text; text++) {
        if (*text == '%')
            print_path(where, *++text == 'T');
        else
            fputc(*text, stderr);
    }
    if (reason)
        fprintf(stderr, ": %s", reason);
    fputc('\n', stderr);
}

void report_warning(const route *where, const char *text) {
    print_message(where, text, NULL);
}

bool report_refusal(const route *where, const char *text) {
    where->copier->failed = true;
    print_message(where, text, NULL);
    return false;
}

bool check(const route *where, pro_result result, const char *text) {
    if (!result.error)
        return true;
    where->copier->failed = true;
    if (result.error != PRO_ECANCELED)
        print_message(where, text, pro_result_message(result));
    return false;
}
