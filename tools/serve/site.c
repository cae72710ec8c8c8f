#include "site.h"

#include "listing.h"
#include "mime.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define INDEX_NAME "index.html"

/* The served folder is in the cache too, under a path that no request has. So it is opened afresh
 * like a file, and may be replaced while the server runs. */
#define ROOT_PATH "/"

typedef struct lookup {
    pro_op op;
    site *site;
    resource *found;
    resource *root;
    waiter for_root;
    pro_file_info info;
    uint64_t first_size; /* as the open reported it */
    bool described_again;
    char last_bytes[2];
} lookup;

static void step(lookup *self, pro_request request, pro_handler *next) {
    pro_submit(self->site->cache.loop, &self->op, request, next, self);
}

/* Only successes are remembered, so a new file is there at once. */
static void conclude(lookup *self, int status) {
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
static void conclude_with_file(lookup *self, uint64_t size) {
    file_version *version = &self->found->version;
    pro_timestamp modified = self->info.modified;
    struct timespec now; /* time() can lag behind a file's clock */
    timespec_get(&now, TIME_UTC);
    version->size = size;
    version->modified = modified.seconds < now.tv_sec ? modified.seconds : now.tv_sec;
    snprintf(version->tag, sizeof version->tag, "\"%" PRIx64 ".%" PRIx64 "-%" PRIx64 "\"",
             (uint64_t)modified.seconds, (uint64_t)modified.nanoseconds, size);
    date_format(self->found->modified, DATE_HTTP, version->modified);
    conclude(self, 200);
}

/* The size that a file reports is a hint: those in /proc report none, and those in /sys too much. A
 * file is sent from the disk if it ends where it says, or if its size is seen to move, as that of a
 * log does. Any other is read to its end, since the reply's head must give the length. */

static void read_body(lookup *self);

static void on_described_again(pro_op *op, pro_result result, void *arg) {
    (void)op;
    lookup *self = arg;
    uint64_t size = self->info.size;
    if (result.error) {
        conclude(self, status_for(result.error));
    } else if (size != self->first_size && size > SMALL_BODY_LIMIT) {
        text_free(&self->found->body);
        conclude_with_file(self, size);
    } else {
        read_body(self);
    }
}

static void describe_again(lookup *self) {
    self->described_again = true;
    step(self, pro_stat_handle(self->found->file, &self->info), on_described_again);
}

static void on_body_read(pro_op *op, pro_result result, void *arg) {
    (void)op;
    lookup *self = arg;
    text *body = &self->found->body;
    body->size += (size_t)result.bytes;
    if (result.error && result.error != PRO_EOF) {
        conclude(self, status_for(result.error));
    } else if (body->size > UNSIZED_BODY_LIMIT) {
        conclude(self, 500);
    } else if (body->size < body->capacity) {
        pro_handle_release(self->found->file);
        self->found->file = NULL;
        conclude_with_file(self, body->size);
    } else if (body->size > SMALL_BODY_LIMIT && !self->described_again) {
        describe_again(self);
    } else {
        read_body(self);
    }
}

/* There is room for a byte more than is expected, so a read that fills it has not met the end. */
static void read_body(lookup *self) {
    text *body = &self->found->body;
    uint64_t expected =
        body->size || self->first_size > SMALL_BODY_LIMIT ? SMALL_BODY_LIMIT - 1 : self->first_size;
    if (text_grow(body, (size_t)expected + 1))
        step(self,
             pro_read_at(self->found->file, body->data + body->size, body->capacity - body->size,
                         body->size),
             on_body_read);
    else
        conclude(self, 503);
}

static void on_end_read(pro_op *op, pro_result result, void *arg) {
    (void)op;
    lookup *self = arg;
    if (result.error && result.error != PRO_EOF)
        conclude(self, status_for(result.error));
    else if (result.bytes == 1)
        conclude_with_file(self, self->first_size);
    else
        describe_again(self);
}

static void take_file(lookup *self, pro_handle *file, const char *name) {
    self->found->file = file;
    self->found->type = mime_type_of(name);
    self->first_size = self->info.size;
    if (self->first_size > SMALL_BODY_LIMIT)
        step(self, pro_read_at(file, self->last_bytes, 2, self->first_size - 1), on_end_read);
    else
        read_body(self);
}

static void on_file_opened(pro_op *op, pro_result result, void *arg) {
    (void)op;
    lookup *self = arg;
    if (result.error) {
        conclude(self, status_for(result.error));
    } else if (self->info.type == PRO_FILE_REGULAR) {
        take_file(self, result.handle, self->found->path);
    } else {
        pro_result_release(&result);
        conclude(self, self->info.type == PRO_FILE_DIRECTORY ? 301 : 404);
    }
}

static void on_listed(void *arg, int error) {
    lookup *self = arg;
    resource *found = self->found;
    found->is_listing = true;
    found->type = "text/html; charset=utf-8";
    found->version.size = found->body.size;
    conclude(self, error ? status_for(error) : 200);
}

static void on_unlisted_folder_opened(pro_op *op, pro_result result, void *arg) {
    (void)op;
    pro_result_release(&result);
    conclude(arg, result.error ? status_for(result.error) : 403);
}

static void do_without_index(lookup *self) {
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
        conclude(self, status_for(result.error));
    } else {
        pro_result_release(&result);
        do_without_index(self);
    }
}

static void on_root_found(void *arg, resource *root) {
    lookup *self = arg;
    const char *path = self->found->path;
    self->root = root;
    if (!root || root->status != 200) {
        conclude(self, root ? root->status : 503);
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
    conclude(self, result.error ? status_for(result.error) : 200);
}

static void look_up(site *self, const char *path, waiter *who) {
    lookup *search = malloc(sizeof *search);
    resource *found = search ? resource_create(path) : NULL;
    if (!found) {
        free(search);
        who->ready(who->arg, NULL);
        return;
    }
    *search =
        (lookup){.site = self, .found = found, .for_root = {.ready = on_root_found, .arg = search}};
    cache_add(&self->cache, found);
    resource_await(found, who);
    if (strcmp(found->path, ROOT_PATH) == 0)
        step(search, pro_open(self->folder, PRO_OPEN_DIRECTORY, 0), on_root_opened);
    else
        site_find(self, ROOT_PATH, &search->for_root);
}

void site_find(site *self, const char *path, waiter *who) {
    resource *known = cache_find(&self->cache, path);
    if (known)
        resource_await(known, who);
    else
        look_up(self, path, who);
}
