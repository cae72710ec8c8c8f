/* Copies anything but a directory. Only one fiber at a time may call these functions. */
#ifndef CP_ENTRY_H
#define CP_ENTRY_H

#include "copier.h"

/* The most descriptors that each unit of --depth needs: two files (four with --direct), the two
 * directories of their folder, and the two of one folder in the queue. A batch needs one more for
 * each further file, up to PRO_COPY_FILES_DESCRIPTORS in all, and one for reading ahead. */
static inline unsigned entry_descriptors(const cp_options *options) {
    return options->direct ? 8 : 6;
}

/* Adds an entry to the queue, waiting if that is full. Up to --depth child fibers copy the queued
 * entries. The arguments are copied. */
void entry_start(const path_pair *paths, const pro_file_info *source);

/* Waits until every entry has been copied, or the calling fiber is cancelled. */
void entry_drain(copier *cp);

#endif
