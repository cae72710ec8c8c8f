/* For --parents: the directories between the target and each copy. */
#ifndef CP_PARENTS_H
#define CP_PARENTS_H

#include "copier.h"

typedef struct parent_folder parent_folder;

/* Makes those that are missing, and adds to `*list` what parents_finish needs. `paths->to` ends in
 * the source's path, less any slashes at its ends. Returns false after reporting an error. */
bool parents_make(const path_pair *paths, parent_folder **list);

/* Gives the new ones their attributes, once they have been filled, and frees the list. */
void parents_finish(copier *cp, parent_folder *list);

#endif
