/* Giving a copy its permissions and times. A failure is reported, and the copy stays. */
#ifndef CP_ATTRIBUTES_H
#define CP_ATTRIBUTES_H

#include "copier.h"

/* `info` is from before the source was read. */
void attributes_copy(const route *where, pro_handle *source, const pro_file_info *info,
                     pro_handle *copy);

/* For what cannot be opened: a symlink, named pipe, socket or device. */
void attributes_copy_by_name(const route *where, const pro_file_info *info);

/* Takes from an existing destination all permissions but `kept`, before anything is put in it. */
void attributes_restrict(pro_handle *copy, const pro_file_info *info, unsigned kept);

#endif
