#include "entry.h"

#include "folder.h"
#include "item.h"
#include "link_groups.h"
#include "report.h"
#include "small_files.h"

#include <stdlib.h>
#include <string.h>

enum {
    BATCH_BYTES_MAX = 1024 * 1024
};

typedef struct entry {
    entry_link link;
    path_pair paths;
    pro_file_info source;
    char names[];
} entry;

/* Whether it can be copied without a look at the destination or at other names of the source. */
static bool fits_batch(const entry *self) {
    const path_pair *paths = &self->paths;
    return is_small_file(paths, &self->source) && !link_group_is_needed(paths, &self->source) &&
           (!may_skip_existing(&paths->copier->options) ||
            (paths->folder && paths->folder->is_new));
}

/* Adds entries of the same folder to `batch[0]`, and returns the length. It takes only a worker's
 * share of the work, so that a few files are still copied all at once. */
static size_t fill_batch(copier *cp, entry **batch) {
    size_t share = 1 + cp->unfinished / cp->workers, count = 1;
    uint64_t bytes = batch[0]->source.size;
    while (count < share && count < cp->batch_max) {
        const entry *next = (entry *)entry_queue_peek_behind(&cp->queue);
        if (!next || !fits_batch(next) || (bytes += next->source.size) > BATCH_BYTES_MAX)
            break;
        batch[count++] = (entry *)entry_queue_take_behind(&cp->queue);
    }
    return count;
}

static void finish(entry *self) {
    folder_unpin(self->paths.folder);
    self->paths.copier->unfinished--;
    self->paths.copier->progress.files_done++;
    free(self);
}

static void copy_batch(entry *first) {
    entry *batch[SMALL_FILES_MAX] = {first};
    size_t count = fill_batch(first->paths.copier, batch);
    small_file files[SMALL_FILES_MAX];
    for (size_t i = 0; i < count; i++)
        files[i] = (small_file){.paths = &batch[i]->paths, .source = &batch[i]->source};
    small_files_copy(files, count);
    for (size_t i = 0; i < count; i++) {
        if (files[i].outcome == SMALL_DECLINED)
            item_copy(files[i].paths, files[i].source, true);
        else if (files[i].outcome == SMALL_COPIED)
            report_verbose(files[i].paths, "%F -> %T");
        finish(batch[i]);
    }
}

/* A worker fiber. It copies entries until the queue is empty. */
static pro_result copy_entries(void *arg) {
    copier *cp = arg;
    for (entry *self; (self = (entry *)entry_queue_take(&cp->queue));) {
        pro_event_set(cp->worker_event);
        if (fits_batch(self)) {
            copy_batch(self);
        } else {
            item_copy(&self->paths, &self->source, false);
            finish(self);
        }
    }
    cp->workers--;
    pro_event_set(cp->worker_event);
    return (pro_result){0};
}

/* Failing to start a worker is an error only if there is no other. */
static int add_worker(copier *cp) {
    if (cp->workers == cp->options.depth)
        return 0;
    int error = pro_spawn(cp->loop, copy_entries, cp, NULL, NULL);
    cp->workers += !error;
    return cp->workers ? 0 : error;
}

/* While the walk runs, small files get another worker only if it would find a full batch. More
 * would keep the queue empty and the batches short, and take the CPU from the walk. */
static bool needs_worker(const copier *cp, const entry *added) {
    return !cp->workers || !fits_batch(added) || cp->queue.count >= cp->workers * cp->batch_max;
}

/* The walk has stopped, so whatever is queued may as well be spread over all the workers. */
static pro_result wait_for_workers(copier *cp) {
    for (unsigned i = cp->workers; i < cp->options.depth && i < cp->unfinished && cp->queue.count;
         i++)
        add_worker(cp);
    pro_event_reset(cp->worker_event);
    return pro_await(pro_event_wait(cp->worker_event));
}

void entry_start(const path_pair *paths, const pro_file_info *source) {
    copier *cp = paths->copier;
    while (!entry_queue_find(&cp->queue, paths->folder))
        if (!check(paths, wait_for_workers(cp), "cannot copy %F"))
            return;
    size_t from_size = strlen(paths->from) + 1, to_size = strlen(paths->to) + 1;
    entry *self = malloc(sizeof *self + from_size + to_size);
    if (!self) {
        report_no_memory(paths);
        return;
    }
    self->paths = *paths;
    self->paths.from = memcpy(self->names, paths->from, from_size);
    self->paths.to = memcpy(self->names + from_size, paths->to, to_size);
    self->source = *source;
    if (needs_worker(cp, self) &&
        !check(paths, pro_result_of_error(add_worker(cp)), "cannot copy %F")) {
        free(self);
        return;
    }
    folder_pin(paths->folder);
    cp->unfinished++;
    entry_queue_add(&cp->queue, paths->folder, &self->link);
}

void entry_drain(copier *cp) {
    pro_result waited = {0};
    while (cp->workers && !waited.error)
        waited = wait_for_workers(cp);
    cp->failed |= waited.error != 0;
}
