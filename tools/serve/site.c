#include "site.h"

#include "listing.h"
#include "mime.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define INDEX_NAME "index.html"

/* The served folder is cached too, under a path that no request can have. It is therefore reopened
 * as often as any file, and may be replaced while the server runs. */
#define ROOT_PATH "/"

typedef struct lookup {
    pro_op op;
    site *site;
    resource *found;
    resource *root;
    waiter for_root;
    pro_file_info info;
    uint64_t reported_size; /* as the open reported it */
    bool stat_repeated;
    char last_bytes[2];
} lookup;

static void step(lookup *self, pro_request request, pro_handler *next) {
    pro_submit(self->site->cache.loop, &self->op, request, next, self);
}

/* Only successful look-ups stay in the cache, so a new file is served at once. */
static void finish_lookup(lookup *self, int status) {
    cache *shared = &self->site->cache;
    if (status == 200)
        cache_charge(shared, self->found);
    else if (status == 503)
        cache_clear(shared); /* which frees descriptors and memory */
    else
        cache_remove(shared, self->found);
    resource_settle(self->found, status);
    resource_release(self->found);
    resource_release(self->root);
    free(self);
}

static int status_for(int error) {
    switch (error) {
    case PRO_ENOENT:
    case PRO_ENOTDIR:
    case PRO_ENAMETOOLONG:
    case PRO_ENODEV: /* a socket, or a device without a driver */
        return 404;
    case PRO_EACCES:
    case PRO_EOUTSIDE:
    case PRO_ELOOP:
        return 403;
    case PRO_EMFILE:
    case PRO_ENOMEM:
    case PRO_EFULL:
        return 503;
    default:
        return 500;
    }
}

/* Every look-up goes through here. The check is part of the open, so no symlink leads out of the
 * root, not even one that is swapped in meanwhile. */
static void open_beneath(lookup *self, const char *path, pro_handler *next) {
    step(self, pro_open_at(self->root->file, *path ? path : ".", PRO_OPEN_BENEATH, 0, &self->info),
         next);
}

/* The tag has the nanoseconds, which tell apart two versions from the same second. */
static void finish_with_file(lookup *self, uint64_t size) {
    file_version *version = &self->found->version;
    pro_timestamp modified = self->info.modified;
    struct timespec now; /* time() can lag behind a file's clock */
    timespec_get(&now, TIME_UTC);
    version->size = size;
    version->modified = modified.seconds < now.tv_sec ? modified.seconds : now.tv_sec;
    snprintf(version->tag, sizeof version->tag, "\"%" PRIx64 ".%" PRIx64 "-%" PRIx64 "\"",
             (uint64_t)modified.seconds, (uint64_t)modified.nanoseconds, size);
    date_format(self->found->modified, DATE_HTTP, version->modified);
    finish_lookup(self, 200);
}

/* The size that a file reports is only a hint: files in /proc report 0, and those in /sys too much.
 * A large file is sent from the disk if it ends at its reported size, or if a second stat shows
 * that it is changing, as a log does. Any other file is read into memory, because the reply needs
 * an exact Content-Length. */

static void read_body(lookup *self);

static void on_stat_repeated(pro_op *op, pro_result result, void *arg) {
    (void)op;
    lookup *self = arg;
    uint64_t size = self->info.size;
    if (result.error) {
        finish_lookup(self, status_for(result.error));
    } else if (size != self->reported_size && size > SMALL_BODY_LIMIT) {
        text_free(&self->found->body);
        finish_with_file(self, size);
    } else {
        read_body(self);
    }
}

static void repeat_stat(lookup *self) {
    self->stat_repeated = true;
    step(self, pro_stat_handle(self->found->file, &self->info), on_stat_repeated);
}

static void on_body_read(pro_op *op, pro_result result, void *arg) {
    (void)op;
    lookup *self = arg;
    text *body = &self->found->body;
    body->size += (size_t)result.bytes;
    if (result.error && result.error != PRO_EOF) {
        finish_lookup(self, status_for(result.error));
    } else if (body->size > UNSIZED_BODY_LIMIT) {
        finish_lookup(self, 500);
    } else if (body->size < body->capacity) {
        pro_handle_release(self->found->file);
        self->found->file = NULL;
        finish_with_file(self, body->size);
    } else if (body->size > SMALL_BODY_LIMIT && !self->stat_repeated) {
        repeat_stat(self);
    } else {
        read_body(self);
    }
}

