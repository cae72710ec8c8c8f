/* Counts files and bytes concurrently with the copy, which never waits for it. Errors are ignored:
 * the total is only an estimate, and the copy reports its own. */
#include "totals.h"

#include "copier.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct pending_folder {
    struct pending_folder *next;
    char *path;
    uint64_t device;
} pending_folder;

typedef struct totals_walk {
    copier *copier;
    pending_folder *folders;
    bool is_incomplete; /* a source is a stream, or a symlink that is followed */
} totals_walk;

static void count(totals_walk *self, const char *parent, const char *name,
                  const pro_file_info *info) {
    progress *totals = &self->copier->progress;
    const cp_options *options = &self->copier->options;
    if (info->type != PRO_FILE_DIRECTORY) {
        totals->total_files++;
        totals->total_bytes += info->type == PRO_FILE_REGULAR ? info->size : 0;
        self->is_incomplete |= info->type == PRO_FILE_SYMLINK
                                   ? options->follow == FOLLOW_ALL
                                   : info->type != PRO_FILE_REGULAR && !options->recursive;
        return;
    }
    pending_folder *pending = options->recursive ? malloc(sizeof *pending) : NULL;
    if (!pending || asprintf(&pending->path, "%s%s/", parent, name) < 0) {
        free(pending);
        return;
    }
    pending->device = info->device;
    pending->next = self->folders;
    self->folders = pending;
}

static void list(totals_walk *self, const pending_folder *pending) {
    const char *path = pending->path;
    pro_stream *entries;
    if (pro_stream_create(self->copier->loop, pro_list(NULL, path, PRO_LIST_INFO), 256, &entries))
        return;
    for (pro_result next; !(next = pro_await(pro_next(entries))).error; pro_result_release(&next)) {
        const pro_entry *entry = next.pointer;
        bool is_left_out = self->copier->options.one_file_system &&
                           entry->info.type == PRO_FILE_DIRECTORY &&
                           entry->info.device != pending->device;
        if (!entry->error && !is_left_out)
            count(self, path, entry->name, &entry->info);
    }
    pro_await(pro_stream_finish(entries));
}

pro_result totals_count(void *arg) {
    totals_walk self = {.copier = arg};
    const cp_options *options = &self.copier->options;
    unsigned flags = options->follow == FOLLOW_NONE ? PRO_OPEN_NO_FOLLOW : 0;
    for (size_t i = 0; i < options->source_count; i++) {
        pro_file_info info;
        if (!pro_await(pro_stat_at(NULL, options->sources[i], flags, &info)).error)
            count(&self, "", options->sources[i], &info);
    }
    for (pending_folder *next; (next = self.folders); free(next)) {
        self.folders = next->next;
        if (!pro_fiber_cancelled())
            list(&self, next);
        free(next->path);
    }
    self.copier->progress.total_is_known = !self.is_incomplete;
    return (pro_result){0};
}
