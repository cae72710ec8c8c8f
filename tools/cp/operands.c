/* Where each argument goes, by cp's rules. All sources are looked at before anything is written,
 * because they are copied at the same time and none may be overwritten. */
#include "operands.h"

#include "entry.h"
#include "report.h"
#include "tree.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct operand {
    const char *path;
    char *destination; /* NULL if the source cannot be copied */
    bool contents_only;
    const struct operand *namesake; /* the last one before it with the same destination */
    pro_file_info info;
} operand;

static const pro_result no_memory = {.error = PRO_ENOMEM};

static route route_of(copier *run, const operand *source) {
    return (route){run, NULL, source->path, source->destination};
}

/* Whether the sources go into the destination, as opposed to the only one becoming it. */
static bool decide_target(copier *run, bool *into) {
    route where = {run, NULL, run->options.sources[0], run->options.destination};
    pro_file_info info;
    pro_result found = pro_await(pro_stat(where.to, &info));
    *into = !found.error && info.type == PRO_FILE_DIRECTORY;
    if (*into || run->options.source_count == 1)
        return true;
    return check(&where, found.error ? found : pro_result_of_error(PRO_ENOTDIR), "target %T");
}

static char *choose_destination(operand *source, const char *target, bool into) {
    if (!into)
        return strdup(target);
    size_t end = strlen(source->path);
    while (end > 0 && source->path[end - 1] == '/')
        end--;
    size_t start = end;
    while (start > 0 && source->path[start - 1] != '/')
        start--;
    const char *name = source->path + start;
    int length = (int)(end - start);
    source->contents_only = length <= 2 && strncmp(name, "..", (size_t)length) == 0;
    const char *slash = target[strlen(target) - 1] == '/' ? "" : "/";
    char *joined;
    int size = source->contents_only ? asprintf(&joined, "%s%s.", target, slash)
                                     : asprintf(&joined, "%s%s%.*s", target, slash, length, name);
    return size < 0 ? NULL : joined;
}

static void examine(copier *run, operand *source, bool into) {
    route where = {run, NULL, source->path, run->options.destination};
    unsigned flags = run->options.recursive ? PRO_OPEN_NO_FOLLOW : 0;
    pro_result found = pro_await(pro_stat_at(NULL, source->path, flags, &source->info));
    if (!check(&where, found, "cannot read %F"))
        return;
    bool is_directory = source->info.type == PRO_FILE_DIRECTORY;
    if (is_directory && !run->options.recursive) {
        report_refusal(&where, "-r not specified; omitting directory %F");
    } else if (!into && !is_directory && *where.to && where.to[strlen(where.to) - 1] == '/') {
        check(&where, pro_result_of_error(PRO_ENOTDIR), "cannot write %T");
    } else if (!(source->destination = choose_destination(source, where.to, into))) {
        check(&where, no_memory, "cannot copy %F");
    } else {
        run->sources[run->source_count++] = identity_of(&source->info);
        run->copies_trees |= is_directory;
    }
}

static int compare_destinations(const void *left, const void *right) {
    const operand *one = *(operand *const *)left, *other = *(operand *const *)right;
    int order = strcmp(one->destination, other->destination);
    return order ? order : (one > other) - (one < other);
}

static void find_namesakes(operand *sources, size_t count, operand **scratch) {
    size_t usable = 0;
    for (size_t i = 0; i < count; i++)
        if (sources[i].destination)
            scratch[usable++] = &sources[i];
    qsort(scratch, usable, sizeof(operand *), compare_destinations);
    for (size_t i = 1; i < usable; i++)
        if (strcmp(scratch[i - 1]->destination, scratch[i]->destination) == 0)
            scratch[i]->namesake = scratch[i - 1];
}

/* Whether `start` is `ancestor` or lies below it, as far up as can be seen. */
static bool lies_within(const char *start, identity ancestor) {
    char path[4096];
    identity below = {0};
    for (int length = snprintf(path, sizeof path, "%s", start); (size_t)length < sizeof path;
         length += snprintf(path + length, sizeof path - (size_t)length, "/..")) {
        pro_file_info info;
        if (pro_await(pro_stat(path, &info)).error || is_same(identity_of(&info), below))
            return false;
        below = identity_of(&info);
        if (is_same(below, ancestor))
            return true;
    }
    return false;
}

/* Directories of one name are merged, one after the other. */
static bool may_follow_namesake(const route *where, const operand *source) {
    if (is_same(identity_of(&source->info), identity_of(&source->namesake->info))) {
        report_warning(where, "warning: source %F was given more than once");
        return false;
    }
    if (source->info.type != PRO_FILE_DIRECTORY)
        return report_refusal(where, "will not overwrite just-created %T with %F");
    entry_drain(where->copier);
    return true;
}

static void copy_one(copier *run, const operand *source, const char *target_folder) {
    route where = route_of(run, source);
    if (source->namesake && !may_follow_namesake(&where, source))
        return;
    if (source->info.type != PRO_FILE_DIRECTORY) {
        entry_start(&where, &source->info);
    } else if (lies_within(target_folder, identity_of(&source->info))) {
        report_refusal(&where, "cannot copy a directory, %F, into itself, %T");
    } else if (source->contents_only) { /* its entries may share names with any other source */
        entry_drain(run);
        tree_copy(&where, true);
        entry_drain(run);
    } else {
        tree_copy(&where, false);
    }
}

static void copy_all(copier *run, operand *sources, operand **scratch, char *target) {
    bool into;
    if (!decide_target(run, &into))
        return;
    size_t count = run->options.source_count;
    for (size_t i = 0; i < count; i++) {
        sources[i].path = run->options.sources[i];
        examine(run, &sources[i], into);
    }
    qsort(run->sources, run->source_count, sizeof *run->sources, compare_identities);
    find_namesakes(sources, count, scratch);

    route holder = {run, NULL, "", into ? target : dirname(target)};
    for (size_t i = 0; i < count; i++)
        if (sources[i].destination)
            copy_one(run, &sources[i], holder.to);
    entry_drain(run);

    if (!run->options.sync || !run->source_count)
        return;
    pro_result synced = pro_await(pro_sync_directory(NULL, holder.to));
    if (synced.error != PRO_EINVAL) /* such as /dev/fd, which is on no disk */
        check(&holder, synced, "cannot sync %T");
}

pro_result copy_operands(void *arg) {
    copier *run = arg;
    size_t count = run->options.source_count;
    operand *sources = calloc(count, sizeof *sources);
    operand **scratch = calloc(count, sizeof(operand *));
    char *target = strdup(run->options.destination);
    run->sources = calloc(count, sizeof *run->sources);
    bool has_memory = sources && scratch && target && run->sources;
    if (has_memory)
        copy_all(run, sources, scratch, target);
    for (size_t i = 0; sources && i < count; i++)
        free(sources[i].destination);
    free(sources);
    free(scratch);
    free(target);
    return pro_result_of_error(has_memory ? pro_fiber_cancelled() : PRO_ENOMEM);
}
