#ifndef CP_TREE_H
#define CP_TREE_H

#include "copier.h"

/* The most descriptors that a walk holds: three folders and a listing. With -L, it also holds each
 * folder above it from which it followed a symlink. */
enum {
    TREE_DESCRIPTORS = 7
};

/* Copies a directory named on the command line. Its last entries may still be in flight on return.
 * With `contents_only`, as for DIR/., a destination that exists gets only the attributes that a
 * flag asks for. */
void tree_copy(const path_pair *paths, bool contents_only);

#endif
