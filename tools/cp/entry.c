#include "entry.h"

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
    route route;
    pro_file_info source;
    char names[];
} entry;

/* Nearly every file is small and new, and takes a single request. False leaves it to the caller. */
static bool copy_at_once(const route *where, const pro_file_info *source) {
    const cp_options *options = &where->copier->options;
    if (source->type != PRO_FILE_REGULAR || source->size > SMALL_FILE_MAX || options->direct)
        return false;
    unsigned flags = KEPT_ATTRIBUTES | (options->sync ? PRO_COPY_SYNC : 0);
    pro_result copied = pro_await(
        pro_copy_file(source_base(where), where->from, destination_base(where), where->to, flags));
    if (copied.error == PRO_EEXIST)
        return false;
    where->copier->progress.bytes_done += source->size;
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
    if (!check(where, result, "cannot create %T"))
        return;
    result = pro_await(pro_copy_attributes_at(destination_base(where), where->to,
                                              PRO_OPEN_NO_FOLLOW, source, KEPT_ATTRIBUTES));
    check(where, result, "cannot set the mode and times of %T");
}

static void end(entry *self) {
    copier *run = self->route.copier;
    folder_let_go(self->route.folder);
    free(self);
    run->progress.files_done++;
    run->in_flight--;
    pro_event_set(run->entry_ended);
}

static pro_result copy_entry(void *arg) {
    entry *self = arg;
    if (!is_read(&self->route, &self->source))
        recreate(&self->route, &self->source);
    else if (!copy_at_once(&self->route, &self->source))
        file_copy(&self->route);
    end(self);
    return (pro_result){0};
}

static pro_result wait_for_fewer_than(copier *run, unsigned limit) {
    pro_result result = {0};
    while (!result.error && run->in_flight >= limit) {
        pro_event_reset(run->entry_ended);
        result = pro_await(pro_event_wait(run->entry_ended));
    }
    return result;
}

void entry_start(const route *where, const pro_file_info *source) {
    copier *run = where->copier;
    if (!check(where, wait_for_fewer_than(run, run->options.depth), "cannot copy %F"))
        return;
    size_t from_size = strlen(where->from) + 1, to_size = strlen(where->to) + 1;
    entry *self = malloc(sizeof *self + from_size + to_size);
    if (!self) {
        check(where, pro_result_of_error(PRO_ENOMEM), "cannot copy %F");
        return;
    }
    self->route = *where;
    self->route.from = memcpy(self->names, where->from, from_size);
    self->route.to = memcpy(self->names + from_size, where->to, to_size);
    self->source = *source;
    folder_hold(where->folder);
    run->in_flight++;
    int error = pro_spawn(run->loop, copy_entry, self, NULL, NULL);
    if (!check(where, pro_result_of_error(error), "cannot copy %F"))
        end(self);
}

void entry_drain(copier *run) {
    run->failed |= wait_for_fewer_than(run, 1).error != 0;
}
