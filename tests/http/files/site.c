#include "site.h"

#include <stdio.h>
#include <stdlib.h>

static void release_files(void *files) {
    pro_http_files_release(files);
}

static void release_server(void *server) {
    pro_http_server_release(server);
}

static void destroy_reader(void *reader) {
    pro_reader_destroy(reader);
}

pro_http_files *open_files(pro_loop *loop, const char *name,
                           const pro_http_files_options *options) {
    static const pro_http_files_options built_in = {.media_types_file = ""};
    pro_result opened = pro_block_on(
        loop, pro_http_files_open(test_path(name), options ? options : &built_in, NULL));
    CHECK_OK(opened);
    test_cleanup(release_files, opened.pointer);
    return opened.pointer;
}

pro_http_server *new_server(void) {
    pro_http_server *server;
    CHECK_OK(pro_http_server_create(&server, NULL, NULL));
    test_cleanup(release_server, server);
    return server;
}

pro_http_server *serve_folder(pro_loop *loop, const pro_http_files_options *options) {
    pro_http_server *server = new_server();
    CHECK_OK(pro_http_route(server, "/{path...}", pro_http_files_handler,
                            open_files(loop, ".", options)));
    return server;
}

client attach(pro_http_server *server, test_pair pair) {
    client self = {.socket = pair.far};
    CHECK_OK(pro_http_attach(server, pro_handle_retain(pair.near)));
    CHECK_OK(pro_reader_create(pair.far, &self.reader));
    test_cleanup(destroy_reader, self.reader);
    return self;
}

void ask(client self, const char *method, const char *target, const char *headers) {
    char request[512];
    snprintf(request, sizeof request, "%s %s HTTP/1.1\r\nHost: a\r\n%s\r\n", method, target,
             headers);
    send_text(self.socket, request);
}

reply read_head(client self) {
    reply got = {0};
    pro_result head =
        pro_block_on(pro_handle_loop(self.socket),
                     pro_read_until(self.reader, "\r\n\r\n", 4, got.head, sizeof got.head - 3));
    if (head.error)
        return got;
    memcpy(got.head + head.bytes, "\r\n", 3);
    got.status = (int)strtol(got.head + strlen("HTTP/1.1 "), NULL, 10);
    if (got.status != 304)
        got.size = (size_t)strtoull(header_of(&got, "Content-Length"), NULL, 10);
    return got;
}

reply read_body(client self, reply head) {
    head.body = test_alloc(head.size + 1);
    if (head.size)
        CHECK_OK(pro_block_on(pro_handle_loop(self.socket),
                              pro_reader_read_exactly(self.reader, head.body, head.size)));
    return head;
}

reply get(client self, const char *target, const char *headers) {
    ask(self, "GET", target, headers);
    return read_body(self, read_head(self));
}

char *header_of(const reply *self, const char *name) {
    char start[64];
    snprintf(start, sizeof start, "\r\n%s: ", name);
    const char *value = strstr(self->head, start);
    if (!value)
        FAIL("no %s in %s", name, self->head);
    value += strlen(start);
    size_t size = strcspn(value, "\r");
    return memcpy(test_alloc(size + 1), value, size);
}

void put_file(pro_loop *loop, const char *name, const void *data, size_t size, int64_t second) {
    const char *path = test_path(name);
    CHECK_OK(pro_block_on(loop, pro_write_file(path, data, size)));
    CHECK_OK(pro_block_on(
        loop, pro_set_times_at(NULL, path, 0, NULL, &(pro_timestamp){.seconds = second})));
}

void put_text(pro_loop *loop, const char *name, const char *text) {
    put_file(loop, name, text, strlen(text), SOME_SECOND);
}

void put_folder(pro_loop *loop, const char *name) {
    CHECK_OK(pro_block_on(loop, pro_make_directory(NULL, test_path(name), 0777)));
}
