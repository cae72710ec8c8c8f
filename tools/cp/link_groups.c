#include "link_groups.h"

#include "report.h"

#include <search.h>
#include <stdlib.h>

/* Some systems' tsearch does not balance its tree, and inodes often come in order. */
static file_id scattered(file_id id) {
    return (file_id){id.device, id.inode * UINT64_C(0x9e3779b97f4a7c15)};
}

static int compare_groups(const void *left, const void *right) {
    const link_group *one = left, *other = right;
    file_id ids[] = {scattered(one->source), scattered(other->source)};
    return compare_file_ids(&ids[0], &ids[1]);
}

static link_group *find_or_add(copier *cp, file_id source) {
    link_group *added = malloc(sizeof *added);
    if (!added)
        return NULL;
    *added = (link_group){.source = source};
    link_group **node = tsearch(added, &cp->link_groups, compare_groups);
    link_group *found = node ? *node : NULL;
    if (found != added)
        free(added);
    return found;
}

link_group *link_group_lock(const path_pair *paths, const pro_file_info *source) {
    copier *cp = paths->copier;
    link_group *group = find_or_add(cp, file_id_of(source));
    if (!group) {
        report_no_memory(paths);
        return NULL;
    }
    while (group->is_locked) {
        pro_event_reset(cp->group_unlocked);
        if (!check(paths, pro_await(pro_event_wait(cp->group_unlocked)), "cannot copy %F"))
            return NULL;
    }
    group->is_locked = true;
    return group;
}

void link_group_unlock(copier *cp, link_group *group) {
    group->is_locked = false;
    pro_event_set(cp->group_unlocked);
}

void link_groups_free(copier *cp) {
    while (cp->link_groups) {
        link_group *group = *(link_group **)cp->link_groups;
        tdelete(group, &cp->link_groups, compare_groups);
        free(group->first_copy);
        free(group);
    }
}
