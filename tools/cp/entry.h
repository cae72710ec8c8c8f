/* Copying anything but a directory. One fiber may call these at a time. */
#ifndef CP_ENTRY_H
#define CP_ENTRY_H

#include "copier.h"

/* The most descriptors that an entry holds: its two files, each perhaps twice, and its folder; and
 * a folder of the backlog, which is never wider than --depth. */
static inline unsigned entry_descriptors(const cp_options *options) {
    return options->direct ? 8 : 6;
}

/* Waits for room in the backlog, from which up to --depth child fibers take entries. It copies its
 * arguments. */
void entry_start(const route *where, const pro_file_info *source);

/* Waits until none is left, unless the fiber is cancelled. */
void entry_drain(copier *run);

#endif
