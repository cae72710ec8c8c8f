/* Replacing a file atomically: write a neighbour, sync it, rename it, and sync the directory. */
#include "backend/compound.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    NAME_ATTEMPTS = 100,
    PARENT_SIZE_MAX = 4096
};

typedef struct replacement {
    compound *job;
    os_descriptor parent;
    os_place target;
    os_place temporary;
    char temporary_name[64];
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
    self->temporary = (os_place){&self->parent, self->temporary_name};
    if (!*self->target.path)
        return slash ? -EISDIR : -ENOENT;
    return step_open(self->job, (os_place){place.descriptor, parent}, PRO_OPEN_DIRECTORY, 0,
                     &self->parent);
}

/* A rename would put a regular file in the place of a device too, /dev/null for one. */
static int inspect_target(replacement *self) {
    int error = step_stat(self->job, self->target, &self->old);
    if (error)
        return error == -ENOENT ? 0 : error;
    self->inherits = self->old.type == PRO_FILE_REGULAR;
    if (self->inherits || self->old.type == PRO_FILE_SYMLINK)
        return 0;
    return self->old.type == PRO_FILE_DIRECTORY ? -EISDIR : -EOPNOTSUPP;
}

static int create_temporary(replacement *self, os_descriptor *temporary) {
    backend *chosen = self->job->backend;
    int error = -EEXIST;
    for (int i = 0; i < NAME_ATTEMPTS && error == -EEXIST; i++) {
        snprintf(self->temporary_name, sizeof self->temporary_name,
                 ".replace-%" PRIx64 "-%" PRIx64 ".tmp",
                 (uint64_t)BACKEND_CALL(chosen, CALL_PROCESS_ID),
                 (uint64_t)(chosen->methods.now(chosen, false) + i));
        error = step_open(self->job, self->temporary, PRO_OPEN_WRITE | PRO_OPEN_EXCLUSIVE,
                          self->inherits ? 0600 : self->job->args.permissions, temporary);
    }
    return error;
}

static int fill_temporary(const replacement *self, os_descriptor *temporary) {
    compound *job = self->job;
    int error = pro__write_all(job, temporary, job->args.data, (size_t)job->args.size, 0);
    if (!error && self->inherits) {
        os_attributes kept = os_attributes_like(&self->old, PRO_COPY_OWNER | PRO_COPY_PERMISSIONS);
        kept.model = &self->target;
        error = (int)FILE_STEP(job, CALL_SET_ATTRIBUTES, {temporary, NULL}, .data = &kept);
    }
    return step_close(job, temporary, error ? error : step_sync(job, temporary));
}

static int swap_in(replacement *self) {
    compound *job = self->job;
    os_descriptor temporary;
    int error = create_temporary(self, &temporary);
    if (error)
        return error;
    error = fill_temporary(self, &temporary);
    if (!error && atomic_load(&job->stopping))
        error = -ECANCELED;
    if (!error)
        error = (int)FILE_STEP(job, CALL_RENAME, .place = self->temporary, .other = self->target);
    if (error) {
        FILE_STEP(job, CALL_UNLINK, .place = self->temporary);
        return error;
    }
    error = step_sync(job, &self->parent);
    job->error = error ? PRO_EUNSYNCED : 0;
    return error;
}

int pro__replace_file(compound *job) {
    replacement self = {.job = job};
    int error = open_parent(&self, job->args.place);
    if (error)
        return error;
    error = inspect_target(&self);
    if (!error)
        error = swap_in(&self);
    backend_close(job->backend, &self.parent);
    return error;
}
