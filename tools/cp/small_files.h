/* The fast path: copies small, new files with a single request. */
#ifndef CP_SMALL_FILES_H
#define CP_SMALL_FILES_H

#include "copier.h"

enum {
    SMALL_FILES_MAX = 64
};

typedef enum small_outcome {
    SMALL_DECLINED, /* nothing was changed or reported, and file_copy must do it */
    SMALL_COPIED,
    SMALL_FAILED
} small_outcome;

typedef struct small_file {
    const path_pair *paths;
    const pro_file_info *source;
    small_outcome outcome;
} small_file;

/* Whether the source and the options allow the fast path. It does no I/O. */
bool is_small_file(const path_pair *paths, const pro_file_info *source);

/* Takes up to SMALL_FILES_MAX files of one folder, and sets each outcome. It overwrites nothing. */
void small_files_copy(small_file *files, size_t count);

#endif
