/* Between regular files, each run of data is cut into pieces, which with --direct several lanes
 * copy at once, and holes are skipped. Plain reads and writes then take over until the source
 * really ends. They are all there is for pipes, devices and files whose size means nothing. */
#include "contents.h"

#include "blocks.h"
#include "folder.h"
#include "report.h"

#include <stdlib.h>

enum {
    STREAM_BUFFER_SIZE = 128 * 1024,
    RANGE_SIZE = 16 * 1024 * 1024, /* between updates of the progress bar */
    DIRECT_ALIGNMENT_MIN = 4096
};

typedef struct bulk {
    copier *copier;
    pro_handle *from;
    pro_handle *to;
    bool direct;
    uint64_t alignment;
    uint64_t end; /* moves down if the source ends early */
    uint64_t next;
    uint64_t run_end;
} bulk;

static uint64_t least(uint64_t one, uint64_t other) {
    return one < other ? one : other;
}

static uint64_t piece_size(const bulk *self) {
    return self->direct ? BLOCK_SIZE : RANGE_SIZE;
}

static pro_result run_lane(void *arg) {
    bulk *self = arg;
    while (self->next < least(self->run_end, self->end)) {
        uint64_t offset = self->next, size = least(self->run_end - offset, piece_size(self));
        self->next += size;
        pro_result copied =
            self->direct ? blocks_copy(self->copier->blocks, self->from, self->to, offset,
                                       (size_t)size, (size_t)self->alignment)
                         : pro_await(pro_copy_range(self->from, offset, self->to, offset, size));
        if (copied.error && copied.error != PRO_EOF)
            return copied;
        self->copier->progress.bytes_done += copied.bytes;
        if (copied.bytes < size)
            self->end = least(self->end, offset + copied.bytes);
    }
    return (pro_result){0};
}

static pro_result copy_run(bulk *self) {
    uint64_t size = self->run_end - self->next;
    if (size <= piece_size(self))
        return run_lane(self);
    /* Only for speed: if there is no room, the writes will say so. */
    pro_await(
        pro_allocate_range(self->to, self->next, size, self->direct ? 0 : PRO_ALLOCATE_KEEP_SIZE));
    /* Writes to the cache take turns anyway, and a second reader would upset the read-ahead. */
    if (!self->direct)
        return run_lane(self);
    size_t count = least(self->copier->options.depth, BLOCKS_MAX);
    count = least(count, size / piece_size(self) + 1);
    pro_request lanes[BLOCKS_MAX];
    for (size_t i = 0; i < count; i++)
        lanes[i] = pro_fiber_run(run_lane, self, NULL);
    return pro_await(pro_all(lanes, NULL, count));
}

/* A file that holds less than it reports also seems to end in a hole. */
static bool holds_zero_at(pro_handle *source, uint64_t offset) {
    char byte;
    return !pro_await(pro_read_at(source, &byte, 1, offset)).error && !byte;
}

static pro_result copy_runs(bulk *self, pro_handle *source) {
    uint64_t mask = self->alignment - 1;
    while (self->next < self->end) {
        pro_result run = pro_await(pro_find_data(source, self->next));
        if (run.error && run.error != PRO_EOF)
            return run;
        if (run.error && !holds_zero_at(source, self->end - 1)) {
            self->end = self->next;
            break;
        }
        uint64_t start = run.error ? self->end : least((uint64_t)run.number & ~mask, self->end);
        self->copier->progress.bytes_skipped += start - self->next;
        self->next = start;
        if (start == self->end)
            break;
        self->run_end = least(((uint64_t)run.number + run.bytes + mask) & ~mask, self->end);
        pro_result copied = copy_run(self);
        if (copied.error)
            return copied;
    }
    return (pro_result){0};
}

/* A second handle on an open file that bypasses the cache, or the first if it cannot have one. */
static pro_handle *reopen_direct(pro_handle *base, const char *name, unsigned flags,
                                 pro_handle *file, const pro_file_info *info) {
    pro_file_info again;
    pro_result opened = pro_await(pro_open_at(base, name, flags | PRO_OPEN_DIRECT, 0, &again));
    if (!opened.error && is_same(identity_of(&again), identity_of(info)) &&
        pro_file_alignment(opened.handle).offset <= BLOCK_SIZE)
        return opened.handle;
    pro_result_release(&opened);
    return pro_handle_retain(file);
}

static void go_direct(bulk *self, const route *where, const file_pair *files) {
    self->direct = true;
    self->from = reopen_direct(source_base(where), where->from, PRO_OPEN_READ, files->source,
                               &files->source_info);
    self->to = reopen_direct(destination_base(where), where->to, PRO_OPEN_WRITE, files->destination,
                             &files->destination_info);
    self->alignment = DIRECT_ALIGNMENT_MIN;
    while (self->alignment < pro_file_alignment(self->from).offset ||
           self->alignment < pro_file_alignment(self->to).offset)
        self->alignment *= 2;
    self->end -= self->end % self->alignment;
}

/* Copies what the source's size promises, and says how far that went. */
static pro_result copy_bulk(const route *where, const file_pair *files, uint64_t *reached) {
    bulk self = {.copier = where->copier,
                 .from = files->source,
                 .to = files->destination,
                 .alignment = 1,
                 .end = files->source_info.size};
    if (where->copier->options.direct && self.end >= DIRECT_ALIGNMENT_MIN)
        go_direct(&self, where, files);
    pro_result result = copy_runs(&self, files->source);
    if (self.direct) {
        pro_handle_release(self.from);
        pro_handle_release(self.to);
    }
    *reached = self.end;
    /* The source may have ended in a hole, or early. */
    if (!result.error && self.run_end != self.end)
        result = pro_await(pro_truncate(files->destination, self.end));
    return result;
}

/* From the start it uses the handles' own positions, since not everything can seek. */
static bool copy_rest(const route *where, const file_pair *files, uint64_t offset, char *buffer) {
    bool seeks = offset > 0;
    for (;;) {
        pro_result read =
            pro_await(seeks ? pro_read_at(files->source, buffer, STREAM_BUFFER_SIZE, offset)
                            : pro_read(files->source, buffer, STREAM_BUFFER_SIZE));
        if (read.error)
            return read.error == PRO_EOF || check(where, read, "cannot read %F");
        size_t size = (size_t)read.bytes;
        pro_result written =
            pro_await(seeks ? pro_write_at(files->destination, buffer, size, offset)
                            : pro_write(files->destination, buffer, size));
        if (!check(where, written, "cannot write %T"))
            return false;
        offset += size;
        where->copier->progress.bytes_done += size;
    }
}

bool contents_copy(const route *where, const file_pair *files) {
    uint64_t reached = 0;
    if (files->source_info.type == PRO_FILE_REGULAR &&
        files->destination_info.type == PRO_FILE_REGULAR &&
        !check(where, copy_bulk(where, files, &reached), "cannot copy %F to %T"))
        return false;
    char *buffer = malloc(STREAM_BUFFER_SIZE);
    bool copied = buffer ? copy_rest(where, files, reached, buffer)
                         : check(where, pro_result_of_error(PRO_ENOMEM), "cannot copy %F");
    free(buffer);
    return copied;
}
