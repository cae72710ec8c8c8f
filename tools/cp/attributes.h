/* Sets a copy's permissions and times. A failure is reported, but the copy is not removed. */
#ifndef CP_ATTRIBUTES_H
#define CP_ATTRIBUTES_H

#include "copier.h"

/* `info` must be from before the source was read, because reading changes its access time. */
void attributes_copy(const path_pair *paths, pro_handle *source, const pro_file_info *info,
                     pro_handle *copy);

/* For what cannot be opened: a symlink, named pipe, socket or device. */
void attributes_copy_by_name(const path_pair *paths, const pro_file_info *info);

/* Clears all permission bits but `kept` on an existing destination, before data is written to it.
 */
void attributes_restrict(pro_handle *copy, const pro_file_info *info, unsigned kept);

#endif
