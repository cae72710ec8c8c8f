/* Chooses each source's destination by the rules of cp. All sources are examined before anything is
 * written, because they are copied concurrently and none may be overwritten. */
#include "operands.h"

#include "entry.h"
#include "overwrite.h"
#include "parents.h"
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
    const struct operand *same_destination; /* the previous operand with that destination */
    pro_file_info info;
} operand;

static path_pair paths_of(copier *cp, const operand *source) {
    return (path_pair){cp, NULL, source->path, source->destination};
}

typedef struct target_info {
    bool is_directory;
    bool into; /* sources are copied into it; otherwise it names the copy of the only source */
} target_info;

/* Returns false after reporting an error. */
static bool decide_target(copier *cp, target_info *target) {
    const cp_options *options = &cp->options;
    path_pair paths = {cp, NULL, options->sources[0], options->destination};
    pro_file_info info;
    pro_result found = pro_await(pro_stat(paths.to, &info));
    target->is_directory = !found.error && info.type == PRO_FILE_DIRECTORY;
    target->into = target->is_directory && options->target != TARGET_NAME;
    if (target->into || (options->source_count == 1 && options->target != TARGET_DIRECTORY))
        return true;
    return check(&paths, found.error ? found : pro_result_of_error(PRO_ENOTDIR), "target %T");
}

static char *choose_destination(const cp_options *options, operand *source, bool into) {
    const char *target = options->destination;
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
    int size;
    if (options->parents) {
        const char *path = source->path + strspn(source->path, "/");
        int path_length = end ? (int)(source->path + end - path) : 0;
        size = asprintf(&joined, "%s%s%.*s", target, slash, path_length, path);
    } else if (source->contents_only) {
        size = asprintf(&joined, "%s%s.", target, slash);
    } else {
        size = asprintf(&joined, "%s%s%.*s", target, slash, length, name);
    }
    return size < 0 ? NULL : joined;
}

static void examine(copier *cp, operand *source, bool into) {
    path_pair paths = {cp, NULL, source->path, cp->options.destination};
    unsigned flags = follows_symlink(&paths) ? 0 : PRO_OPEN_NO_FOLLOW;
    pro_result found = pro_await(pro_stat_at(NULL, source->path, flags, &source->info));
    if (!check(&paths, found, "cannot read %F"))
        return;
    bool is_directory = source->info.type == PRO_FILE_DIRECTORY;
    if (is_directory && !cp->options.recursive) {
        report_error(&paths, "-r not specified; omitting directory %F");
    } else if (!into && !is_directory && *paths.to && paths.to[strlen(paths.to) - 1] == '/') {
        check(&paths, pro_result_of_error(PRO_ENOTDIR), "cannot write %T");
    } else if (!(source->destination = choose_destination(&cp->options, source, into))) {
        report_no_memory(&paths);
    } else {
        cp->source_ids[cp->source_id_count++] = file_id_of(&source->info);
        cp->copies_trees |= is_directory;
    }
}

static int compare_destinations(const void *left, const void *right) {
    const operand *one = *(operand *const *)left, *other = *(operand *const *)right;
    int order = strcmp(one->destination, other->destination);
    return order ? order : (one > other) - (one < other);
}

static void find_same_destinations(operand *sources, size_t count, operand **scratch) {
    size_t usable = 0;
    for (size_t i = 0; i < count; i++)
        if (sources[i].destination)
            scratch[usable++] = &sources[i];
    qsort(scratch, usable, sizeof(operand *), compare_destinations);
    for (size_t i = 1; i < usable; i++)
        if (strcmp(scratch[i - 1]->destination, scratch[i]->destination) == 0)
            scratch[i]->same_destination = scratch[i - 1];
}

