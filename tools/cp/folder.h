/* A source directory and its copy. Both are open only while somebody holds the folder, so a tree of
 * any depth takes few descriptors. The copy gets its mode and times when the last holder has gone
 * and the walk is over: until then it must stay writable, and new entries would touch it. */
#ifndef CP_FOLDER_H
#define CP_FOLDER_H

#include "copier.h"

typedef struct subfolder {
    struct subfolder *next;
    char name[];
} subfolder;

struct folder {
    route route; /* its `folder` is the parent */
    size_t level;
    pro_handle *source;
    pro_handle *destination;
    pro_file_info info; /* of the source */
    identity copy;
    bool keeps_attributes;
    unsigned holders;
    size_t references; /* the walk, holders and children, who need its name for messages */

    /* The walk's own. */
    subfolder *unvisited;
    bool held_by_walk;
    bool walked;

    char names[];
};

/* What a route's names are relative to. */
static inline pro_handle *source_base(const route *where) {
    return where->folder ? where->folder->source : NULL;
}

static inline pro_handle *destination_base(const route *where) {
    return where->folder ? where->folder->destination : NULL;
}

/* A folder with one reference, one holder and nothing open yet; or NULL. */
folder *folder_create(const route *where);

/* These ignore NULL. Letting go may wait, and so needs a fiber. */
void folder_hold(folder *self);
void folder_let_go(folder *self);
void folder_release(folder *self);

/* Holds the parent of a held folder, which is opened again if need be. */
bool folder_hold_parent(folder *child);

#endif
