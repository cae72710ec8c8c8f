/* It runs beside the copy and never holds it up. What it cannot read is left out: the total is only
 * an estimate, and the copy reports its own errors. */
#include "survey.h"

#include "copier.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct unlisted {
    struct unlisted *next;
    char *path;
} unlisted;

typedef struct survey {
    copier *copier;
    unlisted *folders;
    bool has_stream;
} survey;

static void count(survey *self, const char *parent, const char *name, const pro_file_info *info) {
    progress *totals = &self->copier->progress;
    bool recursive = self->copier->options.recursive;
    if (info->type != PRO_FILE_DIRECTORY) {
        totals->total_files++;
        totals->total_bytes += info->type == PRO_FILE_REGULAR ? info->size : 0;
        self->has_stream |= info->type != PRO_FILE_REGULAR && !recursive;
        return;
    }
    unlisted *later = recursive ? malloc(sizeof *later) : NULL;
    if (!later || asprintf(&later->path, "%s%s/", parent, name) < 0) {
        free(later);
        return;
    }
    later->next = self->folders;
    self->folders = later;
}

static void list(survey *self, const char *path) {
    pro_stream *entries;
    if (pro_stream_create(self->copier->loop, pro_list(NULL, path, PRO_LIST_INFO), 256, &entries))
        return;
    for (pro_result next; !(next = pro_await(pro_next(entries))).error; pro_result_release(&next)) {
        const pro_entry *entry = next.pointer;
        if (!entry->error)
            count(self, path, entry->name, &entry->info);
    }
    pro_await(pro_stream_finish(entries));
}

pro_result survey_sources(void *arg) {
    survey self = {.copier = arg};
    const cp_options *options = &self.copier->options;
    unsigned flags = options->recursive ? PRO_OPEN_NO_FOLLOW : 0;
    for (size_t i = 0; i < options->source_count; i++) {
        pro_file_info info;
        if (!pro_await(pro_stat_at(NULL, options->sources[i], flags, &info)).error)
            count(&self, "", options->sources[i], &info);
    }
    for (unlisted *next; (next = self.folders); free(next)) {
        self.folders = next->next;
        if (!pro_fiber_cancelled())
            list(&self, next->path);
        free(next->path);
    }
    self.copier->progress.total_is_known = !self.has_stream;
    return (pro_result){0};
}
