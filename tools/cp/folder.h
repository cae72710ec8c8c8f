/* A source directory and its copy. Both are open only while the folder is pinned, so a tree of any
 * depth needs few descriptors. The copy gets its mode and times after the walk has left it and the
 * last pin is gone. Until then it must stay writable, and each new entry would change its times. */
#ifndef CP_FOLDER_H
#define CP_FOLDER_H

#include "copier.h"

typedef struct subfolder {
    struct subfolder *next;
    bool is_symlink;
    char name[];
} subfolder;

struct folder {
    path_pair paths; /* its `folder` is the parent */
    size_t level;
    pro_handle *source;
    pro_handle *destination;
    pro_file_info info; /* of the source */
    file_id destination_id;
    bool is_new;
    unsigned attributes; /* the preserved_attributes that the copy gets */
    unsigned pins;
    size_t
        references; /* from the walk, each pin, and each child, which needs its name in messages */

    /* Used only by tree.c. */
    subfolder *unvisited;
    bool pinned_by_walk;
    bool walked;
    bool is_symlink; /* so its ".." is not its parent */

    char names[];
};

/* The directories that the two names are relative to. */
static inline pro_handle *source_base(const path_pair *paths) {
    return paths->folder ? paths->folder->source : NULL;
}

static inline pro_handle *destination_base(const path_pair *paths) {
    return paths->folder ? paths->folder->destination : NULL;
}

/* Returns a folder with the caller's reference, one pin and nothing open; NULL if memory runs out.
 */
folder *folder_create(const path_pair *paths);

/* These ignore NULL. folder_unpin may wait, so call it in a fiber. */
void folder_pin(folder *self);
void folder_unpin(folder *self);
void folder_release(folder *self);

/* Pins the parent of a pinned folder, and reopens it through ".." if it was closed. */
bool folder_pin_parent(folder *child);

#endif
