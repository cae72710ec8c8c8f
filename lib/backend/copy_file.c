/* Copying whole files by name. */
#include "backend/compound.h"

enum {
    SOURCES_OPEN = PRO_COPY_FILES_DESCRIPTORS - 1,
    TOGETHER_MIN = 8,          /* fewer files are not worth the backend's preparations */
    READ_AHEAD_MAX = 128 << 10 /* a larger file may be shared, or read ahead as it is copied */
};

_Static_assert((int)SOURCES_OPEN <= BACKEND_READ_AHEAD_FILES, "a window is read ahead at once");

typedef struct file_copy {
    os_descriptor from;
    os_descriptor to;
    pro_file_info source;
    unsigned flags;
    int open_error; /* of the source */
    bool created;
    pro_copy_side side; /* whose fault a failure would now be */
    compound *job;
} file_copy;

/* Opens a regular file, and describes it. */
static int open_regular(const compound *job, os_place place, unsigned flags, os_descriptor *file,
                        pro_file_info *info) {
    int error = step_open(job, place, flags, 0, file);
    if (error) /* ENXIO: a socket, or a named pipe without a reader */
        return error == -ENXIO ? -EOPNOTSUPP : error;
    error = step_stat(job, (os_place){file, NULL}, info);
    if (error || info->type == PRO_FILE_REGULAR)
        return error;
    return info->type == PRO_FILE_DIRECTORY ? -EISDIR : -EOPNOTSUPP;
}

/* The old permissions must not apply to the new contents. If this is refused, setting the final
 * ones fails too, and reports it. */
static void make_private(file_copy *self, unsigned permissions) {
    os_attributes private = {.which = PRO_COPY_PERMISSIONS, .permissions = permissions & 0700};
    FILE_STEP(self->job, CALL_SET_ATTRIBUTES, {&self->to, NULL}, .data = &private);
}

static int open_destination(file_copy *self, os_place to) {
    unsigned permissions = self->source.permissions & 0777;
    /* Nobody else may open it while it still has the wrong owner or group. */
    int error = 0;
    if (self->flags & PRO_COPY_PERMISSIONS)
        permissions &= 0700;
    else
        error =
            (int)FILE_STEP(self->job, CALL_FLATTEN_ACL, {&self->from, NULL}, .data = &permissions);
    if (error) {
        self->side = PRO_COPY_SOURCE;
        return error;
    }
    error = step_open(self->job, to, PRO_OPEN_WRITE | PRO_OPEN_EXCLUSIVE, permissions, &self->to);
    self->created = !error;
    if (error != -EEXIST || !(self->flags & PRO_COPY_REPLACE))
        return error;

    pro_file_info old;
    error = open_regular(self->job, to, PRO_OPEN_WRITE, &self->to, &old);
    if (error)
        return error;
    if (old.device == self->source.device && old.inode == self->source.inode)
        return -EINVAL;
    error = (int)FILE_STEP(self->job, CALL_TRUNCATE, {&self->to, NULL}, .size = 0);
    if (!error && self->flags & PRO_COPY_PERMISSIONS)
        make_private(self, old.permissions);
    return error;
}

/* Copies up to `size` bytes from `offset`. The count so far is the length of the copy. */
static int copy_part(file_copy *self, uint64_t offset, uint64_t size) {
    /* The kernel copies nothing beyond the size that the file reports. */
    range_copy part = {self->from,
                       self->to,
                       offset,
                       offset,
                       size,
                       .through_memory = offset >= self->source.size,
                       .failed = self->side};
    self->job->bytes = offset;
    int error = pro__copy_distinct(self->job, &part);
    self->side = error ? part.failed : self->side;
    return error;
}

/* A file that holds less than it reports also seems to end in a hole. */
static int copy_final_hole(file_copy *self) {
    uint64_t size = self->source.size;
    char last = 0;
    if (self->job->bytes >= size ||
        step_transfer(self->job, CALL_READ, &self->from, &last, 1, size - 1) != 1 || last)
        return 0;
    int error = (int)FILE_STEP(self->job, CALL_TRUNCATE, {&self->to, NULL}, .size = size);
    if (!error)
        self->job->bytes = size;
    return error;
}

static int copy_around_holes(file_copy *self) {
    for (;;) {
        os_extent data;
        if (FILE_STEP(self->job, CALL_FIND_DATA, {&self->from, NULL}, .data = &data,
                      .offset = self->job->bytes))
            return 0; /* it cannot be asked, but it may still be read */
        if (!data.size)
            return copy_final_hole(self);
        int error = copy_part(self, data.offset, data.size);
        if (error || self->job->bytes < data.offset + data.size) /* shorter than it claims */
            return error;
    }
}

/* The size is a hint: files in /proc report none, and those in /sys too much. Only a read finds the
 * end. */
static int copy_contents(file_copy *self) {
    bool has_holes = self->source.allocated_size < self->source.size;
    int error = has_holes ? copy_around_holes(self) : copy_part(self, 0, self->source.size);
    return error ? error : copy_part(self, self->job->bytes, UINT64_MAX);
}