/* Whether `start` is `ancestor` or is below it. The search ends at a parent that cannot be read. */
static bool is_inside(const char *start, file_id ancestor) {
    char path[4096];
    file_id below = {0};
    for (int length = snprintf(path, sizeof path, "%s", start); (size_t)length < sizeof path;
         length += snprintf(path + length, sizeof path - (size_t)length, "/..")) {
        pro_file_info info;
        if (pro_await(pro_stat(path, &info)).error || is_same_file(file_id_of(&info), below))
            return false;
        below = file_id_of(&info);
        if (is_same_file(below, ancestor))
            return true;
    }
    return false;
}

/* Whether to copy a source whose destination an earlier source also has. Only directories are
 * copied, after the earlier one has finished, which merges them. */
static bool may_share_destination(const path_pair *paths, const operand *source) {
    if (is_same_file(file_id_of(&source->info), file_id_of(&source->same_destination->info))) {
        report_warning(paths, "warning: source %F was given more than once");
        return false;
    }
    bool is_directory = source->info.type == PRO_FILE_DIRECTORY;
    bool may_skip = may_skip_existing(&paths->copier->options);
    if (is_directory || may_skip)
        entry_drain(paths->copier);
    if (is_directory)
        return true;
    overwrite way = may_skip ? overwrite_decide(paths, &source->info) : OVERWRITE_REPLACE;
    if (way == OVERWRITE_IN_PLACE || way == OVERWRITE_REPLACE)
        return report_error(paths, "will not overwrite just-created %T with %F");
    return way == OVERWRITE_NOTHING;
}

static void copy_one(copier *cp, const operand *source, const char *target_folder,
                     parent_folder **parents) {
    path_pair paths = paths_of(cp, source);
    if (source->same_destination && !may_share_destination(&paths, source))
        return;
    if (cp->options.parents && !parents_make(&paths, parents))
        return;
    if (source->info.type != PRO_FILE_DIRECTORY) {
        entry_start(&paths, &source->info);
    } else if (is_inside(target_folder, file_id_of(&source->info))) {
        report_error(&paths, "cannot copy a directory, %F, into itself, %T");
    } else if (source->contents_only || cp->options.parents) {
        entry_drain(cp); /* its entries may have the destination of any other source */
        tree_copy(&paths, source->contents_only);
        entry_drain(cp);
    } else {
        tree_copy(&paths, false);
    }
}

static void copy_all(copier *cp, operand *sources, operand **scratch, char *target) {
    target_info found;
    if (!decide_target(cp, &found))
        return;
    size_t count = cp->options.source_count;
    for (size_t i = 0; i < count; i++) {
        sources[i].path = cp->options.sources[i];
        examine(cp, &sources[i], found.into);
    }
    qsort(cp->source_ids, cp->source_id_count, sizeof *cp->source_ids, compare_file_ids);
    find_same_destinations(sources, count, scratch);

    path_pair target_folder_paths = {cp, NULL, "", found.is_directory ? target : dirname(target)};
    parent_folder *parents = NULL;
    for (size_t i = 0; i < count; i++)
        if (sources[i].destination)
            copy_one(cp, &sources[i], target_folder_paths.to, &parents);
    entry_drain(cp);
    parents_finish(cp, parents);

    if (!cp->options.sync || !cp->source_id_count)
        return;
    pro_result synced = pro_await(pro_sync_directory(NULL, target_folder_paths.to));
    if (synced.error != PRO_EINVAL) /* such as /dev/fd, which is on no disk */
        check(&target_folder_paths, synced, "cannot sync %T");
}

pro_result copy_operands(void *arg) {
    copier *cp = arg;
    size_t count = cp->options.source_count;
    operand *sources = calloc(count, sizeof *sources);
    operand **scratch = calloc(count, sizeof(operand *));
    char *target = strdup(cp->options.destination);
    cp->source_ids = calloc(count, sizeof *cp->source_ids);
    bool has_memory = sources && scratch && target && cp->source_ids;
    if (has_memory)
        copy_all(cp, sources, scratch, target);
    for (size_t i = 0; sources && i < count; i++)
        free(sources[i].destination);
    free(sources);
    free(scratch);
    free(target);
    return pro_result_of_error(has_memory ? pro_fiber_cancelled() : PRO_ENOMEM);
}
