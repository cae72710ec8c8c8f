#include "lookup.h"

#include "content.h"

#include <proactor/extend.h>
#include <proactor/time.h>

#include <inttypes.h>
#include <stdio.h>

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
    text name;       /* the file's path, with no suffix and no NUL */
    coding coding;   /* that is being read */
    int64_t written; /* the second in which the uncompressed file was last modified */
    content_reader reader;
} lookup;

static void step(lookup *self, pro_request request, pro_handler *next) {
    pro_submit(self->site->loop, &self->op, request, next, self);
}

/* Only successful look-ups stay in the cache, so a new file is served at once. */
static void finish(lookup *self, int status) {
    resource *found = self->found;
    cache *shared = &self->site->cache;
    if (status == 200)
        pro__http_cache_charge(shared, found);
    else
        pro__http_cache_remove(shared, found);
    if (status == 503)
        pro__http_cache_clear(shared); /* which frees descriptors and memory */
    pro__http_resource_release(self->root);
    pro__http_text_free(&self->name);
    pro_loop_free(self->site->loop, self, sizeof *self);
    pro__http_resource_settle(found, status);
    pro__http_resource_release(found);
}

static int status_for(int error) {
    switch (error) {
    case 0:
        return 200;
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

static pro_handle *root_folder(const lookup *self) {
    return self->root->forms[CODING_IDENTITY].file;
}

/* Every look-up goes through here. The check is part of the open, so no symlink leads out of the
 * root, not even one that is swapped in meanwhile. */
static void open_beneath(lookup *self, const char *suffix, pro_handler *next) {
    size_t size = self->name.size;
    text_add(&self->name, suffix);
    const char *path = text_finish(&self->name);
    self->name.size = size;
    step(self,
         path ? pro_open_at(root_folder(self), *path ? path : ".", PRO_OPEN_BENEATH, 0,
                            &self->reader.info)
              : pro_fail(PRO_ENOMEM),
         next);
}

static int prepare_form(resource *found, coding which) {
    representation *form = &found->forms[which];
    for (coding other = 0; other < CODING_COUNT; other++)
        if (other != which && found->codings & 1U << other &&
            found->forms[other].version.modified == form->version.modified)
            form->version.date_is_shared = true;
    pro_http_field fields[RESOURCE_FIELD_LIMIT];
    size_t count = pro__http_resource_fields(found, which, 200, fields);
    int error = pro__http_body_share(&form->body, &found->site->pieces);
    return error ? error
                 : pro_http_headers_create(&form->headers, fields, count,
                                           pro_loop_allocator(found->site->loop));
}

static void finish_with_forms(lookup *self, int error) {
    for (coding which = 0; !error && which < CODING_COUNT; which++)
        if (self->found->codings & 1U << which)
            error = prepare_form(self->found, which);
    finish(self, status_for(error));
}

/* ---- A file, and then each compressed one beside it ---- */

/* The tag has the nanoseconds, which tell apart two versions from the same second. */
static void set_validators(representation *form, coding which, pro_timestamp modified) {
    file_version *version = &form->version;
    int64_t now = pro_calendar_now() / PRO_SECOND;
    version->modified = modified.seconds < now ? modified.seconds : now;
    snprintf(version->tag, sizeof version->tag, "\"%" PRIx64 ".%" PRIx64 "-%" PRIx64 "%s\"",
             (uint64_t)modified.seconds, (uint64_t)modified.nanoseconds, version->size,
             pro__http_coding_suffix(which));
    pro__http_date_format(form->modified, DATE_HTTP, version->modified);
}

static void on_compressed_opened(pro_op *op, pro_result result, void *arg);

static void open_next_coding(lookup *self) {
    if (++self->coding == CODING_COUNT || self->site->files->ignore_precompressed)
        finish_with_forms(self, 0);
    else
        open_beneath(self, pro__http_coding_suffix(self->coding), on_compressed_opened);
}

/* A compressed file that cannot be used is passed over, since the plain one serves as well. */
static void on_content_read(void *arg, int error) {
    lookup *self = arg;
    if (error && self->coding == CODING_IDENTITY) {
        finish(self, status_for(error));
        return;
    }
    if (error) {
        pro__http_resource_drop_form(self->found, self->coding);
    } else {
        set_validators(self->reader.form, self->coding, self->reader.info.modified);
        self->found->codings |= 1U << self->coding;
    }
    open_next_coding(self);
}

static void read_content(lookup *self, pro_handle *file) {
    self->reader.form = &self->found->forms[self->coding];
    self->reader.form->file = file;
    self->reader.done = on_content_read;
    self->reader.arg = self;
    pro__http_content_read(&self->reader);
}

static bool has_opened_a_file(const lookup *self, pro_result result) {
    return !result.error && self->reader.info.type == PRO_FILE_REGULAR;
}

/* One that is older than the file is left over from an earlier version. Only seconds count, since
 * some compressors copy no more of the time. */
static void on_compressed_opened(pro_op *op, pro_result result, void *arg) {
    (void)op;
    lookup *self = arg;
    if (has_opened_a_file(self, result) && self->reader.info.modified.seconds >= self->written) {
        read_content(self, result.handle);
    } else {
        pro_result_release(&result);
        open_next_coding(self);
    }
}

static void take_file(lookup *self, pro_handle *file) {
    pro__http_media_types_find(&self->site->files->types, self->name.data, self->found->type);
    self->written = self->reader.info.modified.seconds;
    read_content(self, file);
}

static void on_file_opened(pro_op *op, pro_result result, void *arg) {
    (void)op;
    lookup *self = arg;
    if (has_opened_a_file(self, result)) {
        take_file(self, result.handle);
    } else if (result.error) {
        finish(self, status_for(result.error));
    } else {
        pro_result_release(&result);
        finish(self, self->reader.info.type == PRO_FILE_DIRECTORY ? 301 : 404);
    }
}

/* ---- A folder ---- */

static void on_listed(void *arg, int error) {
    lookup *self = arg;
    resource *found = self->found;
    representation *form = &found->forms[CODING_IDENTITY];
    snprintf(found->type, sizeof found->type, "text/html; charset=utf-8");
    found->codings = 1U << CODING_IDENTITY;
    form->version.size = form->body.size;
    finish_with_forms(self, error);
}

static void on_unlisted_folder_opened(pro_op *op, pro_result result, void *arg) {
    (void)op;
    pro_result_release(&result);
    finish(arg, result.error ? status_for(result.error) : 403);
}

static void list_or_forbid(lookup *self) {
    resource *found = self->found;
    self->name.size = strlen(found->path);
    if (self->site->files->list_folders)
        pro__http_listing_make(&self->site->listings, root_folder(self), found->path,
                               &found->forms[CODING_IDENTITY].body, on_listed, self);
    else
        open_beneath(self, "", on_unlisted_folder_opened);
}

static void on_index_opened(pro_op *op, pro_result result, void *arg) {
    (void)op;
    lookup *self = arg;
    if (has_opened_a_file(self, result)) {
        take_file(self, result.handle);
    } else if (result.error && status_for(result.error) != 404) {
        finish(self, status_for(result.error));
    } else {
        pro_result_release(&result);
        list_or_forbid(self);
    }
}

/* ---- The start ---- */

static void on_root_found(void *arg, resource *root) {
    lookup *self = arg;
    const char *path = self->found->path;
    self->root = root;
    text_add(&self->name, path);
    if (!root || root->status != 200) {
        finish(self, root ? root->status : 503);
    } else if (*path && path[strlen(path) - 1] != '/') {
        open_beneath(self, "", on_file_opened);
    } else {
        text_add(&self->name, INDEX_NAME);
        open_beneath(self, "", on_index_opened);
    }
}

static void on_root_opened(pro_op *op, pro_result result, void *arg) {
    (void)op;
    lookup *self = arg;
    self->found->forms[CODING_IDENTITY].file = result.error ? NULL : result.handle;
    finish(self, status_for(result.error));
}

static void begin(site *owner, const char *path, waiter *waiting) {
    lookup *self = pro_loop_allocate(owner->loop, sizeof *self);
    resource *found = self ? pro__http_resource_create(owner, path) : NULL;
    if (!found) {
        pro_loop_free(owner->loop, self, sizeof *self);
        waiting->ready(waiting->arg, NULL);
        return;
    }
    *self = (lookup){.site = owner,
                     .found = found,
                     .for_root = {.ready = on_root_found, .arg = self},
                     .name.allocator = pro_loop_allocator(owner->loop)};
    pro__http_cache_add(&owner->cache, found);
    pro__http_resource_await(found, waiting);
    if (strcmp(found->path, ROOT_PATH) == 0)
        step(self, pro_open(owner->files->folder, PRO_OPEN_DIRECTORY, 0), on_root_opened);
    else
        pro__http_look_up(owner, ROOT_PATH, &self->for_root);
}

void pro__http_look_up(site *owner, const char *path, waiter *waiting) {
    resource *known = pro__http_cache_find(&owner->cache, path);
    if (!known) {
        begin(owner, path, waiting);
    } else if (!known->status) {
        pro__http_resource_await(known, waiting);
    } else {
        known->references++;
        waiting->ready(waiting->arg, known);
    }
}
