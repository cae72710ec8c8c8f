/* Paths made from a path_pair. The caller frees each, and NULL comes after a reported error. */
#ifndef CP_NAMES_H
#define CP_NAMES_H

#include "copier.h"

/* The whole path from the working directory. It may be longer than the system allows. */
char *full_source_path(const path_pair *paths);
char *full_destination_path(const path_pair *paths);

/* The source's name after any symlinks that are to be followed, for requests that follow none. It
 * is relative to source_base. */
char *resolved_source_name(const path_pair *paths);

/* `name`, in the directory that holds the destination. It is relative to destination_base. */
char *name_beside_destination(const path_pair *paths, const char *name);

#endif
