/* Copying a whole file by name. */
#include "os/acl.h"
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

/* The old permissions must not apply to the new contents. If this is refused, setting the final
 * ones fails too, and reports it. */
static void make_private(os_descriptor *file, unsigned permissions) {
    os_attributes private = {.which = PRO_COPY_PERMISSIONS, .permissions = permissions & 0700};
    pro__os_set_attributes((os_place){file, NULL}, 0, &private);
}

static int open_destination(file_copy *self, os_place to) {
    unsigned permissions = self->source.permissions & 0777;
    /* Nobody else may open it while it still has the wrong owner or group. */
    int error = 0;
    if (self->flags & PRO_COPY_PERMISSIONS)
        permissions &= 0700;
    else
        error = pro__os_acl_flatten((os_place){&self->from, NULL}, &permissions);
    if (error) {
        self->side = PRO_COPY_SOURCE;
        return error;
    }
    error = step_open(to, PRO_OPEN_WRITE | PRO_OPEN_EXCLUSIVE, permissions, &self->to);
    self->created = !error;
    if (error != -EEXIST || !(self->flags & PRO_COPY_REPLACE))
        return error;

    pro_file_info old;
    error = open_regular(to, PRO_OPEN_WRITE, &self->to, &old);
    if (error)
        return error;
    if (old.device == self->source.device && old.inode == self->source.inode)
        return -EINVAL;
    error = pro__os_truncate(&self->to, 0);
    if (!error && self->flags & PRO_COPY_PERMISSIONS)
        make_private(&self->to, old.permissions);
    return error;
}

/* Copies up to `size` bytes from `offset`. The count so far is the length of the copy. */
static int copy_part(file_copy *self, uint64_t offset, uint64_t size) {
    /* The kernel copies nothing beyond the size that the file reports. */
    os_copy part = {self->from.fd,
                    self->to.fd,
                    offset,
                    offset,
                    size,
                    .through_memory = offset >= self->source.size,
                    .failed = self->side};
    self->progress->bytes = offset;
    int error = pro__os_copy_distinct(&part, self->progress);
    self->side = error ? part.failed : self->side;
    return error;
}

/* A file that holds less than it reports also seems to end in a hole. */
static int copy_final_hole(file_copy *self) {
    uint64_t size = self->source.size;
    char last = 0;
    if (self->progress->bytes >= size ||
        step_transfer(CALL_READ, self->from.fd, &last, 1, size - 1) != 1 || last)
        return 0;
    int error = pro__os_truncate(&self->to, size);
    if (!error)
        self->progress->bytes = size;
    return error;
}

static int copy_around_holes(file_copy *self) {
    for (;;) {
        os_extent data;
        if (pro__os_find_data(&self->from, self->progress->bytes, &data))
            return 0; /* it cannot be asked, but it may still be read */
        if (!data.size)
            return copy_final_hole(self);
        int error = copy_part(self, data.offset, data.size);
        if (error || self->progress->bytes < data.offset + data.size) /* shorter than it claims */
            return error;
    }
}

/* The size is a hint: files in /proc report none, and those in /sys too much. Only a read finds the
 * end. */
static int copy_contents(file_copy *self) {
    bool has_holes = self->source.allocated_size < self->source.size;
    int error = has_holes ? copy_around_holes(self) : copy_part(self, 0, self->source.size);
    return error ? error : copy_part(self, self->progress->bytes, UINT64_MAX);
}

static int fill_destination(file_copy *self) {
    int error = copy_contents(self);
    os_attributes attributes = os_attributes_like(&self->source, self->flags);
    os_place source = {&self->from, NULL};
    attributes.model = &source;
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
