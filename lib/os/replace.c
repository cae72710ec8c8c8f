/* Replacing a file atomically: write a neighbour, sync it, rename it, and sync the directory. */
#include "os/steps.h"
#include "os/system.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    NAME_ATTEMPTS = 100,
    PARENT_SIZE_MAX = 4096
};

typedef struct replacement {
    os_descriptor parent;
    os_place target;
    os_place draft;
    char draft_name[64];
    pro_file_info old;
    bool inherits;
} replacement;

static int open_parent(replacement *self, os_place place) {
    const char *slash = NULL;
    for (const char *next = place.path; (next = strpbrk(next, PATH_SEPARATORS)); next++)
        slash = next;
    char parent[PARENT_SIZE_MAX] = ".";
    if (slash) {
        size_t size = (size_t)(slash - place.path) + 1;
        if (size >= sizeof parent)
            return -ENAMETOOLONG;
        memcpy(parent, place.path, size);
        parent[size] = '\0';
    }
    self->target = (os_place){&self->parent, slash ? slash + 1 : place.path};
    self->draft = (os_place){&self->parent, self->draft_name};
    if (!*self->target.path)
        return slash ? -EISDIR : -ENOENT;
    return step_open((os_place){place.descriptor, parent}, PRO_OPEN_DIRECTORY, 0, &self->parent);
}

/* A rename would put a regular file in the place of a device too, /dev/null for one. */
static int inspect_target(replacement *self) {
    int error = pro__os_stat(&self->parent, self->target.path, PRO_OPEN_NO_FOLLOW, &self->old);
    if (error)
        return error == -ENOENT ? 0 : error;
    self->inherits = self->old.type == PRO_FILE_REGULAR;
    if (self->inherits || self->old.type == PRO_FILE_SYMLINK)
        return 0;
    return self->old.type == PRO_FILE_DIRECTORY ? -EISDIR : -EOPNOTSUPP;
}

static int create_draft(replacement *self, unsigned permissions, os_descriptor *draft) {
    int error = -EEXIST;
    for (int i = 0; i < NAME_ATTEMPTS && error == -EEXIST; i++) {
        snprintf(self->draft_name, sizeof self->draft_name, ".replace-%" PRIx64 "-%" PRIx64 ".tmp",
                 (uint64_t)pro__os_process_id(), (uint64_t)(pro__os_now() + i));
        error = step_open(self->draft, PRO_OPEN_WRITE | PRO_OPEN_EXCLUSIVE,
                          self->inherits ? 0600 : permissions, draft);
    }
    return error;
}

static int fill_draft(const replacement *self, os_descriptor *draft, const void *data, size_t size,
                      os_progress *progress) {
    int error = pro__os_write_all(draft->fd, data, size, 0, progress);
    if (!error && self->inherits) {
        os_attributes kept = os_attributes_like(&self->old, PRO_COPY_OWNER | PRO_COPY_PERMISSIONS);
        kept.model = &self->target;
        error = pro__os_set_attributes((os_place){draft, NULL}, 0, &kept);
    }
    return step_close(draft, error ? error : step_sync(draft));
}

static int swap_in(replacement *self, const void *data, size_t size, unsigned permissions,
                   os_progress *progress) {
    os_descriptor draft;
    int error = create_draft(self, permissions, &draft);
    if (error)
        return error;
    error = fill_draft(self, &draft, data, size, progress);
    if (!error && atomic_load(&progress->stopping))
        error = -ECANCELED;
    if (!error)
        error = pro__os_rename(self->draft, self->target, 0);
    if (error) {
        pro__os_unlink(self->draft);
        return error;
    }
    error = step_sync(&self->parent);
    progress->error = error ? PRO_EUNSYNCED : 0;
    return error;
}

int pro__os_replace_file(os_place place, const void *data, size_t size, unsigned permissions,
                         os_progress *progress) {
    replacement self = {0};
    int error = open_parent(&self, place);
    if (error)
        return error;
    error = inspect_target(&self);
    if (!error)
        error = swap_in(&self, data, size, permissions, progress);
    pro__os_let_go(&self.parent);
    return error;
}
