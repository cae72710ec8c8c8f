#include "overwrite.h"

#include "folder.h"
#include "report.h"

#include <stdlib.h>

bool check_not_a_source(const path_pair *paths, const pro_file_info *source,
                        const pro_file_info *existing) {
    const copier *cp = paths->copier;
    file_id target = file_id_of(existing);
    if (is_same_file(target, file_id_of(source)))
        return report_error(paths, "%F and %T are the same file");
    if (bsearch(&target, cp->source_ids, cp->source_id_count, sizeof target, compare_file_ids))
        return report_error(paths, "will not copy %F over %T, which is also a source");
    return true;
}

/* The same check through symlinks, since either name may be a link to the other. */
static bool check_symlinks(const path_pair *paths, const pro_file_info *source,
                           const pro_file_info *existing) {
    bool is_symlink = source->type == PRO_FILE_SYMLINK;
    if (!is_symlink && existing->type != PRO_FILE_SYMLINK)
        return true;
    pro_file_info other; /* what the source leads to, or the symlink that led to it */
    unsigned flags = is_symlink ? 0 : PRO_OPEN_NO_FOLLOW;
    return pro_await(pro_stat_at(source_base(paths), paths->from, flags, &other)).error ||
           !is_same_file(file_id_of(&other), file_id_of(existing)) ||
           report_error(paths, "%F and %T are the same file");
}

/* The coarsest unit, in nanoseconds, that the file's times suggest its file system has. */
static int64_t time_resolution(const pro_file_info *info) {
    int64_t unit = PRO_SECOND;
    while (info->modified.nanoseconds % unit || info->changed.nanoseconds % unit ||
           info->accessed.nanoseconds % unit)
        unit /= 10;
    return unit;
}

/* A copy whose time was rounded down is not older than its source. */
static bool is_newer(const cp_options *options, const pro_file_info *source,
                     const pro_file_info *existing) {
    if (source->modified.seconds != existing->modified.seconds)
        return source->modified.seconds > existing->modified.seconds;
    int64_t unit = options->preserved & PRESERVE_TIMES ? time_resolution(existing) : 1;
    return source->modified.nanoseconds - existing->modified.nanoseconds >= unit;
}

/* Reads a line. The end of the input, or an error, means no. */
static bool user_agrees(const path_pair *paths) {
    report_question(paths, "overwrite %T? ");
    char answer = 0;
    for (char byte = 0; byte != '\n';) {
        pro_result read = pro_await(pro_read(paths->copier->answers, &byte, 1));
        if (read.error == PRO_EOF)
            break;
        if (!check(paths, read, "cannot read the answer for %T"))
            return false;
        if (!answer)
            answer = byte;
    }
    return answer == 'y' || answer == 'Y';
}

static overwrite choose_way(const path_pair *paths, const pro_file_info *source,
                            const pro_file_info *existing) {
    const cp_options *options = &paths->copier->options;
    if (options->preserved & PRESERVE_LINKS && existing->links > 1)
        return OVERWRITE_REPLACE; /* its other names may not be the source's */
    if (options->method != METHOD_COPY) {
        bool replaces =
            options->force ||
            (options->method == METHOD_HARD_LINK && options->existing == EXISTING_ASK) ||
            (options->follow == FOLLOW_NONE && source->type != PRO_FILE_REGULAR);
        return replaces ? OVERWRITE_REPLACE : OVERWRITE_NOTHING;
    }
    /* When copying trees, a symlink or hard link might lead to a source file that has not been seen
     * yet. Such a destination is removed instead of written through. */
    bool has_one_link = existing->type == PRO_FILE_REGULAR && existing->links == 1;
    return copies_contents(paths, source) && (has_one_link || !paths->copier->copies_trees)
               ? OVERWRITE_IN_PLACE
               : OVERWRITE_REPLACE;
}

overwrite overwrite_decide(const path_pair *paths, const pro_file_info *source) {
    const cp_options *options = &paths->copier->options;
    pro_handle *base = destination_base(paths);
    pro_file_info existing;
    pro_result found = pro_await(pro_stat_at(base, paths->to, PRO_OPEN_NO_FOLLOW, &existing));
    if (found.error == PRO_ENOENT)
        return OVERWRITE_NOTHING;
    if (!check(paths, found, "cannot write %T"))
        return OVERWRITE_REFUSED;

    pro_file_info target = existing; /* what writing to it would reach */
    bool dangles = existing.type == PRO_FILE_SYMLINK && copies_contents(paths, source) &&
                   pro_await(pro_stat_at(base, paths->to, 0, &target)).error;
    if (options->existing == EXISTING_KEEP && dangles) {
        report_error(paths, "will not write through dangling symlink %T");
        return OVERWRITE_REFUSED;
    }
    if (options->existing == EXISTING_KEEP ||
        (options->method == METHOD_HARD_LINK &&
         is_same_file(file_id_of(source), file_id_of(&existing))))
        return OVERWRITE_SKIPPED;
    if (!check_not_a_source(paths, source, &existing) ||
        !check_symlinks(paths, source, &existing) ||
        (!dangles && !check_not_a_source(paths, source, &target)))
        return OVERWRITE_REFUSED;
    if (options->update && !dangles && !is_newer(options, source, &target))
        return OVERWRITE_UP_TO_DATE;
    if (options->existing == EXISTING_ASK && !user_agrees(paths))
        return OVERWRITE_SKIPPED;
    if (existing.type == PRO_FILE_DIRECTORY) {
        report_error(paths, "cannot overwrite directory %T with non-directory %F");
        return OVERWRITE_REFUSED;
    }
    return choose_way(paths, source, &existing);
}

bool overwrite_remove(const path_pair *paths) {
    if (!check(paths, pro_await(pro_unlink(destination_base(paths), paths->to)),
               "cannot replace %T"))
        return false;
    report_verbose(paths, "removed %T");
    return true;
}