/* The buffer is one byte larger than the expected size, so a short read means end of file. */
static void read_body(lookup *self) {
    text *body = &self->found->body;
    uint64_t expected = body->size || self->reported_size > SMALL_BODY_LIMIT ? SMALL_BODY_LIMIT - 1
                                                                             : self->reported_size;
    if (text_grow(body, (size_t)expected + 1))
        step(self,
             pro_read_at(self->found->file, body->data + body->size, body->capacity - body->size,
                         body->size),
             on_body_read);
    else
        finish_lookup(self, 503);
}

static void on_end_read(pro_op *op, pro_result result, void *arg) {
    (void)op;
    lookup *self = arg;
    if (result.error && result.error != PRO_EOF)
        finish_lookup(self, status_for(result.error));
    else if (result.bytes == 1)
        finish_with_file(self, self->reported_size);
    else
        repeat_stat(self);
}

static void take_file(lookup *self, pro_handle *file, const char *name) {
    self->found->file = file;
    self->found->type = mime_type_of(name);
    self->reported_size = self->info.size;
    if (self->reported_size > SMALL_BODY_LIMIT)
        step(self, pro_read_at(file, self->last_bytes, 2, self->reported_size - 1), on_end_read);
    else
        read_body(self);
}

static void on_file_opened(pro_op *op, pro_result result, void *arg) {
    (void)op;
    lookup *self = arg;
    if (result.error) {
        finish_lookup(self, status_for(result.error));
    } else if (self->info.type == PRO_FILE_REGULAR) {
        take_file(self, result.handle, self->found->path);
    } else {
        pro_result_release(&result);
        finish_lookup(self, self->info.type == PRO_FILE_DIRECTORY ? 301 : 404);
    }
}

static void on_listed(void *arg, int error) {
    lookup *self = arg;
    resource *found = self->found;
    found->is_listing = true;
    found->type = "text/html; charset=utf-8";
    found->version.size = found->body.size;
    finish_lookup(self, error ? status_for(error) : 200);
}

static void on_unlisted_folder_opened(pro_op *op, pro_result result, void *arg) {
    (void)op;
    pro_result_release(&result);
    finish_lookup(arg, result.error ? status_for(result.error) : 403);
}

static void list_or_forbid(lookup *self) {
    resource *found = self->found;
    if (self->site->lists_folders)
        listing_make(self->root->file, found->path, &found->body, on_listed, self);
    else
        open_beneath(self, found->path, on_unlisted_folder_opened);
}

static void on_index_opened(pro_op *op, pro_result result, void *arg) {
    (void)op;
    lookup *self = arg;
    if (!result.error && self->info.type == PRO_FILE_REGULAR) {
        take_file(self, result.handle, INDEX_NAME);
    } else if (result.error && status_for(result.error) != 404) {
        finish_lookup(self, status_for(result.error));
    } else {
        pro_result_release(&result);
        list_or_forbid(self);
    }
}

static void on_root_found(void *arg, resource *root) {
    lookup *self = arg;
    const char *path = self->found->path;
    self->root = root;
    if (!root || root->status != 200) {
        finish_lookup(self, root ? root->status : 503);
    } else if (*path && path[strlen(path) - 1] != '/') {
        open_beneath(self, path, on_file_opened);
    } else {
        char index[TARGET_LIMIT + sizeof INDEX_NAME];
        snprintf(index, sizeof index, "%s" INDEX_NAME, path);
        open_beneath(self, index, on_index_opened);
    }
}

static void on_root_opened(pro_op *op, pro_result result, void *arg) {
    (void)op;
    lookup *self = arg;
    self->found->file = result.error ? NULL : result.handle;
    finish_lookup(self, result.error ? status_for(result.error) : 200);
}

static void look_up(site *self, const char *path, waiter *waiting) {
    lookup *pending = malloc(sizeof *pending);
    resource *found = pending ? resource_create(path) : NULL;
    if (!found) {
        free(pending);
        waiting->ready(waiting->arg, NULL);
        return;
    }
    *pending = (lookup){
        .site = self, .found = found, .for_root = {.ready = on_root_found, .arg = pending}};
    cache_add(&self->cache, found);
    resource_await(found, waiting);
    if (strcmp(found->path, ROOT_PATH) == 0)
        step(pending, pro_open(self->folder, PRO_OPEN_DIRECTORY, 0), on_root_opened);
    else
        site_find(self, ROOT_PATH, &pending->for_root);
}

void site_find(site *self, const char *path, waiter *waiting) {
    resource *known = cache_find(&self->cache, path);
    if (known)
        resource_await(known, waiting);
    else
        look_up(self, path, waiting);
}
