#include "resource.h"

#include "site.h"

#include <proactor/extend.h>

resource *pro__http_resource_create(site *owner, const char *path) {
    size_t size = strlen(path) + 1;
    resource *self = pro_loop_allocate(owner->loop, sizeof *self + size);
    if (self) {
        *self = (resource){.references = 1, .site = owner};
        memcpy(self->path, path, size);
        owner->references++;
    }
    return self;
}

void pro__http_resource_drop_form(resource *self, coding which) {
    representation *form = &self->forms[which];
    pro_handle_release(form->file);
    pro__http_body_free(&form->body, &self->site->pieces);
    pro_http_headers_destroy(form->headers);
    pro__http_shared_output_release(form->output);
    *form = (representation){0};
}

void pro__http_resource_release(resource *self) {
    if (!self || --self->references)
        return;
    site *owner = self->site;
    for (coding which = 0; which < CODING_COUNT; which++)
        pro__http_resource_drop_form(self, which);
    pro_loop_free(owner->loop, self, sizeof *self + strlen(self->path) + 1);
    pro__http_site_release(owner);
}

void pro__http_resource_settle(resource *self, int status) {
    self->status = status;
    while (self->waiters) {
        waiter *waiting = self->waiters;
        self->waiters = waiting->next;
        self->references++;
        waiting->ready(waiting->arg, self);
    }
}

void pro__http_resource_await(resource *self, waiter *waiting) {
    waiting->next = self->waiters;
    self->waiters = waiting;
}

size_t pro__http_resource_fields(const resource *self, coding which, int status,
                                 pro_http_field fields[RESOURCE_FIELD_LIMIT]) {
    const representation *form = &self->forms[which];
    pro_http_field *next = fields;
    if (status != 304)
        *next++ = (pro_http_field){"Content-Type", self->type};
    if (status != 304 && which != CODING_IDENTITY)
        *next++ = (pro_http_field){"Content-Encoding", pro__http_coding_name(which)};
    if (resource_varies(self))
        *next++ = (pro_http_field){"Vary", "Accept-Encoding"};
    if (*form->modified)
        *next++ = (pro_http_field){"Last-Modified", form->modified};
    if (*form->version.tag)
        *next++ = (pro_http_field){"ETag", form->version.tag};
    if (*form->version.tag && status == 200)
        *next++ = (pro_http_field){"Accept-Ranges", "bytes"};
    return (size_t)(next - fields);
}
