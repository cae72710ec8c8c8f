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
static bool check_link_targets(const path_pair *paths, const pro_file_info *source,
                               const pro_file_info *existing) {
    pro_file_info target;
    if (source->type == PRO_FILE_SYMLINK &&
        !pro_await(pro_stat_at(source_base(paths), paths->from, 0, &target)).error &&
        is_same_file(file_id_of(&target), file_id_of(existing)))
        return report_error(paths, "%F and %T are the same file");
    if (existing->type != PRO_FILE_SYMLINK || !copies_contents(paths, source) ||
        pro_await(pro_stat_at(destination_base(paths), paths->to, 0, &target)).error)
        return true;
    return check_not_a_source(paths, source, &target);
}

overwrite prepare_overwrite(const path_pair *paths, const pro_file_info *source) {
    pro_handle *base = destination_base(paths);
    pro_file_info existing;
    pro_result found = pro_await(pro_stat_at(base, paths->to, PRO_OPEN_NO_FOLLOW, &existing));
    if (!check(paths, found, "cannot write %T") || !check_not_a_source(paths, source, &existing) ||
        !check_link_targets(paths, source, &existing))
        return OVERWRITE_REFUSED;
    if (existing.type == PRO_FILE_DIRECTORY) {
        report_error(paths, "cannot overwrite directory %T with non-directory %F");
        return OVERWRITE_REFUSED;
    }
    /* When copying trees, a symlink or hard link might lead to a source file that has not been seen
     * yet. Such a destination is removed instead of written through. */
    bool has_one_link = existing.type == PRO_FILE_REGULAR && existing.links == 1;
    if (copies_contents(paths, source) && (has_one_link || !paths->copier->copies_trees))
        return OVERWRITE_IN_PLACE;
    return check(paths, pro_await(pro_unlink(base, paths->to)), "cannot replace %T")
               ? OVERWRITE_REMOVED
               : OVERWRITE_REFUSED;
}
