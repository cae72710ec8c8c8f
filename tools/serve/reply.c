#include "reply.h"

#include "status.h"
#include "target.h"

static const char *current_date(server *self) {
    time_t now = time(NULL);
    if (now != self->date_second)
        date_format(self->date, DATE_HTTP, self->date_second = now);
    return self->date;
}

static inline void add_header(exchange *current, const char *name, const char *value) {
    text_add(&current->output, name);
    text_add(&current->output, ": ");
    text_add(&current->output, value);
    text_add(&current->output, "\r\n");
}

static void begin_head(exchange *current, int status) {
    current->status = status;
    text_add(&current->output, "HTTP/1.1 ");
    text_add(&current->output, status_describe(status)->title);
    text_add(&current->output, "\r\nServer: proactor-serve\r\n");
    add_header(current, "Date", current_date(current->server));
}

static void add_content_headers(exchange *current, const char *type, uint64_t size) {
    add_header(current, "Content-Type", type);
    text_add(&current->output, "Content-Length: ");
    text_add_number(&current->output, size);
    text_add(&current->output, "\r\n");
}

static void add_content_range(exchange *current) {
    text *output = &current->output;
    text_add(output, "Content-Range: bytes ");
    if (current->status == 206) {
        text_add_number(output, current->part.offset);
        text_add(output, "-");
        text_add_number(output, current->part.offset + current->part.size - 1);
    } else {
        text_add(output, "*");
    }
    text_add(output, "/");
    text_add_number(output, current->resource->version.size);
    text_add(output, "\r\n");
}

static void end_head(exchange *current) {
    if (current->server->stopping)
        current->request.keep_alive = false;
    if (current->request.keep_alive)
        text_add(&current->output, "Connection: keep-alive\r\n\r\n");
    else
        text_add(&current->output, "Connection: close\r\n\r\n");
    current->head_size = current->output.size;
}

static void on_finished(pro_op *op, pro_result result, void *arg) {
    (void)op;
    exchange *current = arg;
    current->bytes_sent += result.bytes;
    current->on_replied(current->connection, !result.error);
}

static void write_output(exchange *current, pro_handler *next) {
    const text *output = &current->output;
    exchange_step(current,
                  output->failed ? pro_fail(PRO_ENOMEM)
                                 : pro_write(current->socket, output->data, output->size),
                  next);
}

static void reply_with_status_text(exchange *current, int status) {
    const status_text *message = status_describe(status);
    text *output = &current->output;
    begin_head(current, status);
    add_content_headers(current, "text/plain; charset=utf-8",
                        strlen(message->title) + strlen(message->explanation) + strlen(": \n"));
    if (status == 301) { /* or relative links in the folder's index would start from its parent */
        text_add(output, "Location: ");
        target_add_folder(output, current->resource->path, request_target(&current->request));
        text_add(output, "\r\n");
    } else if (status == 405) {
        add_header(current, "Allow", "GET, HEAD");
    } else if (status == 416) {
        add_content_range(current);
    } else if (status == 503) {
        add_header(current, "Retry-After", "1");
    }
    end_head(current);
    if (request_wants_body(&current->request)) {
        text_add(output, message->title);
        text_add(output, ": ");
        text_add(output, message->explanation);
        text_add(output, "\n");
    }
    write_output(current, on_finished);
}

/* If the file shrinks now, the transfer fails and the connection closes. Content-Length has been
 * sent, so there is no other way to tell the client. */
static void on_head_written(pro_op *op, pro_result result, void *arg) {
    exchange *current = arg;
    if (result.error) {
        on_finished(op, result, arg);
        return;
    }
    current->bytes_sent = result.bytes;
    exchange_step(current,
                  pro_send_file(current->socket, current->resource->file, current->part.offset,
                                current->part.size),
                  on_finished);
}

static void write_with_body(exchange *current) {
    text *output = &current->output;
    if (current->resource->file) {
        write_output(current, on_head_written);
        return;
    }
    pro_iovec body = {current->resource->body.data + current->part.offset,
                      (size_t)current->part.size};
    if (output->failed || body.size <= output->capacity - output->size) {
        text_add_bytes(output, body.data, body.size);
        write_output(current, on_finished);
    } else {
        pro_iovec pieces[] = {{output->data, output->size}, body};
        exchange_step(current, pro_writev(current->socket, pieces, 2), on_finished);
    }
}

/* For 200, 206 and 304. */
static void reply_with_resource(exchange *current, int status) {
    const resource *found = current->resource;
    begin_head(current, status);
    if (status != 304)
        add_content_headers(current, found->type, current->part.size);
    if (!found->is_listing) {
        add_header(current, "Last-Modified", found->modified);
        add_header(current, "ETag", found->version.tag);
        if (status == 200)
            add_header(current, "Accept-Ranges", "bytes");
        else if (status == 206)
            add_content_range(current);
    }
    end_head(current);
    if (status != 304 && current->part.size && request_wants_body(&current->request))
        write_with_body(current);
    else
        write_output(current, on_finished);
}

static int choose_status(exchange *current) {
    const resource *found = current->resource;
    if (!found || found->status != 200)
        return found ? found->status : 503;
    if (current->request.line.method == METHOD_POST)
        return 405;
    return condition_status(&current->request, &found->version, &current->part);
}

static void on_found(void *arg, resource *found) {
    exchange *current = arg;
    current->resource = found;
    int status = choose_status(current);
    if (status == 200 || status == 206 || status == 304)
        reply_with_resource(current, status);
    else
        reply_with_status_text(current, status);
}

void reply_begin(exchange *current) {
    http_request *request = &current->request;
    char path[TARGET_LIMIT + 1];
    if (!request->error_status && !target_to_path(request_target(request), path))
        request_reject(request, 400);
    if (request->error_status) {
        reply_with_status_text(current, request->error_status);
        return;
    }
    current->for_resource = (waiter){.ready = on_found, .arg = current};
    site_find(&current->server->site, path, &current->for_resource);
}
