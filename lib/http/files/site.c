#include "site.h"

#include <proactor/extend.h>
#include <proactor/time.h>

static site **sites_of(pro_loop *loop) {
    static const pro_extension list = {.size = sizeof(site *)};
    return pro_loop_extension(loop, &list);
}

void pro__http_site_release(site *self) {
    if (--self->references)
        return;
    pro_loop *loop = self->loop;
    site **link = sites_of(loop);
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    pro_http_files_release(self->files);
    pro_loop_free(loop, self, sizeof *self);
}

/* Destroying the loop leads here too. */
static void on_expired(pro_op *op, pro_result result, void *arg) {
    (void)op, (void)result;
    site *self = arg;
    pro__http_cache_clear(&self->cache);
    pro__http_site_release(self);
}

static site *create(pro_loop *loop, pro_http_files *files, site **sites) {
    site *self = pro_loop_allocate(loop, sizeof *self);
    if (!self)
        return NULL;
    memset(self, 0, sizeof *self);
    self->loop = loop;
    self->files = files;
    atomic_fetch_add(&files->references, 1);
    self->cache.file_limit = files->open_file_limit;
    self->next = *sites;
    *sites = self;
    return self;
}

site *pro__http_site_of(pro_loop *loop, pro_http_files *files) {
    site **sites = sites_of(loop);
    if (!sites)
        return NULL;
    site *self = *sites;
    while (self && self->files != files)
        self = self->next;
    if (!self && !(self = create(loop, files, sites)))
        return NULL;
    if (!pro_in_flight(&self->expiry)) {
        self->references++;
        pro_submit(loop, &self->expiry, pro_background(pro_sleep(CACHE_LIFETIME)), on_expired,
                   self);
    }
    return self;
}
