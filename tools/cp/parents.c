#include "parents.h"

#include "attributes.h"
#include "report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct parent_folder {
    parent_folder *next; /* an earlier one, so never a child */
    bool is_new;
    pro_file_info source;
    char *to;
    char from[];
};

static size_t length_without_final_slashes(const char *path) {
    size_t length = strlen(path);
    while (length && path[length - 1] == '/')
        length--;
    return length;
}

/* For the directory that the first `from_length` bytes of the source's path name. */
static parent_folder *parent_create(const path_pair *paths, size_t from_length) {
    size_t cut = length_without_final_slashes(paths->from) - from_length;
    size_t to_length = strlen(paths->to) - cut;
    parent_folder *self = calloc(1, sizeof *self + from_length + to_length + 2);
    if (!self)
        return NULL;
    self->to = self->from + from_length + 1;
    snprintf(self->from, from_length + 1, "%s", paths->from);
    snprintf(self->to, to_length + 1, "%s", paths->to);
    return self;
}

static bool make_directory(copier *cp, parent_folder *self) {
    path_pair paths = {cp, NULL, self->from, self->to};
    if (!check(&paths, pro_await(pro_stat(self->from, &self->source)), "cannot read %F"))
        return false;
    pro_result made =
        pro_await(pro_make_directory(NULL, self->to, attributes_first_mode(&paths, &self->source)));
    self->is_new = !made.error;
    if (self->is_new)
        report_verbose(&paths, "%f -> %t");
    /* If something else than a directory is there, the next step says so. */
    return made.error == PRO_EEXIST || check(&paths, made, "cannot create directory %T");
}

/* Sources often come in order, and share directories with the one before. */
static bool was_just_made(const parent_folder *latest, const char *path, size_t length) {
    return latest && strncmp(latest->from, path, length) == 0 &&
           (latest->from[length] == '/' || !latest->from[length]);
}

bool parents_make(const path_pair *paths, parent_folder **list) {
    const char *path = paths->from;
    for (const char *end = path + strspn(path, "/"); (end = strchr(end, '/'));) {
        const char *next = end + strspn(end, "/");
        if (*next && !was_just_made(*list, path, (size_t)(end - path))) {
            parent_folder *self = parent_create(paths, (size_t)(end - path));
            if (!self)
                return report_no_memory(paths);
            if (!make_directory(paths->copier, self)) {
                free(self);
                return false;
            }
            self->next = *list;
            *list = self;
        }
        end = next;
    }
    return true;
}

/* The source may be a symlink to a directory. A final slash has it followed, whatever the options.
 */
static void copy_attributes(copier *cp, const parent_folder *self) {
    path_pair paths = {cp, NULL, self->from, self->to};
    char *from;
    if (asprintf(&from, "%s/", self->from) < 0) {
        report_no_memory(&paths);
        return;
    }
    paths.from = from;
    attributes_copy_by_name(&paths, &self->source, cp->options.preserved);
    free(from);
}

void parents_finish(copier *cp, parent_folder *list) {
    for (parent_folder *self; (self = list); free(self)) {
        list = self->next;
        path_pair paths = {cp, NULL, self->from, self->to};
        if (self->is_new)
            copy_attributes(cp, self);
        if (cp->options.sync)
            check(&paths, pro_await(pro_sync_directory(NULL, self->to)), "cannot sync %T");
    }
}
