/* Between the target of a request and the path of a file. */
#ifndef SERVE_TARGET_H
#define SERVE_TARGET_H

#include "text.h"

/* Where the path starts, in "/path" or in "http://host/path"; NULL in any other form. */
const char *target_find_path(const char *target);

/* Writes the target's path, percent-decoded and without dot or empty segments: "" for the root,
 * "a/b" for a file, "a/b/" for a folder. It is never longer than the target. False if the target is
 * malformed, holds a NUL or climbs above the root. */
bool target_to_path(const char *target, char *path);

/* Adds the target that names `path` as a folder and keeps the query of `target`, encoded so that it
 * is safe in a header. */
void target_add_folder(text *output, const char *path, const char *target);

#endif
