#include "folder.h"

#include "attributes.h"
#include "report.h"

#include <stdlib.h>
#include <string.h>

folder *folder_create(const path_pair *paths) {
    size_t from_size = strlen(paths->from) + 1, to_size = strlen(paths->to) + 1;
    folder *self = calloc(1, sizeof *self + from_size + to_size);
    if (!self)
        return NULL;
    self->paths = *paths;
    self->paths.from = memcpy(self->names, paths->from, from_size);
    self->paths.to = memcpy(self->names + from_size, paths->to, to_size);
    if (paths->folder) {
        self->level = paths->folder->level + 1;
        paths->folder->references++;
    }
    self->references = 1;
    folder_pin(self);
    return self;
}

void folder_pin(folder *self) {
    if (self) {
        self->pins++;
        self->references++;
    }
}

void folder_release(folder *self) {
    while (self && --self->references == 0) {
        folder *parent = self->paths.folder;
        for (subfolder *next; (next = self->unvisited); free(next))
            self->unvisited = next->next;
        free(self);
        self = parent;
    }
}

static void finish(folder *self) {
    const path_pair *paths = &self->paths;
    pro_handle *copy = self->destination;
    attributes_copy(paths, self->source, &self->info, copy, self->attributes);
    if (paths->copier->options.sync)
        check(paths, pro_await(pro_sync(copy)), "cannot sync %T");
}

void folder_unpin(folder *self) {
    if (self && --self->pins == 0) {
        if (self->walked)
            finish(self);
        pro_handle_release(self->source);
        pro_handle_release(self->destination);
        self->source = self->destination = NULL;
    }
    folder_release(self);
}

static bool open_parent(const folder *parent, pro_handle *child, file_id expected,
                        pro_handle **opened) {
    if (*opened)
        return true;
    pro_file_info info;
    pro_result result = pro_await(pro_open_at(child, "..", PRO_OPEN_DIRECTORY, 0, &info));
    if (!check(&parent->paths, result, "cannot go on copying %F to %T"))
        return false;
    *opened = result.handle;
    return is_same_file(file_id_of(&info), expected) ||
           report_error(&parent->paths, "a directory was moved while copying %F to %T");
}

bool folder_pin_parent(folder *child) {
    folder *parent = child->paths.folder;
    folder_pin(parent);
    if (open_parent(parent, child->source, file_id_of(&parent->info), &parent->source) &&
        open_parent(parent, child->destination, parent->destination_id, &parent->destination))
        return true;
    folder_unpin(parent);
    return false;
}
