/* Copies a file's data. Between regular files, each extent of data is copied in chunks and holes
 * are skipped; with --direct, several fibers copy chunks at once. Plain reads and writes then
 * continue until end of file. Pipes, devices and files that report no size use only those. */
#include "contents.h"

#include "blocks.h"
#include "folder.h"
#include "report.h"
#include "sparse.h"

#include <stdlib.h>

enum {
    STREAM_BUFFER_SIZE = 128 * 1024,
    RANGE_SIZE = 16 * 1024 * 1024, /* between updates of the progress bar */
    DIRECT_ALIGNMENT_MIN = 4096
};

typedef struct range_copy {
    copier *copier;
    pro_handle *from;
    pro_handle *to;
    bool direct;
    bool uses_blocks;
    cp_when sparse;
    uint64_t alignment;
    uint64_t end; /* moves down if the source ends early */
    uint64_t next;
    uint64_t extent_end;
} range_copy;

static uint64_t min_u64(uint64_t one, uint64_t other) {
    return one < other ? one : other;
}

static uint64_t chunk_size(const range_copy *self) {
    return self->uses_blocks ? BLOCK_SIZE : RANGE_SIZE;
}

static pro_result copy_chunks(void *arg) {
    range_copy *self = arg;
    while (self->next < min_u64(self->extent_end, self->end)) {
        uint64_t offset = self->next, size = min_u64(self->extent_end - offset, chunk_size(self));
        self->next += size;
        pro_result copied =
            self->uses_blocks
                ? blocks_copy(self->copier->blocks, self->from, self->to, offset, (size_t)size,
                              (size_t)self->alignment, self->sparse == WHEN_ALWAYS)
                : pro_await(pro_copy_range(self->from, offset, self->to, offset, size));
        if (copied.error && copied.error != PRO_EOF)
            return copied;
        self->copier->progress.bytes_done += copied.bytes;
        if (copied.bytes < size)
            self->end = min_u64(self->end, offset + copied.bytes);
    }
    return (pro_result){0};
}

static pro_result copy_extent(range_copy *self) {
    uint64_t size = self->extent_end - self->next;
    if (size <= chunk_size(self))
        return copy_chunks(self);
    /* Preallocation is only an optimisation. If the disk is full, the writes will report it. */
    if (self->sparse != WHEN_ALWAYS)
        pro_await(pro_allocate_range(self->to, self->next, size,
                                     self->direct ? 0 : PRO_ALLOCATE_KEEP_SIZE));
    /* The kernel serialises buffered writes to a file, and a second reader would defeat read-ahead.
     */
    if (!self->direct)
        return copy_chunks(self);
    size_t count = min_u64(self->copier->options.depth, BLOCKS_MAX);
    count = min_u64(count, size / chunk_size(self) + 1);
    pro_request fibers[BLOCKS_MAX];
    for (size_t i = 0; i < count; i++)
        fibers[i] = pro_fiber_run(copy_chunks, self, NULL);
    return pro_await(pro_all(fibers, NULL, count));
}

/* Tells a trailing hole from a file that is shorter than it reports. pro_find_data gives PRO_EOF
 * for both. */
static bool reads_zero_at(pro_handle *source, uint64_t offset) {
    char byte;
    return !pro_await(pro_read_at(source, &byte, 1, offset)).error && !byte;
}

static pro_result copy_extents(range_copy *self, pro_handle *source) {
    if (self->sparse == WHEN_NEVER) {
        self->extent_end = self->end;
        return copy_extent(self);
    }
    uint64_t mask = self->alignment - 1;
    while (self->next < self->end) {
        pro_result extent = pro_await(pro_find_data(source, self->next));
        if (extent.error && extent.error != PRO_EOF)
            return extent;
        if (extent.error && !reads_zero_at(source, self->end - 1)) {
            self->end = self->next;
            break;
        }
        uint64_t start =
            extent.error ? self->end : min_u64((uint64_t)extent.number & ~mask, self->end);
        self->copier->progress.bytes_skipped += start - self->next;
        self->next = start;
        if (start == self->end)
            break;
        self->extent_end =
            min_u64(((uint64_t)extent.number + extent.bytes + mask) & ~mask, self->end);
        pro_result copied = copy_extent(self);
        if (copied.error)
            return copied;
    }
    return (pro_result){0};
}

