#include "item.h"

#include "attributes.h"
#include "file.h"
#include "folder.h"
#include "link.h"
#include "link_groups.h"
#include "overwrite.h"
#include "report.h"
#include "small_files.h"

/* A symlink, named pipe, socket or device. */
static bool recreate(const path_pair *paths, const pro_file_info *source, overwrite way) {
    bool is_symlink = source->type == PRO_FILE_SYMLINK;
    char target[PRO_LINK_TARGET_SIZE];
    pro_result result = {0};
    if (is_symlink)
        result = pro_await(pro_read_link(source_base(paths), paths->from, target, sizeof target));
    if (!check(paths, result, "cannot read %F") ||
        (way == OVERWRITE_REPLACE && !overwrite_remove(paths)))
        return false;
    pro_handle *base = destination_base(paths);
    result = pro_await(is_symlink ? pro_symlink(target, base, paths->to)
                                  : pro_make_special(base, paths->to, source->type,
                                                     attributes_first_mode(paths, source),
                                                     source->represented_device));
    if (!check(paths, result, "cannot create %T"))
        return false;
    attributes_copy_by_name(paths, source, paths->copier->options.preserved);
    return true;
}

static bool copy_data(const path_pair *paths, const pro_file_info *source, overwrite way,
                      bool declined) {
    small_file small = {paths, source, SMALL_DECLINED};
    if (!declined && way == OVERWRITE_NOTHING && is_small_file(paths, source))
        small_files_copy(&small, 1);
    return small.outcome == SMALL_DECLINED ? file_copy(paths, way, declined ? source : NULL)
                                           : small.outcome == SMALL_COPIED;
}

static bool has_first_copy(const link_group *group) {
    return group && group->first_copy;
}

/* Returns whether the destination now stands for the source. `group` may be NULL. */
static bool copy_or_link(const path_pair *paths, const pro_file_info *source, link_group *group,
                         bool declined) {
    const cp_options *options = &paths->copier->options;
    overwrite way = overwrite_decide(paths, source);
    bool proceeds =
        way != OVERWRITE_REFUSED && way != OVERWRITE_SKIPPED && way != OVERWRITE_UP_TO_DATE;
    bool relinks = way == OVERWRITE_UP_TO_DATE && has_first_copy(group);
    if ((relinks || way == OVERWRITE_IN_PLACE || way == OVERWRITE_REPLACE) &&
        link_groups_give_up_destination(paths, group) && way == OVERWRITE_IN_PLACE)
        way = OVERWRITE_REPLACE;
    if (proceeds)
        report_verbose(paths, "%F -> %T");
    if (proceeds && !has_first_copy(group) && copies_contents(paths, source))
        return copy_data(paths, source, way, declined);

    if (source->type == PRO_FILE_REGULAR)
        paths->copier->progress.bytes_skipped += source->size;
    if (has_first_copy(group) && (proceeds || relinks))
        return link_group_link(paths, group, way != OVERWRITE_NOTHING);
    if (!proceeds)
        return way == OVERWRITE_UP_TO_DATE;
    if (options->method == METHOD_HARD_LINK)
        return link_hard(paths, way == OVERWRITE_REPLACE);
    if (options->method == METHOD_SYMLINK)
        return link_symbolic(paths, source, way == OVERWRITE_REPLACE);
    return recreate(paths, source, way);
}

void item_copy(const path_pair *paths, const pro_file_info *source, bool declined) {
    if (!link_group_is_needed(paths, source)) {
        copy_or_link(paths, source, NULL, declined);
        return;
    }
    link_group *group = link_group_lock(paths, source);
    if (!group)
        return;
    if (copy_or_link(paths, source, group, declined) && !group->first_copy)
        link_group_set_copy(paths, group);
    link_group_unlock(paths->copier, group);
}
