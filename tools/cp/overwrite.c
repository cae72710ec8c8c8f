#include "overwrite.h"

#include "folder.h"
#include "report.h"

#include <stdlib.h>

bool spares_sources(const route *where, const pro_file_info *source,
                    const pro_file_info *existing) {
    const copier *run = where->copier;
    identity target = identity_of(existing);
    if (is_same(target, identity_of(source)))
        return report_refusal(where, "%F and %T are the same file");
    if (bsearch(&target, run->sources, run->source_count, sizeof target, compare_identities))
        return report_refusal(where, "will not copy %F over %T, which is also a source");
    return true;
}

/* A symlink on either side may lead to the other. */
static bool links_spare_sources(const route *where, const pro_file_info *source,
                                const pro_file_info *existing) {
    pro_file_info target;
    if (source->type == PRO_FILE_SYMLINK &&
        !pro_await(pro_stat_at(source_base(where), where->from, 0, &target)).error &&
        is_same(identity_of(&target), identity_of(existing)))
        return report_refusal(where, "%F and %T are the same file");
    if (existing->type != PRO_FILE_SYMLINK || !is_read(where, source) ||
        pro_await(pro_stat_at(destination_base(where), where->to, 0, &target)).error)
        return true;
    return spares_sources(where, source, &target);
}

overwrite make_way(const route *where, const pro_file_info *source) {
    pro_handle *base = destination_base(where);
    pro_file_info existing;
    pro_result found = pro_await(pro_stat_at(base, where->to, PRO_OPEN_NO_FOLLOW, &existing));
    if (!check(where, found, "cannot write %T") || !spares_sources(where, source, &existing) ||
        !links_spare_sources(where, source, &existing))
        return OVERWRITE_REFUSED;
    if (existing.type == PRO_FILE_DIRECTORY) {
        report_refusal(where, "cannot overwrite directory %T with non-directory %F");
        return OVERWRITE_REFUSED;
    }
    /* The files of a source tree are not known in advance, so any link might lead to one. */
    bool stands_alone = existing.type == PRO_FILE_REGULAR && existing.links == 1;
    if (is_read(where, source) && (stands_alone || !where->copier->copies_trees))
        return OVERWRITE_IN_PLACE;
    return check(where, pro_await(pro_unlink(base, where->to)), "cannot replace %T")
               ? OVERWRITE_REMOVED
               : OVERWRITE_REFUSED;
}
