#ifndef CP_ITEM_H
#define CP_ITEM_H

#include "copier.h"

/* Copies, links or skips one source that is not a directory. With `declined`, small_files_copy has
 * already been tried. */
void item_copy(const path_pair *paths, const pro_file_info *source, bool declined);

#endif
