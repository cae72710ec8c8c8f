/* For --preserve=links: where each source file that may have several names was first copied to. */
#ifndef CP_LINK_GROUPS_H
#define CP_LINK_GROUPS_H

#include "copier.h"

typedef struct link_group {
    file_id source;
    bool is_locked;
    bool is_linking;            /* a link to `first_copy` is being made */
    char *first_copy;           /* a full_destination_path that the group owns, or NULL */
    struct link_group *copy_of; /* whose first copy this file is, or NULL */
} link_group;

/* Whether another name may lead to this source, and must then lead to its copy. */
static inline bool link_group_is_needed(const path_pair *paths, const pro_file_info *source) {
    const cp_options *options = &paths->copier->options;
    return options->preserved & PRESERVE_LINKS && options->method != METHOD_HARD_LINK &&
           (source->links > 1 || follows_symlink(paths));
}

/* Waits until no other name of the source is being copied. Returns NULL after reporting an error.
 */
link_group *link_group_lock(const path_pair *paths, const pro_file_info *source);
void link_group_unlock(copier *cp, link_group *group);

/* Makes the destination the first copy of a locked group. */
void link_group_set_copy(const path_pair *paths, link_group *group);

/* Makes the destination another name of a locked group's first copy. */
bool link_group_link(const path_pair *paths, link_group *group, bool replaces);

/* One source on the command line may be copied over what an earlier one left. If the destination is
 * the first copy of a group other than `own`, this makes that group start again, and returns true.
 * The copy may have other names by then, so it must be replaced and not written to. */
bool link_groups_give_up_destination(const path_pair *paths, const link_group *own);

void link_groups_free(copier *cp);

#endif