static int fill_destination(file_copy *self) {
    int error = copy_contents(self);
    os_attributes attributes = os_attributes_like(&self->source, self->flags);
    os_place source = {&self->from, NULL};
    attributes.model = &source;
    if (!error)
        error =
            (int)FILE_STEP(self->job, CALL_SET_ATTRIBUTES, {&self->to, NULL}, .data = &attributes);
    if (!error && self->flags & PRO_COPY_SYNC)
        error = step_sync(self->job, &self->to);
    return error;
}

static void open_source(file_copy *self, compound *job, os_place from) {
    *self = (file_copy){.to.fd = -1, .flags = job->args.flags, .side = PRO_COPY_SOURCE, .job = job};
    self->open_error = open_regular(job, from, PRO_OPEN_READ, &self->from, &self->source);
}

static void close_source(file_copy *self) {
    if (self->from.fd >= 0)
        backend_close(self->job->backend, &self->from);
    self->from.fd = -1;
}

/* Does all that follows open_source. */
static int finish_copy(file_copy *self, os_place to) {
    int error = self->open_error;
    if (!error) {
        self->side = PRO_COPY_DESTINATION;
        error = open_destination(self, to);
    }
    if (!error)
        error = fill_destination(self);
    if (self->to.fd >= 0)
        error = step_close(self->job, &self->to, error);
    close_source(self);
    if (error && self->created)
        FILE_STEP(self->job, CALL_UNLINK, .place = to);
    return error;
}

int pro__copy_file(compound *job) {
    file_copy self;
    open_source(&self, job, job->args.place);
    int error = finish_copy(&self, job->args.other);
    job->has_side = error;
    job->side = self.side;
    return error;
}

static bool is_within(const file_copy *self, uint64_t size) {
    return !self->open_error && self->source.size && self->source.size <= size;
}

/* A file that has no blocks may be one in /sys, whose read can have an effect. */
static bool can_read_together(const file_copy *self) {
    return is_within(self, BACKEND_READ_AHEAD_SIZE) && self->source.allocated_size;
}

static void read_together(backend *system, const file_copy *window, size_t count) {
    pro_fd files[SOURCES_OPEN];
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        if (can_read_together(&window[i]))
            files[found++] = window[i].from.fd;
    if (found >= TOGETHER_MIN && system->methods.read_ahead)
        system->methods.read_ahead(system, files, found);
}

/* Advice costs little for pages that are on their way, and the backend may have started none. */
static void read_ahead(compound *job, file_copy *window, size_t count) {
    read_together(job->backend, window, count);
    for (file_copy *each = window; each < window + count; each++)
        if (is_within(each, READ_AHEAD_MAX))
            FILE_STEP(job, CALL_ADVISE, {&each->from, NULL}, .size = each->source.size,
                      .flags = PRO_ADVISE_WILL_NEED);
}

static int finish_item(file_copy *self, pro_copy_item *item) {
    compound *job = self->job;
    job->bytes = 0;
    int error = finish_copy(self, (os_place){job->args.other.descriptor, item->to});
    item->bytes = job->bytes;
    item->error = pro_error_from_native(-error);
    item->native = -error;
    item->side = error ? (int)self->side : 0;
    return error;
}

/* Opening a window's worth at once lets the disk answer them all in a few interrupts. Returns how
 * many it opened. */
static size_t open_window(compound *job, file_copy *window, const pro_copy_item *items,
                          size_t count) {
    size_t opened = 0;
    for (; opened < count && !atomic_load(&job->stopping); opened++)
        open_source(&window[opened], job,
                    (os_place){job->args.place.descriptor, items[opened].from});
    if (opened > 1)
        read_ahead(job, window, opened);
    return opened;
}

static bool lacks_descriptors(int error) {
    return error == -EMFILE || error == -ENFILE;
}

/* Reading ahead may have changed the source's access time, so the copy gets the earlier one. */
static void reopen_source(file_copy *self, const pro_copy_item *item) {
    file_copy before = *self;
    open_source(self, before.job, (os_place){before.job->args.place.descriptor, item->from});
    if (!before.open_error && before.source.inode == self->source.inode)
        self->source.accessed = before.source.accessed;
}

static void close_window(file_copy *window, size_t count) {
    for (size_t i = 0; i < count; i++)
        close_source(&window[i]);
}

int pro__copy_files(compound *job) {
    pro_copy_item *items = job->args.data;
    size_t count = (size_t)job->args.size, done = 0, width = SOURCES_OPEN;
    file_copy window[SOURCES_OPEN];
    uint64_t total = 0;
    int last_error = 0;
    for (size_t opened; done < count && (opened = open_window(job, window, items + done,
                                                              at_most(count - done, width)));) {
        bool is_closed = false;
        for (size_t i = 0; i < opened && !atomic_load(&job->stopping);) {
            pro_copy_item item = items[done];
            if (is_closed)
                reopen_source(&window[i], &item);
            last_error = finish_item(&window[i], &item);
            /* The window may have taken them. The rest of its files are opened one at a time. */
            if (lacks_descriptors(last_error) && opened > 1 && !is_closed) {
                close_window(window, opened);
                is_closed = true;
                width = opened / 2;
                continue;
            }
            total += item.bytes;
            items[done++] = item;
            i++;
        }
        close_window(window, opened);
    }
    job->bytes = total;
    return done < count || last_error == -ECANCELED ? -ECANCELED : 0;
}
