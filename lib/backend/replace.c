/* Replacing a file atomically: write a neighbour, sync it, rename it, and sync the directory.
 * Where the system allows, the neighbour gets its name only just before the rename, so that a crash
 * is unlikely to leave it behind. */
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
    os_descriptor file; /* the new one, while its `fd` is not negative */
    bool has_name;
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

static int open_new(replacement *self, os_place place, unsigned flags) {
    return step_open(self->job, place, PRO_OPEN_WRITE | flags,
                     self->inherits ? 0600 : self->job->args.permissions, &self->file);
}

static int close_new(replacement *self, int error) {
    if (self->file.fd >= 0)
        error = step_close(self->job, &self->file, error);
    self->file.fd = -1;
    return error;
}

/* Links the new file in if it is open, and otherwise creates it. */
static int take_temporary_name(replacement *self) {
    compound *job = self->job;
    backend *chosen = job->backend;
    int error = -EEXIST;
    for (int i = 0; i < NAME_ATTEMPTS && error == -EEXIST; i++) {
        snprintf(self->temporary_name, sizeof self->temporary_name,
                 ".replace-%" PRIx64 "-%" PRIx64 ".tmp",
                 (uint64_t)BACKEND_CALL(chosen, CALL_PROCESS_ID),
                 (uint64_t)(chosen->methods.now(chosen, false) + i));
        if (self->file.fd >= 0)
            error =
                (int)FILE_STEP(job, CALL_LINK_OPEN, {&self->file, NULL}, .other = self->temporary);
        else
            error = open_new(self, self->temporary, PRO_OPEN_EXCLUSIVE);
    }
    self->has_name = !error;
    return error;
}

static int fill_new(replacement *self) {
    compound *job = self->job;
    job->bytes = 0;
    int error = pro__write_all(job, &self->file, job->args.data, (size_t)job->args.size, 0);
    if (!error && self->inherits) {
        os_attributes kept = os_attributes_like(&self->old, PRO_COPY_OWNER | PRO_COPY_PERMISSIONS);
        kept.model = &self->target;
        error = (int)FILE_STEP(job, CALL_SET_ATTRIBUTES, {&self->file, NULL}, .data = &kept);
    }
    return error ? error : step_sync(job, &self->file);
}

static int write_named(replacement *self) {
    int error = take_temporary_name(self);
    return error ? error : close_new(self, fill_new(self));
}

/* A file system may lack unnamed files or hard links, and a security policy may forbid either. */
static bool is_refusal(int error) {
    return error == -EOPNOTSUPP || error == -ENOSYS || error == -EINVAL || error == -EISDIR ||
           error == -EPERM || error == -EACCES || error == -EXDEV;
}

/* Leaves the new contents, synced and closed, under the temporary name. */
static int write_neighbour(replacement *self) {
    int error = open_new(self, (os_place){&self->parent, "."}, PRO_OPEN_UNNAMED);
    if (!error) {
        error = fill_new(self);
        if (error)
            return close_new(self, error);
        error = take_temporary_name(self);
    }
    if (is_refusal(error)) {
        close_new(self, 0);
        return write_named(self);
    }
    /* The disk has the file with no links. Without a journal, as ext4 can be, only another sync
     * corrects that, and it must come before the rename can reach the disk. */
    return close_new(self, error ? error : step_sync(self->job, &self->file));
}

static int swap_in(replacement *self) {
    compound *job = self->job;
    int error = write_neighbour(self);
    if (!error && atomic_load(&job->stopping))
        error = -ECANCELED;
    if (!error)
        error = (int)FILE_STEP(job, CALL_RENAME, .place = self->temporary, .other = self->target);
    if (error) {
        if (self->has_name)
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
