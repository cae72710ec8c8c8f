/* Sets a copy's owner, extended attributes, permissions and times. A failure is reported, but the
 * copy is not removed. */
#ifndef CP_ATTRIBUTES_H
#define CP_ATTRIBUTES_H

#include "copier.h"

/* `which` is a set of preserved_attributes. `info` must be from before the source was read, because
 * reading changes its access time. */
void attributes_copy(const path_pair *paths, pro_handle *source, const pro_file_info *info,
                     pro_handle *copy, unsigned which);

/* For what is not open, such as a symlink, named pipe, socket or device. */
void attributes_copy_by_name(const path_pair *paths, const pro_file_info *info, unsigned which);

/* Clears all permission bits but `kept` on an existing destination, before data is written to it.
 * It does nothing unless the mode will be set afterwards. */
void attributes_restrict(const path_pair *paths, pro_handle *copy, const pro_file_info *info,
                         unsigned kept);

/* The mode to create a copy with: private if it gets the source's later, and otherwise open, so
 * that the umask decides. */
unsigned attributes_first_mode(const path_pair *paths, const pro_file_info *source);

/* Whether an earlier copy could be given this owner and group. */
bool attributes_owner_is_allowed(const copier *cp, const pro_file_info *source);

#endif
