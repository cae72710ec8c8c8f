#include "listing.h"

#include "page.h"

#include <stdlib.h>

typedef struct listing {
    pro_op op;
    pro_handle *root;
    const char *path;
    text *page;
    listing_done *done;
    void *arg;
    text rows;          /* of page_row */
    text symlinks;      /* of char *: the names of symlinks that are yet to be followed */
    size_t entry_count; /* rows and symlinks so far */
    bool has_more;
    bool lacks_memory;
    pro_file_info target;
} listing;

static page_row *rows_of(const listing *self, size_t *count) {
    *count = self->rows.size / sizeof(page_row);
    return (page_row *)(void *)self->rows.data;
}

static char *last_symlink(const listing *self) {
    return ((char **)(void *)self->symlinks.data)[self->symlinks.size / sizeof(char *) - 1];
}

static char *pop_symlink(listing *self) {
    char *name = last_symlink(self);
    self->symlinks.size -= sizeof name;
    return name;
}

static void step(listing *self, pro_request request, pro_handler *next) {
    pro_submit(pro_handle_loop(self->root), &self->op, request, next, self);
}

static void finish_listing(listing *self, int error) {
    size_t count;
    page_row *rows = rows_of(self, &count);
    for (size_t i = 0; i < count; i++)
        free(rows[i].name);
    while (self->symlinks.size)
        free(pop_symlink(self));
    text_free(&self->rows);
    text_free(&self->symlinks);
    self->done(self->arg, error);
    free(self);
}

/* Takes over `name`. */
static void add_row(listing *self, char *name, const pro_file_info *info) {
    page_row row = {name, info->type == PRO_FILE_DIRECTORY, info->size, info->modified.seconds};
    if ((row.is_folder || info->type == PRO_FILE_REGULAR) && text_grow(&self->rows, sizeof row))
        text_add_bytes(&self->rows, &row, sizeof row);
    else
        free(name);
}

/* Sorting a large folder would hold up the loop's other clients. */
static pro_result render(pro_job *job, void *arg) {
    (void)job;
    listing *self = arg;
    size_t count;
    page_row *rows = rows_of(self, &count);
    page_render(self->page, self->path, rows, count, self->has_more);
    bool failed = self->lacks_memory || self->rows.failed || self->page->failed;
    return (pro_result){.error = failed ? PRO_ENOMEM : 0};
}

static void on_rendered(pro_op *op, pro_result result, void *arg) {
    (void)op;
    finish_listing(arg, result.error);
}

static void follow_next_symlink(listing *self);

static void on_symlink_followed(pro_op *op, pro_result result, void *arg) {
    (void)op;
    listing *self = arg;
    pro_result_release(&result);
    if (result.error == PRO_EMFILE || result.error == PRO_ENOMEM) {
        finish_listing(self, result.error);
        return;
    }
    if (result.error)
        free(pop_symlink(self));
    else
        add_row(self, pop_symlink(self), &self->target);
    follow_next_symlink(self);
}

/* A symlink is opened in the same way as for a request, so the listing shows nothing outside the
 * root. */
static void follow_next_symlink(listing *self) {
    if (!self->symlinks.size) {
        step(self, pro_work(render, self), on_rendered);
        return;
    }
    text path = {0};
    text_add(&path, self->path);
    text_add_bytes(&path, last_symlink(self), strlen(last_symlink(self)) + 1);
    step(self,
         path.failed ? pro_fail(PRO_ENOMEM)
                     : pro_open_at(self->root, path.data, PRO_OPEN_BENEATH, 0, &self->target),
         on_symlink_followed);
    text_free(&path);
}

static void add_entry(listing *self, const pro_entry *entry) {
    if (self->entry_count++ >= LISTING_LIMIT) {
        self->has_more = true;
        pro_cancel(&self->op);
        return;
    }
    char *name = text_grow(&self->symlinks, sizeof name) ? strdup(entry->name) : NULL;
    if (!name)
        self->lacks_memory = true;
    else if (entry->info.type == PRO_FILE_SYMLINK)
        text_add_bytes(&self->symlinks, &name, sizeof name);
    else
        add_row(self, name, &entry->info);
} /* NOLINT(clang-analyzer-unix.Malloc): `symlinks` holds the name */

static void on_entry(pro_op *op, pro_result result, void *arg) {
    (void)op;
    listing *self = arg;
    if (result.more) {
        const pro_entry *entry = result.pointer;
        if (!entry->error && entry->name[0] != '.')
            add_entry(self, entry);
        pro_result_release(&result);
    } else if (result.error == PRO_EOF || self->has_more) {
        follow_next_symlink(self);
    } else {
        finish_listing(self, result.error);
    }
}

void listing_make(pro_handle *root, const char *path, text *page, listing_done *done, void *arg) {
    listing *self = malloc(sizeof *self);
    if (!self) {
        done(arg, PRO_ENOMEM);
        return;
    }
    *self = (listing){.root = root, .path = path, .page = page, .done = done, .arg = arg};
    step(self, pro_list(root, *path ? path : ".", PRO_OPEN_BENEATH | PRO_LIST_INFO), on_entry);
}
