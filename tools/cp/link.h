/* Makes the destination a link. With `replaces`, what it named stays unless the link can be made.
 * Each returns false after reporting an error. */
#ifndef CP_LINK_H
#define CP_LINK_H

#include "copier.h"

/* For -l and -s. */
bool link_hard(const path_pair *paths, bool replaces);
bool link_symbolic(const path_pair *paths, const pro_file_info *source, bool replaces);

/* Makes a hard link to an earlier copy, given its full_destination_path. */
bool link_to_copy(const path_pair *paths, const char *copy, bool replaces);

#endif
