#ifndef CP_FILE_H
#define CP_FILE_H

#include "overwrite.h"

/* Copies any readable file to any writable one, with separate requests to open, copy and close.
 * Returns whether all the data was written. */
bool file_copy(const path_pair *paths, overwrite way);

#endif
