/* Answering a request with what its path names. */
#include "lookup.h"

#include <proactor/extend.h>

#include <inttypes.h>
#include <stdio.h>

/* The rest of a reply whose body is in several pieces. */
typedef struct piecewise_reply {
    /* Not one of pro_http_submit, which would be cancelled if the client has only half-closed. */
    pro_op writing;
    pro_http_exchange *exchange;
    resource *found;
    body_piece **next;
    size_t skip; /* bytes of `next` that are not part of the reply */
    size_t left;
} piecewise_reply;

static void reply_with_status(pro_http_exchange *exchange, int status) {
    if (status == 503)
        pro_http_add_header(exchange, "Retry-After", "1");
    else if (status == 405)
        pro_http_add_header(exchange, "Allow", "GET, HEAD");
    pro_http_reply_error(exchange, status);
}

static void release_resource(void *found) {
    pro__http_resource_release(found);
}

static void write_next_piece(pro_op *op, pro_result result, void *arg) {
    piecewise_reply *self = arg;
    pro_http_exchange *exchange = self->exchange;
    if (!result.error && self->left) {
        const body_piece *piece = *self->next++;
        size_t size = piece->size - self->skip < self->left ? piece->size - self->skip : self->left;
        pro_request write = pro_http_write(exchange, piece->data + self->skip, size);
        self->skip = 0;
        self->left -= size;
        pro_submit(pro_http_loop(exchange), op, write, write_next_piece, self);
        return;
    }
    pro__http_resource_release(self->found);
    if (result.error)
        pro_http_fail(exchange, result.error);
    else
        pro_http_end(exchange);
}

static void send_from_memory(pro_http_exchange *exchange, int status, resource *found,
                             const body *content, byte_range part) {
    body_piece **first = body_pieces(content);
    size_t skip = (size_t)part.offset;
    size_t size = (size_t)part.size;
    while (skip >= (*first)->size)
        skip -= (*first++)->size;
    found->references++;
    if (size <= (*first)->size - skip) {
        pro_http_reply_borrowed(exchange, status, NULL, (*first)->data + skip, size,
                                release_resource, found);
        return;
    }
    piecewise_reply *self = pro_http_allocate(exchange, sizeof *self);
    if (!self) {
        pro__http_resource_release(found);
        pro_http_fail(exchange, PRO_ENOMEM);
        return;
    }
    *self = (piecewise_reply){
        .exchange = exchange, .found = found, .next = first, .skip = skip, .left = size};
    int error = pro_http_begin(exchange, status, NULL, size);
    write_next_piece(&self->writing, pro_result_of_error(error), self);
}

/* `part` is NULL for a 416. */
static void add_content_range(pro_http_exchange *exchange, const byte_range *part, uint64_t size) {
    char value[72];
    if (part)
        snprintf(value, sizeof value, "bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64, part->offset,
                 part->offset + part->size - 1, size);
    else
        snprintf(value, sizeof value, "bytes */%" PRIu64, size);
    pro_http_add_header(exchange, "Content-Range", value);
}

static void add_headers(pro_http_exchange *exchange, const resource *found, coding which,
                        int status) {
    if (status == 200) {
        pro_http_add_headers(exchange, found->forms[which].headers);
        return;
    }
    pro_http_field fields[RESOURCE_FIELD_LIMIT];
    size_t count = pro__http_resource_fields(found, which, status, fields);
    for (size_t i = 0; i < count; i++)
        pro_http_add_header(exchange, fields[i].name, fields[i].value);
}

static coding choose_coding(const pro_http_exchange *exchange, const resource *found) {
    accepted_codings accepted = {0};
    size_t position = 0;
    for (const char *list;
         (list = pro_http_next_header(exchange, "accept-encoding", &position).value);)
        pro__http_codings_add(&accepted, list);
    return pro__http_codings_choose(&accepted, found->codings);
}

static int choose_status(const pro_http_exchange *exchange, const file_version *version,
                         byte_range *part) {
    conditions given = {.file = version};
    size_t position = 0;
    for (pro_http_field field; (field = pro_http_next_header(exchange, NULL, &position)).name;)
        pro__http_conditions_add(&given, field.name, field.value);
    return pro__http_conditions_status(&given, part);
}

static void reply_with_resource(pro_http_exchange *exchange, resource *found) {
    coding which = resource_varies(found) ? choose_coding(exchange, found) : CODING_IDENTITY;
    representation *form = &found->forms[which];
    byte_range part;
    int status = choose_status(exchange, &form->version, &part);
    if (status == 200 && !form->file && part.size && part.size <= SHARED_BODY_LIMIT) {
        pro__http_reply_shared(exchange, form->headers, body_pieces(&form->body)[0]->data,
                               form->body.size, &form->output);
        return;
    }
    if (status == 206 || status == 416)
        add_content_range(exchange, status == 206 ? &part : NULL, form->version.size);
    if (status >= 400) {
        if (resource_varies(found))
            pro_http_add_header(exchange, "Vary", "Accept-Encoding");
        pro_http_reply_error(exchange, status);
        return;
    }
    add_headers(exchange, found, which, status);
    if (status == 304 || !part.size)
        pro_http_reply(exchange, status, NULL, "", 0);
    else if (form->file)
        pro_http_reply_file(exchange, status, NULL, form->file, part.offset, part.size);
    else
        send_from_memory(exchange, status, found, &form->body, part);
}

/* Without the slash, relative links in the folder's index would start from its parent. */
static void redirect_to_folder(pro_http_exchange *exchange) {
    text location = {.allocator = pro_loop_allocator(pro_http_loop(exchange))};
    pro__http_text_add_folder_target(&location, pro_http_path(exchange), pro_http_target(exchange));
    if (text_finish(&location)) {
        pro_http_add_header(exchange, "Location", location.data);
        pro_http_reply_error(exchange, 301);
    } else {
        reply_with_status(exchange, 503);
    }
    pro__http_text_free(&location);
}

static void on_found(void *exchange, resource *found) {
    int status = found ? found->status : 503;
    if (status == 301)
        redirect_to_folder(exchange);
    else if (status != 200)
        reply_with_status(exchange, status);
    else if (*pro_http_method(exchange) == 'P') /* POST */
        reply_with_status(exchange, 405);
    else
        reply_with_resource(exchange, found);
    pro__http_resource_release(found);
}

void pro_http_files_handler(pro_http_exchange *exchange, void *files) {
    /* As in nginx, a POST gets its 405 only after the look-up, so a missing file gives 404. */
    const char *method = pro_http_method(exchange);
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0 && strcmp(method, "POST") != 0) {
        reply_with_status(exchange, 405);
        return;
    }
    if (!files) {
        pro_http_fail(exchange, PRO_EINVAL);
        return;
    }
    const char *path = pro_http_param(exchange, "path");
    if (!path)
        path = pro_http_path(exchange);
    site *owner = pro__http_site_of(pro_http_loop(exchange), files);
    path += *path == '/';
    resource *known = owner ? pro__http_cache_find(&owner->cache, path) : NULL;
    if (known && known->status) {
        known->references++;
        on_found(exchange, known);
        return;
    }
    waiter *waiting = owner ? pro_http_allocate(exchange, sizeof *waiting) : NULL;
    if (!waiting) {
        reply_with_status(exchange, 503);
        return;
    }
    *waiting = (waiter){.ready = on_found, .arg = exchange};
    pro__http_look_up(owner, path, waiting);
}
