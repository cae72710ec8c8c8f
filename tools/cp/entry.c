#include "entry.h"

#include "attributes.h"
#include "file.h"
#include "folder.h"
#include "overwrite.h"
#include "report.h"

#include <stdlib.h>
#include <string.h>

enum {
    SMALL_FILE_MAX = 4 * 1024 * 1024
};

typedef struct entry {
    entry_link link;
    path_pair paths;
    pro_file_info source;
    char names[];
} entry;

/* The fast path: copies a small, new file with a single request. Returns false if the caller must
 * use file_copy instead. */
static bool copy_small_file(const path_pair *paths, const pro_file_info *source) {
    const cp_options *options = &paths->copier->options;
    if (source->type != PRO_FILE_REGULAR || source->size > SMALL_FILE_MAX || options->direct ||
        paths->copier->attributes_failed)
        return false;
    unsigned flags = PRO_COPY_PERMISSIONS | PRO_COPY_TIMES | (options->sync ? PRO_COPY_SYNC : 0);
    pro_result copied = pro_await(
        pro_copy_file(source_base(paths), paths->from, destination_base(paths), paths->to, flags));
    /* If the attributes cannot be set, pro_copy_file removes the copy without saying that this was
     * the cause. file_copy reports the cause and keeps the data, so retry with that, except after
     * an I/O error. */
    if (copied.error && copied.error != PRO_EIO && copied.error != PRO_ECANCELED &&
        copied.number == PRO_COPY_DESTINATION)
        return false;
    paths->copier->progress.bytes_done += copied.error ? source->size : copied.bytes;
    check(paths, copied, copied.number == PRO_COPY_SOURCE ? "cannot read %F" : "cannot write %T");
    return true;
}

static pro_request recreate_request(const path_pair *paths, const pro_file_info *source,
                                    const char *target) {
    pro_handle *base = destination_base(paths);
    if (source->type == PRO_FILE_SYMLINK)
        return pro_symlink(target, base, paths->to);
    return pro_make_special(base, paths->to, source->type, 0600, source->represented_device);
}

/* A symlink, named pipe, socket or device. */
static void recreate(const path_pair *paths, const pro_file_info *source) {
    char target[PRO_LINK_TARGET_SIZE];
    pro_result result = {0};
    if (source->type == PRO_FILE_SYMLINK)
        result = pro_await(pro_read_link(source_base(paths), paths->from, target, sizeof target));
    if (!check(paths, result, "cannot read %F"))
        return;
    result = pro_await(recreate_request(paths, source, target));
    if (result.error == PRO_EEXIST) {
        if (prepare_overwrite(paths, source) != OVERWRITE_REMOVED)
            return;
        result = pro_await(recreate_request(paths, source, target));
    }
    if (check(paths, result, "cannot create %T"))
        attributes_copy_by_name(paths, source);
}

/* A worker fiber. It copies entries until the queue is empty. */
static pro_result copy_entries(void *arg) {
    copier *cp = arg;
    for (entry *self; (self = (entry *)entry_queue_take(&cp->queue)); free(self)) {
        pro_event_set(cp->worker_event);
        if (!copies_contents(&self->paths, &self->source))
            recreate(&self->paths, &self->source);
        else if (!copy_small_file(&self->paths, &self->source))
            file_copy(&self->paths);
        folder_unpin(self->paths.folder);
        cp->progress.files_done++;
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

static pro_result wait_for_workers(copier *cp) {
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
    int error = self ? add_worker(cp) : PRO_ENOMEM;
    if (error) {
        check(paths, pro_result_of_error(error), "cannot copy %F");
        free(self);
        return;
    }
    self->paths = *paths;
    self->paths.from = memcpy(self->names, paths->from, from_size);
    self->paths.to = memcpy(self->names + from_size, paths->to, to_size);
    self->source = *source;
    folder_pin(paths->folder);
    entry_queue_add(&cp->queue, paths->folder, &self->link);
}

void entry_drain(copier *cp) {
    pro_result waited = {0};
    while (cp->workers && !waited.error)
        waited = wait_for_workers(cp);
    cp->failed |= waited.error != 0;
}
