/* Calls on names and directories. All may block. */
#ifndef PROACTOR_OS_PATH_H
#define PROACTOR_OS_PATH_H

#include "os/file.h"

#include <proactor/path.h>

#ifdef PROACTOR_SYSTEM_WINDOWS
#define PATH_SEPARATORS "/\\"
#else
#define PATH_SEPARATORS "/"
#endif

/* A path, and the directory that it starts from or NULL. Without a path, the descriptor itself. */
typedef struct os_place {
    os_descriptor *descriptor;
    const char *path;
} os_place;

/* The `data` of a file call. Each code uses the members that its function takes. */
typedef struct os_file_args {
    os_place place;
    os_place other; /* the destination, or in `path` a symlink's target or an attribute's name */
    void *data;
    uint64_t offset;
    uint64_t other_offset;
    uint64_t size;  /* or a device number */
    unsigned flags; /* or the call's enum, such as a pro_advice */
    unsigned permissions;
} os_file_args;

int pro__os_make_directory(os_place place, unsigned permissions);
int pro__os_make_special(os_place place, pro_file_type type, unsigned permissions, uint64_t device);
int pro__os_unlink(os_place place);
int pro__os_remove_directory(os_place place);
int pro__os_rename(os_place from, os_place to, unsigned flags);
int pro__os_link(os_place from, os_place to);
int pro__os_symlink(const char *target, os_place place);
int pro__os_sync_directory(os_place place);

/* CALL_LINK_OPEN, from `place` to `other`. Gives -EEXIST if the name is taken, -ENOENT if the file
 * has had a name and has none now, and -EOPNOTSUPP where the system cannot. The name is durable
 * once both the file and the directory have been synced after it. */
int pro__os_link_open(const os_descriptor *file, os_place to);

/* Gives how many bytes it stored, which is `size` if the target was cut short. It adds no NUL. */
int64_t pro__os_read_link(os_place place, char *target, size_t size);

#define ALL_ATTRIBUTES (PRO_COPY_PERMISSIONS | PRO_COPY_TIMES | PRO_COPY_OWNER)
/* As the `nanoseconds` of a time that stays as it is. */
#define TIMESTAMP_SAME INT64_C(-2)

typedef struct os_attributes {
    unsigned which; /* of ALL_ATTRIBUTES */
    bool copied;    /* from another file, so the rules of pro_copy_attributes apply */
    bool is_directory;
    const os_place *model; /* that other file, for its access control lists; may be NULL */
    unsigned permissions;
    uint32_t owner;
    uint32_t group;
    pro_timestamp accessed;
    pro_timestamp modified;
} os_attributes;

static inline os_attributes os_attributes_like(const pro_file_info *model, unsigned which) {
    return (os_attributes){.which = which & ALL_ATTRIBUTES,
                           .copied = true,
                           .is_directory = model->type == PRO_FILE_DIRECTORY,
                           .permissions = model->permissions,
                           .owner = model->owner,
                           .group = model->group,
                           .accessed = model->accessed,
                           .modified = model->modified};
}

/* `flags` is 0 or PRO_OPEN_NO_FOLLOW. */
int pro__os_set_attributes(os_place place, unsigned flags, const os_attributes *wanted);

typedef struct os_directory os_directory;

/* `flags` are pro_open_flags. */
int pro__os_open_directory(os_place place, unsigned flags, os_directory **stream);

/* Gives 1 and an entry whose name lasts until the next call, or 0 at the end. */
int pro__os_read_directory(os_directory *stream, bool in_full, pro_entry *entry);

/* This one does not block. */
void pro__os_close_directory(os_directory *stream);

#endif
