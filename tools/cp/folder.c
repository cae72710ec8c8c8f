#include "folder.h"

#include "attributes.h"
#include "report.h"

#include <stdlib.h>
#include <string.h>

folder *folder_create(const route *where) {
    size_t from_size = strlen(where->from) + 1, to_size = strlen(where->to) + 1;
    folder *self = calloc(1, sizeof *self + from_size + to_size);
    if (!self)
        return NULL;
    self->route = *where;
    self->route.from = memcpy(self->names, where->from, from_size);
    self->route.to = memcpy(self->names + from_size, where->to, to_size);
    if (where->folder) {
        self->level = where->folder->level + 1;
        where->folder->references++;
    }
    self->references = 1;
    folder_hold(self);
    return self;
}

void folder_hold(folder *self) {
    if (self) {
        self->holders++;
        self->references++;
    }
}

void folder_release(folder *self) {
    while (self && --self->references == 0) {
        folder *parent = self->route.folder;
        for (subfolder *next; (next = self->unvisited); free(next))
            self->unvisited = next->next;
        free(self);
        self = parent;
    }
}

static void finish(folder *self) {
    const route *where = &self->route;
    pro_handle *copy = self->destination;
    if (!self->keeps_attributes)
        attributes_copy(where, self->source, &self->info, copy);
    if (where->copier->options.sync)
        check(where, pro_await(pro_sync(copy)), "cannot sync %T");
}

void folder_let_go(folder *self) {
    if (self && --self->holders == 0) {
        if (self->walked)
            finish(self);
        pro_handle_release(self->source);
        pro_handle_release(self->destination);
        self->source = self->destination = NULL;
    }
    folder_release(self);
}

static bool open_parent(const folder *parent, pro_handle *child, identity expected,
                        pro_handle **opened) {
    if (*opened)
        return true;
    pro_file_info info;
    pro_result result = pro_await(pro_open_at(child, "..", PRO_OPEN_DIRECTORY, 0, &info));
    if (!check(&parent->route, result, "cannot go on copying %F to %T"))
        return false;
    *opened = result.handle;
    return is_same(identity_of(&info), expected) ||
           report_refusal(&parent->route, "a directory was moved while copying %F to %T");
}

bool folder_hold_parent(folder *child) {
    folder *parent = child->route.folder;
    folder_hold(parent);
    if (open_parent(parent, child->source, identity_of(&parent->info), &parent->source) &&
        open_parent(parent, child->destination, parent->copy, &parent->destination))
        return true;
    folder_let_go(parent);
    return false;
}
