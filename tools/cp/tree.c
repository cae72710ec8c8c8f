/* Walks a tree depth first, without recursion. It lists a whole folder, queueing each file as it is
 * found, before it visits the subfolders. Only the subfolders' names are kept in memory. */
#include "tree.h"

#include "attributes.h"
#include "entry.h"
#include "folder.h"
#include "overwrite.h"
#include "report.h"

#include <stdlib.h>
#include <string.h>

enum {
    OPEN_FOLDER = PRO_OPEN_DIRECTORY | PRO_OPEN_NO_FOLLOW,
    ENTRIES_AHEAD = 64
};

static bool open_source(folder *self, const folder *top) {
    const path_pair *paths = &self->paths;
    pro_result opened =
        pro_await(pro_open_at(source_base(paths), paths->from, OPEN_FOLDER, 0, &self->info));
    if (!check(paths, opened, "cannot read %F"))
        return false;
    self->source = opened.handle;
    /* operands.c has checked this, but a mount inside the source can still lead to the destination.
     */
    if (top && is_same_file(file_id_of(&self->info), top->destination_id))
        return report_error(&top->paths, "cannot copy a directory, %F, into itself, %T");
    return true;
}

static bool open_destination(folder *self, bool contents_only) {
    const path_pair *paths = &self->paths;
    pro_result made = pro_await(pro_make_directory(destination_base(paths), paths->to, 0700));
    bool existed = made.error == PRO_EEXIST;
    if (!existed && !check(paths, made, "cannot create directory %T"))
        return false;
    pro_file_info info;
    pro_result opened =
        pro_await(pro_open_at(destination_base(paths), paths->to, OPEN_FOLDER, 0, &info));
    if (opened.error == PRO_ENOTDIR || opened.error == PRO_ELOOP)
        return report_error(paths, "cannot overwrite non-directory %T with directory %F");
    if (!check(paths, opened, "cannot open directory %T"))
        return false;
    self->destination = opened.handle;
    self->destination_id = file_id_of(&info);
    self->keeps_attributes = existed && contents_only;
    if (existed && !check_not_a_source(paths, &self->info, &info))
        return false;
    /* The folder gets its mode only at the end. Restrict it now, so that private files are not
     * exposed meanwhile. */
    if (existed && !contents_only)
        attributes_restrict(self->destination, &info, self->info.permissions | 07700);
    return true;
}

static void take_entry(folder *self, const pro_entry *entry) {
    path_pair paths = {self->paths.copier, self, entry->name, entry->name};
    if (!check(&paths, pro_result_of_error(entry->error), "cannot read %F"))
        return;
    if (entry->info.type != PRO_FILE_DIRECTORY) {
        entry_start(&paths, &entry->info);
        return;
    }
    size_t size = strlen(entry->name) + 1;
    subfolder *pending = malloc(sizeof *pending + size);
    if (!pending) {
        check(&paths, pro_result_of_error(PRO_ENOMEM), "cannot copy %F");
        return;
    }
    memcpy(pending->name, entry->name, size);
    pending->next = self->unvisited;
    self->unvisited = pending;
}

static void list(folder *self) {
    pro_stream *entries;
    pro_request listing = pro_list(self->source, ".", PRO_LIST_INFO);
    pro_result next = pro_result_of_error(
        pro_stream_create(self->paths.copier->loop, listing, ENTRIES_AHEAD, &entries));
    while (!next.error && !(next = pro_await(pro_next(entries))).error) {
        take_entry(self, next.pointer);
        pro_result_release(&next);
    }
    if (next.error != PRO_EOF)
        check(&self->paths, next, "cannot list %F");
    if (entries)
        pro_await(pro_stream_finish(entries));
}

/* Opens and lists a folder. Returns it pinned, or NULL if it cannot be copied. */
static folder *enter(const path_pair *paths, const folder *top, bool contents_only) {
    folder *self = folder_create(paths);
    if (!self) {
        check(paths, pro_result_of_error(PRO_ENOMEM), "cannot copy %F");
        return NULL;
    }
    if (!open_source(self, top) || !open_destination(self, contents_only)) {
        folder_unpin(self);
        folder_release(self);
        return NULL;
    }
    self->pinned_by_walk = true;
    list(self);
    return self;
}

static void drop_walk_pin(folder *self) {
    if (self && self->pinned_by_walk) {
        self->pinned_by_walk = false;
        folder_unpin(self);
    }
}

/* The parent of `current` stays open until a child of `current` has been opened. That proves that
 * `current` has search permission, which reopening the parent through ".." needs. */
static folder *descend(folder *current, const folder *top) {
    subfolder *next = current->unvisited;
    current->unvisited = next->next;
    path_pair paths = {current->paths.copier, current, next->name, next->name};
    folder *child = enter(&paths, top, false);
    free(next);
    if (!child)
        return current;
    drop_walk_pin(current->paths.folder);
    return child;
}

/* If the parent cannot be reopened, the folders above stay unpinned and the walk just frees them.
 */
static folder *ascend(folder *current) {
    folder *parent = current->paths.folder;
    if (current->pinned_by_walk && parent && !parent->pinned_by_walk)
        parent->pinned_by_walk = folder_pin_parent(current);
    current->walked = current->pinned_by_walk;
    drop_walk_pin(current);
    folder_release(current);
    return parent;
}

void tree_copy(const path_pair *paths, bool contents_only) {
    folder *top = enter(paths, NULL, contents_only);
    for (folder *current = top; current;) {
        bool goes_down = current->unvisited && current->pinned_by_walk && !pro_fiber_cancelled();
        current = goes_down ? descend(current, top) : ascend(current);
    }
}
