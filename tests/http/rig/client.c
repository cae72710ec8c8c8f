#include "client.h"

#include <proactor/http.h>

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void need_http2(void) {
    if (strncmp(pro_http_protocols(), "h2,", 3) != 0)
        SKIP("the library was built without nghttp2");
}

/* ---- Text ---- */

static void free_text(void *self) {
    free(((text_buffer *)self)->data);
}

void text_init(text_buffer *self) {
    *self = (text_buffer){0};
    text_add(self, "", 0);
    test_cleanup(free_text, self);
}

static char *reserve(text_buffer *self, size_t more) {
    if (self->size + more >= self->capacity) {
        self->capacity = 2 * (self->size + more) + 64;
        char *grown = realloc(self->data, self->capacity);
        CHECK(grown);
        self->data = grown;
    }
    return self->data + self->size;
}

void text_add(text_buffer *self, const void *data, size_t size) {
    char *end = reserve(self, size);
    if (size)
        memcpy(end, data, size);
    end[size] = '\0';
    self->size += size;
}

void text_print(text_buffer *self, const char *format, ...) {
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    vsnprintf(reserve(self, size), size + 1, format, again);
    self->size += size;
    va_end(again);
    va_end(arguments);
}

const char *padded(const char *before, char filler, size_t count, const char *after) {
    size_t start = strlen(before), rest = strlen(after) + 1;
    char *string = test_alloc(start + count + rest);
    memcpy(string, before, start + 1);
    memset(string + start, filler, count);
    memcpy(string + start + count, after, rest);
    return string;
}

/* ---- The connection ---- */

static void read_more(client *self);
static void write_more(client *self);

static void on_read(pro_op *op, pro_result result, void *arg) {
    (void)op;
    client *self = arg;
    self->error = result.error;
    if (!self->protocol)
        text_add(&self->received, self->read_buffer, (size_t)result.bytes);
    else if (!result.error || result.error == PRO_EOF)
        self->protocol->receive(self, result.error ? NULL : self->read_buffer,
                                (size_t)result.bytes);
    read_more(self);
}

static void read_more(client *self) {
    if (!self->error && !self->is_deaf && !pro_in_flight(&self->reading))
        pro_submit(self->loop, &self->reading,
                   pro_read(self->socket, self->read_buffer, sizeof self->read_buffer), on_read,
                   self);
}

static void on_written(pro_op *op, pro_result result, void *arg) {
    (void)op;
    client *self = arg;
    if (result.error || self->output_sent == self->output.size)
        self->output_sent = self->output.size = 0;
    write_more(self);
}

static void write_more(client *self) {
    size_t size = self->output.size - self->output_sent;
    if (!size || pro_in_flight(&self->writing))
        return;
    size = size < sizeof self->write_buffer ? size : sizeof self->write_buffer;
    memcpy(self->write_buffer, self->output.data + self->output_sent, size);
    self->output_sent += size;
    pro_submit(self->loop, &self->writing, pro_write(self->socket, self->write_buffer, size),
               on_written, self);
}

void send_bytes(client *self, const void *data, size_t size) {
    text_add(&self->output, data, size);
    write_more(self);
}

void send_string(client *self, const char *string) {
    send_bytes(self, string, strlen(string));
}

void await_sent(client *self) {
    RUN_UNTIL(self->loop, !pro_in_flight(&self->writing));
}

void await_close(client *self) {
    RUN_UNTIL(self->loop, self->error);
}

void stop_reading(client *self) {
    self->is_deaf = true;
}

void resume_reading(client *self) {
    self->is_deaf = false;
    read_more(self);
}

client *raw_client_on(pro_handle *socket) {
    client *self = test_alloc(sizeof *self);
    self->loop = pro_handle_loop(socket);
    self->socket = socket;
    pro_socket_set(socket, PRO_SOCKET_NO_DELAY, 1); /* only TCP has it */
    text_init(&self->received);
    text_init(&self->output);
    read_more(self);
    return self;
}

client *client_on(pro_handle *socket, http_version version) {
    client *self = raw_client_on(socket);
    self->protocol = version == HTTP2 ? http2_client() : http1_client();
    self->protocol->open(self);
    return self;
}

/* ---- Calls ---- */

static call *begin_call(client *self, const char *line, const char *headers, bool has_body) {
    call *request = test_alloc(sizeof *request);
    request->client = self;
    request->is_head = strncmp(line, "HEAD ", 5) == 0;
    text_init(&request->headers);
    text_init(&request->body);
    *(self->last ? &self->last->next : &self->first) = request;
    self->last = request;
    self->protocol->send_head(request, line, headers ? headers : "", has_body);
    return request;
}

call *send_call(client *self, const char *line, const char *headers) {
    return begin_call(self, line, headers, false);
}

call *open_call(client *self, const char *line, const char *headers) {
    return begin_call(self, line, headers, true);
}

void send_body(call *request, const void *data, size_t size, bool is_last) {
    CHECK_EQ(request->unsent_size, 0);
    request->unsent = data;
    request->unsent_size = size;
    request->ends_body = is_last;
    request->client->protocol->send_body(request);
}

call *await_call(call *request) {
    RUN_UNTIL(request->client->loop,
              request->is_complete || request->is_reset || request->client->error);
    return request;
}

call *fetch(client *self, const char *line, const char *headers) {
    return await_call(send_call(self, line, headers));
}

call *post(client *self, const char *line, const void *data, size_t size) {
    char length[64];
    snprintf(length, sizeof length, "content-length: %lu\r\n", (unsigned long)size);
    call *request = open_call(self, line, length);
    send_body(request, data, size, true);
    return await_call(request);
}

void abandon(call *request) {
    request->client->protocol->abandon(request);
}

void call_add_header(call *request, const char *name, size_t name_size, const char *value,
                     size_t value_size) {
    for (size_t i = 0; i < name_size; i++)
        text_print(&request->headers, "%c",
                   name[i] >= 'A' && name[i] <= 'Z' ? name[i] + 32 : name[i]);
    text_print(&request->headers, ": %.*s\n", (int)value_size, value);
}

void check_reply(const char *file, int line, call *request, int status, const char *body) {
    test_check(file, line, "the reply is complete", await_call(request)->is_complete);
    test_compare(file, line, "the status", request->status, "==", status);
    if (body)
        test_check_text(file, line, request->body.data, body);
}

void expect_body(call *request, const char *expected, size_t size) {
    CHECK_REPLY(request, 200, NULL);
    CHECK_EQ(request->body.size, size);
    CHECK_MEMORY(request->body.data, expected, size);
}
