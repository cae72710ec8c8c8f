#include "listing.h"

#include "page.h"

#include <proactor/extend.h>
#include <proactor/path.h>
#include <proactor/work.h>

typedef struct listing {
    pro_op op;
    listing_queue *queue;
    struct listing *next; /* while it waits there */
    pro_handle *root;
    const char *path;
    body *page;
    listing_done *done;
    void *arg;
    text rows;          /* of page_row, whose names are set only for rendering */
    text names;         /* those of the rows in order, each with its NUL */
    text symlinks;      /* their names, likewise */
    size_t followed;    /* the bytes of `symlinks` that are done with */
    size_t entry_count; /* rows and symlinks so far */
    bool has_more;
    pro_file_info target;
} listing;

static void step(listing *self, pro_request request, pro_handler *next) {
    pro_submit(pro_handle_loop(self->root), &self->op, request, next, self);
}

static void start_waiting(listing_queue *queue);

static void finish(listing *self, int error) {
    listing_done *done = self->done;
    void *arg = self->arg;
    self->queue->running--;
    start_waiting(self->queue);
    pro__http_text_free(&self->rows);
    pro__http_text_free(&self->names);
    pro__http_text_free(&self->symlinks);
    pro_loop_free(pro_handle_loop(self->root), self, sizeof *self);
    done(arg, error);
}

static void add_row(listing *self, const char *name, const pro_file_info *info) {
    page_row row = {NULL, info->type == PRO_FILE_DIRECTORY, info->size, info->modified.seconds};
    if (row.is_folder || info->type == PRO_FILE_REGULAR) {
        pro__http_text_add_bytes(&self->rows, &row, sizeof row);
        pro__http_text_add_bytes(&self->names, name, strlen(name) + 1);
    }
}

/* Sorting a large folder would hold up the loop's other clients. */
static pro_result render(pro_job *job, void *arg) {
    (void)job;
    listing *self = arg;
    if (self->rows.failed || self->names.failed || self->symlinks.failed)
        return pro_result_of_error(PRO_ENOMEM);
    page_row *rows = (page_row *)(void *)self->rows.data;
    size_t count = self->rows.size / sizeof *rows;
    const char *name = self->names.data;
    for (size_t i = 0; i < count; i++, name += strlen(name) + 1)
        rows[i].name = name;
    text html = {.allocator = self->rows.allocator};
    pro__http_page_render(&html, self->path, rows, count, self->has_more);
    int error = html.failed ? PRO_ENOMEM : pro__http_body_fill(self->page, &html);
    pro__http_text_free(&html);
    return pro_result_of_error(error);
}

static void on_rendered(pro_op *op, pro_result result, void *arg) {
    (void)op;
    finish(arg, result.error);
}

static void follow_next_symlink(listing *self);

static void on_symlink_followed(pro_op *op, pro_result result, void *arg) {
    (void)op;
    listing *self = arg;
    pro_result_release(&result);
    if (result.error == PRO_EMFILE || result.error == PRO_ENOMEM) {
        finish(self, result.error);
        return;
    }
    const char *name = self->symlinks.data + self->followed;
    self->followed += strlen(name) + 1;
    if (!result.error)
        add_row(self, name, &self->target);
    follow_next_symlink(self);
}

/* A symlink is opened in the same way as for a request, so the listing shows nothing outside the
 * root. */
static void follow_next_symlink(listing *self) {
    if (self->followed == self->symlinks.size) {
        step(self, pro_work(render, self), on_rendered);
        return;
    }
    text path = {.allocator = self->rows.allocator};
    text_add(&path, self->path);
    text_add(&path, self->symlinks.data + self->followed);
    step(self,
         text_finish(&path) ? pro_open_at(self->root, path.data, PRO_OPEN_BENEATH, 0, &self->target)
                            : pro_fail(PRO_ENOMEM),
         on_symlink_followed);
    pro__http_text_free(&path);
}

static void add_entry(listing *self, const pro_entry *entry) {
    if (self->entry_count++ >= LISTING_LIMIT) {
        self->has_more = true;
        pro_cancel(&self->op);
    } else if (entry->info.type == PRO_FILE_SYMLINK) {
        pro__http_text_add_bytes(&self->symlinks, entry->name, strlen(entry->name) + 1);
    } else {
        add_row(self, entry->name, &entry->info);
    }
}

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
        finish(self, result.error);
    }
}

static void start_waiting(listing_queue *queue) {
    listing *self = queue->first;
    if (!self || queue->running == LISTINGS_AT_ONCE)
        return;
    queue->first = self->next;
    queue->running++;
    step(self,
         pro_list(self->root, *self->path ? self->path : ".", PRO_OPEN_BENEATH | PRO_LIST_INFO),
         on_entry);
}

void pro__http_listing_make(listing_queue *queue, pro_handle *root, const char *path, body *page,
                            listing_done *done, void *arg) {
    pro_loop *loop = pro_handle_loop(root);
    listing *self = pro_loop_allocate(loop, sizeof *self);
    if (!self) {
        done(arg, PRO_ENOMEM);
        return;
    }
    *self = (listing){
        .queue = queue, .root = root, .path = path, .page = page, .done = done, .arg = arg};
    self->rows = self->names = self->symlinks = (text){.allocator = pro_loop_allocator(loop)};
    *(queue->first ? &queue->last->next : &queue->first) = self;
    queue->last = self;
    start_waiting(queue);
}
