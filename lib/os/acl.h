/* Access control lists. Where a file has one, the group bits of its mode are only the list's mask:
 * given to another file without the list, they would become the rights of its group.
 *
 * All may block. A place with a path is not followed if it is a symlink. */
#ifndef PROACTOR_OS_ACL_H
#define PROACTOR_OS_ACL_H

#include "os/path.h"

/* For a file that cannot have the group of its model. Members of either group may then count as
 * others, or others as members, so each class keeps only the rights that both had. */
static inline unsigned permissions_for_another_group(unsigned permissions) {
    unsigned shared = permissions >> 3 & permissions & 7;
    return (permissions & ~077U) | shared << 3 | shared;
}

/* Lowers `permissions`, which are those of `file`, so that alone they give nobody more than the
 * file's list does. */
int pro__os_acl_flatten(os_place file, unsigned *permissions);

/* Gives `to` the lists of `from`, and removes those that `from` lacks. `permissions` are those of
 * `from`, and become those that `to` may now get: flattened if it cannot hold the list, and
 * permissions_for_another_group if `group_differs`. */
int pro__os_acl_copy(os_place from, os_place to, bool group_differs, unsigned *permissions);

/* The same for a directory's default list, which new entries inherit. */
int pro__os_acl_copy_default(os_place from, os_place to);

#endif
