#ifndef CP_FILE_H
#define CP_FILE_H

#include "overwrite.h"

/* Copies any readable file to any writable one, with separate requests to open, copy and close.
 * Returns whether all the data was written. If the source has been read ahead, `earlier` describes
 * it before that access, and is otherwise NULL. */
bool file_copy(const path_pair *paths, overwrite way, const pro_file_info *earlier);

#endif
