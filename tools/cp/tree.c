/* Walks a tree depth first, without recursion. It lists a whole folder, queueing its files as it
 * goes, before it visits the subfolders. Only the subfolders' names are kept in memory. */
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
    ENTRIES_AHEAD = 64,
    ENTRIES_SORTED = 1024
};

/* With -L, a symlink may lead to a folder that is being walked, or filled. */
static bool check_no_cycle(const folder *self) {
    file_id id = file_id_of(&self->info);
    for (const folder *above = self->paths.folder; above; above = above->paths.folder) {
        if (is_same_file(id, file_id_of(&above->info)))
            return report_error(&self->paths, "cannot copy cyclic symlink %F");
        if (is_same_file(id, above->destination_id))
            return report_error(&self->paths, "cannot copy a directory, %F, into itself, %T");
    }
    return true;
}

static bool open_source(folder *self, const folder *top) {
    const path_pair *paths = &self->paths;
    unsigned flags = follows_symlink(paths) ? PRO_OPEN_DIRECTORY : OPEN_FOLDER;
    pro_result opened =
        pro_await(pro_open_at(source_base(paths), paths->from, flags, 0, &self->info));
    if (!check(paths, opened, "cannot read %F"))
        return false;
    self->source = opened.handle;
    /* operands.c has checked this, but a mount inside the source can still lead to the destination.
     */
    if (top && is_same_file(file_id_of(&self->info), top->destination_id))
        return report_error(&top->paths, "cannot copy a directory, %F, into itself, %T");
    return !follows_symlink(paths) || check_no_cycle(self);
}

static bool open_destination(folder *self, bool contents_only) {
    const path_pair *paths = &self->paths;
    pro_result made = pro_await(pro_make_directory(destination_base(paths), paths->to,
                                                   attributes_first_mode(paths, &self->info)));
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
    self->is_new = !existed;
    const cp_options *options = &paths->copier->options;
    self->attributes = existed && contents_only ? options->requested : options->preserved;
    if (!existed)
        report_verbose(paths, "%F -> %T");
    if (existed && !check_not_a_source(paths, &self->info, &info))
        return false;
    /* The folder gets its mode only at the end. Restrict it now, so that private files are not
     * exposed meanwhile. */
    if (existed && self->attributes & PRESERVE_MODE)
        attributes_restrict(paths, self->destination, &info, self->info.permissions | 07700);
    return true;
}

static void take_entry(folder *self, const pro_entry *entry) {
    path_pair paths = {self->paths.copier, self, entry->name, entry->name};
    if (!check(&paths, pro_result_of_error(entry->error), "cannot read %F"))
        return;
    pro_file_info info = entry->info;
    bool is_symlink = info.type == PRO_FILE_SYMLINK;
    if (is_symlink && follows_symlink(&paths) &&
        !check(&paths, pro_await(pro_stat_at(self->source, entry->name, 0, &info)),
               "cannot read %F"))
        return;
    if (info.type != PRO_FILE_DIRECTORY) {
        entry_start(&paths, &info);
        return;
    }
    size_t size = strlen(entry->name) + 1;
    subfolder *pending = malloc(sizeof *pending + size);
    if (!pending) {
        report_no_memory(&paths);
        return;
    }
    memcpy(pending->name, entry->name, size);
    pending->is_symlink = is_symlink;
    pending->next = self->unvisited;
    self->unvisited = pending;
}

static int compare_inodes(const void *left, const void *right) {
    const pro_entry *one = ((const pro_result *)left)->pointer;
    const pro_entry *other = ((const pro_result *)right)->pointer;
    return (one->info.inode > other->info.inode) - (one->info.inode < other->info.inode);
}

/* Takes some entries in the order of their inodes, which is usually that of their data on the disk.
 * Returns the result that ended the listing, or a success if there may be more. */
static pro_result take_entries(folder *self, pro_stream *entries) {
    pro_result found[ENTRIES_SORTED], next = {0};
    size_t count = 0;
    while (count < ENTRIES_SORTED && !(next = pro_await(pro_next(entries))).error)
        found[count++] = next;
    qsort(found, count, sizeof *found, compare_inodes);
    for (size_t i = 0; i < count; i++) {
        take_entry(self, found[i].pointer);
        pro_result_release(&found[i]);
    }
    return next.error ? next : (pro_result){0};
}

static void list(folder *self) {
    pro_stream *entries;
    pro_request listing = pro_list(self->source, ".", PRO_LIST_INFO);
    pro_result next = pro_result_of_error(
        pro_stream_create(self->paths.copier->loop, listing, ENTRIES_AHEAD, &entries));
    while (!next.error)
        next = take_entries(self, entries);
    if (next.error != PRO_EOF)
        check(&self->paths, next, "cannot list %F");
    if (entries)
        pro_await(pro_stream_finish(entries));
}

/* Opens and lists a folder. Returns it pinned, or NULL if it cannot be copied. */
static folder *enter(const path_pair *paths, const folder *top, bool contents_only) {
    folder *self = folder_create(paths);
    if (!self) {
        report_no_memory(paths);
        return NULL;
    }
    if (!open_source(self, top) || !open_destination(self, contents_only)) {
        folder_unpin(self);
        folder_release(self);
        return NULL;
    }
    self->pinned_by_walk = true;
    if (!top || !paths->copier->options.one_file_system || self->info.device == top->info.device)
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
 * `current` has search permission, which reopening the parent through ".." needs. If `current` was
 * reached by a symlink, the parent cannot be reopened, and stays open. */
static folder *descend(folder *current, const folder *top) {
    subfolder *next = current->unvisited;
    current->unvisited = next->next;
    path_pair paths = {current->paths.copier, current, next->name, next->name};
    folder *child = enter(&paths, top, false);
    if (child)
        child->is_symlink = next->is_symlink;
    free(next);
    if (!child)
        return current;
    if (!current->is_symlink)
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
