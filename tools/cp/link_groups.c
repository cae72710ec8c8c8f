#include "link_groups.h"

#include "folder.h"
#include "link.h"
#include "names.h"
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

static bool wait_until_clear(const path_pair *paths, const bool *flag) {
    pro_event *changed = paths->copier->group_unlocked;
    while (*flag) {
        pro_event_reset(changed);
        if (!check(paths, pro_await(pro_event_wait(changed)), "cannot copy %F"))
            return false;
    }
    return true;
}

link_group *link_group_lock(const path_pair *paths, const pro_file_info *source) {
    copier *cp = paths->copier;
    link_group *group = find_or_add(cp, file_id_of(source));
    if (!group) {
        report_no_memory(paths);
        return NULL;
    }
    if (!wait_until_clear(paths, &group->is_locked))
        return NULL;
    group->is_locked = true;
    return group;
}

void link_group_unlock(copier *cp, link_group *group) {
    group->is_locked = false;
    pro_event_set(cp->group_unlocked);
}

static pro_result stat_destination(const path_pair *paths, pro_file_info *info) {
    return pro_await(pro_stat_at(destination_base(paths), paths->to, PRO_OPEN_NO_FOLLOW, info));
}

void link_group_set_copy(const path_pair *paths, link_group *group) {
    if (paths->copier->options.source_count > 1) {
        pro_file_info info;
        if (!check(paths, stat_destination(paths, &info), "cannot read %T"))
            return;
        link_group *copy = find_or_add(paths->copier, file_id_of(&info));
        if (!copy) {
            report_no_memory(paths);
            return;
        }
        copy->copy_of = group;
    }
    group->first_copy = full_destination_path(paths);
}

/* Whoever waits for `is_linking` is woken when the group is unlocked. */
bool link_group_link(const path_pair *paths, link_group *group, bool replaces) {
    group->is_linking = true;
    bool made = link_to_copy(paths, group->first_copy, replaces);
    group->is_linking = false;
    return made;
}

bool link_groups_give_up_destination(const path_pair *paths, const link_group *own) {
    copier *cp = paths->copier;
    pro_file_info info;
    if (cp->options.source_count == 1 || !cp->link_groups || stat_destination(paths, &info).error)
        return false;
    link_group **node =
        tfind(&(link_group){.source = file_id_of(&info)}, &cp->link_groups, compare_groups);
    link_group *copy = node ? *node : NULL;
    link_group *group = copy ? copy->copy_of : NULL;
    if (!group || group == own)
        return false;
    /* Waiting for its lock could deadlock, since the caller holds another. */
    if (wait_until_clear(paths, &group->is_linking)) {
        free(group->first_copy);
        group->first_copy = NULL;
        copy->copy_of = NULL;
    }
    return true;
}

void link_groups_free(copier *cp) {
    while (cp->link_groups) {
        link_group *group = *(link_group **)cp->link_groups;
        tdelete(group, &cp->link_groups, compare_groups);
        free(group->first_copy);
        free(group);
    }
}
