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
    backlog_link link;
    route route;
    pro_file_info source;
    char names[];
} entry;

/* Nearly every file is small and new, and takes a single request. False leaves it to the caller. */
static bool copy_at_once(const route *where, const pro_file_info *source) {
    const cp_options *options = &where->copier->options;
    if (source->type != PRO_FILE_REGULAR || source->size > SMALL_FILE_MAX || options->direct ||
        where->copier->attributes_failed)
        return false;
    unsigned flags = PRO_COPY_PERMISSIONS | PRO_COPY_TIMES | (options->sync ? PRO_COPY_SYNC : 0);
    pro_result copied = pro_await(
        pro_copy_file(source_base(where), where->from, destination_base(where), where->to, flags));
    /* The request removes a whole copy whose attributes are refused, and does not say that this was
     * the cause. Going step by step finds out, and keeps the data. A failed disk gets no retry. */
    if (copied.error && copied.error != PRO_EIO && copied.error != PRO_ECANCELED &&
        copied.number == PRO_COPY_DESTINATION)
        return false;
    where->copier->progress.bytes_done += copied.error ? source->size : copied.bytes;
    check(where, copied, copied.number == PRO_COPY_SOURCE ? "cannot read %F" : "cannot write %T");
    return true;
}

static pro_request make_alike(const route *where, const pro_file_info *source, const char *target) {
    pro_handle *base = destination_base(where);
    if (source->type == PRO_FILE_SYMLINK)
        return pro_symlink(target, base, where->to);
    return pro_make_special(base, where->to, source->type, 0600, source->represented_device);
}

/* A symlink, named pipe, socket or device. */
static void recreate(const route *where, const pro_file_info *source) {
    char target[PRO_LINK_TARGET_SIZE];
    pro_result result = {0};
    if (source->type == PRO_FILE_SYMLINK)
        result = pro_await(pro_read_link(source_base(where), where->from, target, sizeof target));
    if (!check(where, result, "cannot read %F"))
        return;
    result = pro_await(make_alike(where, source, target));
    if (result.error == PRO_EEXIST) {
        if (make_way(where, source) != OVERWRITE_REMOVED)
            return;
        result = pro_await(make_alike(where, source, target));
    }
    if (check(where, result, "cannot create %T"))
        attributes_copy_by_name(where, source);
}

/* Takes entries from the backlog until it is empty. */
static pro_result run_entries(void *arg) {
    copier *run = arg;
    for (entry *self; (self = (entry *)backlog_take(&run->backlog)); free(self)) {
        pro_event_set(run->moved_on);
        if (!is_read(&self->route, &self->source))
            recreate(&self->route, &self->source);
        else if (!copy_at_once(&self->route, &self->source))
            file_copy(&self->route);
        folder_let_go(self->route.folder);
        run->progress.files_done++;
    }
    run->runners--;
    pro_event_set(run->moved_on);
    return (pro_result){0};
}

/* One runner is enough to get everything done. */
static int add_runner(copier *run) {
    if (run->runners == run->options.depth)
        return 0;
    int error = pro_spawn(run->loop, run_entries, run, NULL, NULL);
    run->runners += !error;
    return run->runners ? 0 : error;
}

static pro_result wait_for_runners(copier *run) {
    pro_event_reset(run->moved_on);
    return pro_await(pro_event_wait(run->moved_on));
}

void entry_start(const route *where, const pro_file_info *source) {
    copier *run = where->copier;
    while (!backlog_place(&run->backlog, where->folder))
        if (!check(where, wait_for_runners(run), "cannot copy %F"))
            return;
    size_t from_size = strlen(where->from) + 1, to_size = strlen(where->to) + 1;
    entry *self = malloc(sizeof *self + from_size + to_size);
    int error = self ? add_runner(run) : PRO_ENOMEM;
    if (error) {
        check(where, pro_result_of_error(error), "cannot copy %F");
        free(self);
        return;
    }
    self->route = *where;
    self->route.from = memcpy(self->names, where->from, from_size);
    self->route.to = memcpy(self->names + from_size, where->to, to_size);
    self->source = *source;
    folder_hold(where->folder);
    backlog_add(&run->backlog, where->folder, &self->link);
}

void entry_drain(copier *run) {
    pro_result waited = {0};
    while (run->runners && !waited.error)
        waited = wait_for_runners(run);
    run->failed |= waited.error != 0;
}