/* Opens the file again with PRO_OPEN_DIRECT. If that fails, returns a new reference to `file`. */
static pro_handle *reopen_direct(pro_handle *base, const char *name, unsigned flags,
                                 pro_handle *file, const pro_file_info *info) {
    pro_file_info again;
    pro_result opened = pro_await(pro_open_at(base, name, flags | PRO_OPEN_DIRECT, 0, &again));
    if (!opened.error && is_same_file(file_id_of(&again), file_id_of(info)) &&
        pro_file_alignment(opened.handle).offset <= BLOCK_SIZE)
        return opened.handle;
    pro_result_release(&opened);
    return pro_handle_retain(file);
}

static void enable_direct(range_copy *self, const path_pair *paths, const file_pair *files) {
    self->direct = self->uses_blocks = true;
    self->from = reopen_direct(source_base(paths), paths->from, PRO_OPEN_READ, files->source,
                               &files->source_info);
    self->to = reopen_direct(destination_base(paths), paths->to, PRO_OPEN_WRITE, files->destination,
                             &files->destination_info);
    self->alignment = DIRECT_ALIGNMENT_MIN;
    while (self->alignment < pro_file_alignment(self->from).offset ||
           self->alignment < pro_file_alignment(self->to).offset)
        self->alignment *= 2;
    self->end -= self->end % self->alignment;
}

/* Copies up to the size that the source reported, and stores the final offset in `reached`. */
static pro_result copy_reported_size(const path_pair *paths, const file_pair *files,
                                     uint64_t *reached) {
    range_copy self = {.copier = paths->copier,
                       .from = files->source,
                       .to = files->destination,
                       .uses_blocks = copies_through_memory(&paths->copier->options),
                       .sparse = paths->copier->options.sparse,
                       .alignment = 1,
                       .end = files->source_info.size};
    if (paths->copier->options.direct && self.end >= DIRECT_ALIGNMENT_MIN)
        enable_direct(&self, paths, files);
    pro_result result = copy_extents(&self, files->source);
    if (self.direct) {
        pro_handle_release(self.from);
        pro_handle_release(self.to);
    }
    *reached = self.end;
    /* The source may have ended in a hole, or early. */
    if (!result.error && (self.extent_end != self.end || self.sparse == WHEN_ALWAYS))
        result = pro_await(pro_truncate(files->destination, self.end));
    return result;
}

/* Copies from `offset` to end of file. At offset 0 it uses the handles' own positions, because
 * pipes and some devices cannot seek. */
static bool copy_rest(const path_pair *paths, const file_pair *files, uint64_t offset,
                      char *buffer) {
    bool seeks = offset > 0;
    bool makes_holes = paths->copier->options.sparse == WHEN_ALWAYS &&
                       files->destination_info.type == PRO_FILE_REGULAR;
    for (uint64_t start = offset;;) {
        pro_result read =
            pro_await(seeks ? pro_read_at(files->source, buffer, STREAM_BUFFER_SIZE, offset)
                            : pro_read(files->source, buffer, STREAM_BUFFER_SIZE));
        if (read.error == PRO_EOF && makes_holes && offset > start)
            return check(paths, pro_await(pro_truncate(files->destination, offset)),
                         "cannot write %T");
        if (read.error)
            return read.error == PRO_EOF || check(paths, read, "cannot read %F");
        size_t size = (size_t)read.bytes;
        pro_result written =
            makes_holes ? sparse_write(files->destination, buffer, size, offset, 1)
                        : pro_await(seeks ? pro_write_at(files->destination, buffer, size, offset)
                                          : pro_write(files->destination, buffer, size));
        if (!check(paths, written, "cannot write %T"))
            return false;
        offset += size;
        paths->copier->progress.bytes_done += size;
    }
}

bool contents_copy(const path_pair *paths, const file_pair *files) {
    if (paths->copier->options.reflink == WHEN_ALWAYS) {
        paths->copier->progress.bytes_skipped += files->source_info.size;
        return check(paths, pro_await(pro_clone_file(files->source, files->destination)),
                     "cannot share the blocks of %F with %T");
    }
    uint64_t reached = 0;
    if (files->source_info.type == PRO_FILE_REGULAR &&
        files->destination_info.type == PRO_FILE_REGULAR &&
        !check(paths, copy_reported_size(paths, files, &reached), "cannot copy %F to %T"))
        return false;
    char *buffer = malloc(STREAM_BUFFER_SIZE);
    bool copied = buffer ? copy_rest(paths, files, reached, buffer) : report_no_memory(paths);
    free(buffer);
    return copied;
}
