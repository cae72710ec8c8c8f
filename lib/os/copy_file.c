/* Copying a whole file by name. */
#include "os/steps.h"

typedef struct file_copy {
    os_descriptor from;
    os_descriptor to;
    pro_file_info source;
    unsigned flags;
    bool created;
    pro_copy_side side; /* whose fault a failure would now be */
    os_progress *progress;
} file_copy;

/* Opens a regular file, and describes it. */
static int open_regular(os_place place, unsigned flags, os_descriptor *file, pro_file_info *info) {
    int error = step_open(place, flags, 0, file);
    if (error) /* ENXIO: a socket, or a named pipe without a reader */
        return error == -ENXIO ? -EOPNOTSUPP : error;
    error = pro__os_stat(file, NULL, 0, info);
    if (error || info->type == PRO_FILE_REGULAR)
        return error;
    return info->type == PRO_FILE_DIRECTORY ? -EISDIR : -EOPNOTSUPP;
}

static int open_destination(file_copy *self, os_place to) {
    unsigned permissions = self->source.permissions & 0777;
    /* Nobody else may open it while it still has the wrong owner or group. */
    if (self->flags & PRO_COPY_PERMISSIONS)
        permissions &= 0700;
    int error = step_open(to, PRO_OPEN_WRITE | PRO_OPEN_EXCLUSIVE, permissions, &self->to);
    self->created = !error;
    if (error != -EEXIST || !(self->flags & PRO_COPY_REPLACE))
        return error;

    pro_file_info old;
    error = open_regular(to, PRO_OPEN_WRITE, &self->to, &old);
    if (error)
        return error;
    if (old.device == self->source.device && old.inode == self->source.inode)
        return -EINVAL;
    return pro__os_truncate(&self->to, 0);
}

/* Copies up to `size` bytes from `offset`. The count so far is the length of the copy. */
static int copy_part(file_copy *self, uint64_t offset, uint64_t size) {
    os_copy part = {self->from.fd, self->to.fd, offset, offset, size, .failed = self->side};
    self->progress->bytes = offset;
    int error = pro__os_copy_distinct(&part, self->progress);
    self->side = error ? part.failed : self->side;
    return error;
}

static int copy_around_holes(file_copy *self) {
    for (;;) {
        os_extent data;
        int error = pro__os_find_data(&self->from, self->progress->bytes, &data);
        if (error) /* it cannot be asked, but it may still be read */
            return copy_part(self, self->progress->bytes, UINT64_MAX);
        if (!data.size)
            break;
        error = copy_part(self, data.offset, data.size);
        if (error || self->progress->bytes < data.offset + data.size) /* shorter than it claims */
            return error;
    }
    if (self->progress->bytes >= self->source.size)
        return 0;
    int error = pro__os_truncate(&self->to, self->source.size);
    if (!error)
        self->progress->bytes = self->source.size;
    return error;
}

static int copy_contents(file_copy *self) {
    if (self->source.allocated_size < self->source.size)
        return copy_around_holes(self);
    /* Files in /proc have contents but no size. */
    return copy_part(self, 0, self->source.size ? self->source.size : UINT64_MAX);
}

static int fill_destination(file_copy *self) {
    int error = copy_contents(self);
    os_attributes attributes = os_attributes_like(&self->source, self->flags);
    if (!error)
        error = pro__os_set_attributes((os_place){&self->to, NULL}, 0, &attributes);
    if (!error && self->flags & PRO_COPY_SYNC)
        error = step_sync(&self->to);
    return error;
}

int pro__os_copy_file(os_place from, os_place to, unsigned flags, os_progress *progress) {
    file_copy self = {.to.fd = -1, .flags = flags, .side = PRO_COPY_SOURCE, .progress = progress};
    int error = open_regular(from, PRO_OPEN_READ, &self.from, &self.source);
    if (!error) {
        self.side = PRO_COPY_DESTINATION;
        error = open_destination(&self, to);
    }
    if (!error)
        error = fill_destination(&self);
    if (self.to.fd >= 0)
        error = step_close(&self.to, error);
    if (self.from.fd >= 0)
        pro__os_let_go(&self.from);
    if (error && self.created)
        pro__os_unlink(to);
    progress->has_number = error;
    progress->number = self.side;
    return error;
}
