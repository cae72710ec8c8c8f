/* The walk: depth first, without recursion. It lists a folder to its end, starting each entry as it
 * comes, and only then visits the subfolders. So just their names are ever kept. */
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
    const route *where = &self->route;
    pro_result opened =
        pro_await(pro_open_at(source_base(where), where->from, OPEN_FOLDER, 0, &self->info));
    if (!check(where, opened, "cannot read %F"))
        return false;
    self->source = opened.handle;
    /* The arguments were checked for this, but a mount can still lead there. */
    if (top && is_same(identity_of(&self->info), top->copy))
        return report_refusal(&top->route, "cannot copy a directory, %F, into itself, %T");
    return true;
}

static bool open_destination(folder *self, bool contents_only) {
    const route *where = &self->route;
    pro_result made = pro_await(pro_make_directory(destination_base(where), where->to, 0700));
    bool existed = made.error == PRO_EEXIST;
    if (!existed && !check(where, made, "cannot create directory %T"))
        return false;
    pro_file_info info;
    pro_result opened =
        pro_await(pro_open_at(destination_base(where), where->to, OPEN_FOLDER, 0, &info));
    if (opened.error == PRO_ENOTDIR || opened.error == PRO_ELOOP)
        return report_refusal(where, "cannot overwrite non-directory %T with directory %F");
    if (!check(where, opened, "cannot open directory %T"))
        return false;
    self->destination = opened.handle;
    self->copy = identity_of(&info);
    self->keeps_attributes = existed && contents_only;
    if (existed && !spares_sources(where, &self->info, &info))
        return false;
    /* A private folder's files must not be in reach until it gets its mode at the end. */
    if (existed && !contents_only)
        attributes_restrict(self->destination, &info, self->info.permissions | 07700);
    return true;
}

static void take_entry(folder *self, const pro_entry *entry) {
    route where = {self->route.copier, self, entry->name, entry->name};
    if (!check(&where, pro_result_of_error(entry->error), "cannot read %F"))
        return;
    if (entry->info.type != PRO_FILE_DIRECTORY) {
        entry_start(&where, &entry->info);
        return;
    }
    size_t size = strlen(entry->name) + 1;
    subfolder *later = malloc(sizeof *later + size);
    if (!later) {
        check(&where, pro_result_of_error(PRO_ENOMEM), "cannot copy %F");
        return;
    }
    memcpy(later->name, entry->name, size);
    later->next = self->unvisited;
    self->unvisited = later;
}

static void list(folder *self) {
    pro_stream *entries;
    pro_request listing = pro_list(self->source, ".", PRO_LIST_INFO);
    pro_result next = pro_result_of_error(
        pro_stream_create(self->route.copier->loop, listing, ENTRIES_AHEAD, &entries));
    while (!next.error && !(next = pro_await(pro_next(entries))).error) {
        take_entry(self, next.pointer);
        pro_result_release(&next);
    }
    if (next.error != PRO_EOF)
        check(&self->route, next, "cannot list %F");
    if (entries)
        pro_await(pro_stream_finish(entries));
}

/* Gives the folder, listed and held, or NULL if it cannot be copied. */
static folder *enter(const route *where, const folder *top, bool contents_only) {
    folder *self = folder_create(where);
    if (!self) {
        check(where, pro_result_of_error(PRO_ENOMEM), "cannot copy %F");
        return NULL;
    }
    if (!open_source(self, top) || !open_destination(self, contents_only)) {
        folder_let_go(self);
        folder_release(self);
        return NULL;
    }
    self->held_by_walk = true;
    list(self);
    return self;
}

static void step_off(folder *self) {
    if (self && self->held_by_walk) {
        self->held_by_walk = false;
        folder_let_go(self);
    }
}

/* The parent stays open until a child of `current` has opened. That proves that `current` can be
 * searched, which the way back through its ".." needs. */
static folder *descend(folder *current, const folder *top) {
    subfolder *next = current->unvisited;
    current->unvisited = next->next;
    route where = {current->route.copier, current, next->name, next->name};
    folder *child = enter(&where, top, false);
    free(next);
    if (!child)
        return current;
    step_off(current->route.folder);
    return child;
}

/* If the way back is lost, the folders above stay unheld and the walk only unwinds. */
static folder *ascend(folder *current) {
    folder *parent = current->route.folder;
    if (current->held_by_walk && parent && !parent->held_by_walk)
        parent->held_by_walk = folder_hold_parent(current);
    current->walked = current->held_by_walk;
    step_off(current);
    folder_release(current);
    return parent;
}

void tree_copy(const route *where, bool contents_only) {
    folder *top = enter(where, NULL, contents_only);
    for (folder *current = top; current;) {
        bool goes_down = current->unvisited && current->held_by_walk && !pro_fiber_cancelled();
        current = goes_down ? descend(current, top) : ascend(current);
    }
}
