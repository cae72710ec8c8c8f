/* Copying anything but a directory. One fiber may call these at a time. */
#ifndef CP_ENTRY_H
#define CP_ENTRY_H

#include "copier.h"

/* The most descriptors that an entry holds: its two files, each perhaps twice, and its folder. */
static inline unsigned entry_descriptors(const cp_options *options) {
    return options->direct ? 6 : 4;
}

/* Waits until fewer than --depth entries are in flight, and starts this one in a child fiber. It
 * copies its arguments. */
void entry_start(const route *where, const pro_file_info *source);

/* Waits until none is in flight, unless the fiber is cancelled. */
void entry_drain(copier *run);

#endif
