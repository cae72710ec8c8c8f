#include "site.h"

#include <stdio.h>
#include <stdlib.h>

static int answer(site *self, pro_handle *socket) {
    char text[1024] = "";
    for (size_t size = 0; !strstr(text, "\r\n\r\n");) {
        pro_result got = pro_await(pro_read(socket, text + size, sizeof text - 1 - size));
        if (got.error)
            return got.error;
        size += got.bytes;
    }
    self->requests++;
    char *rest;
    unsigned long size = strtoul(text + strlen("GET /"), &rest, 10);
    bool stalls = !strncmp(rest, "/stall", 6), cuts = !strncmp(rest, "/cut", 4);
    char head[100];
    int length = snprintf(head, sizeof head, "HTTP/1.1 %d X\r\nContent-Length: %lu\r\n\r\n",
                          strncmp(rest, "/absent", 7) ? 200 : 404, size + (stalls || cuts));
    pro_iovec pieces[] = {{head, (size_t)length}, {(void *)self->content, size}};
    int error = pro_await(pro_writev(socket, pieces, 2)).error;
    return cuts ? PRO_EOF : error;
}

static int converse(pro_handle *socket, void *arg) {
    site *self = arg;
    self->accepted++;
    self->open++;
    while (!answer(self, socket))
        continue;
    self->open--;
    return 0;
}

site *open_site(pro_loop *loop) {
    site *self = test_alloc(sizeof *self);
    pro_handle *listener = tcp_listener(loop);
    pro_address address = address_of(listener);
    *self = (site){.port = pro_address_port(&address), .content = test_pattern(CONTENT_SIZE)};
    start(loop, pro_background(pro_serve(listener, converse, self, NULL)));
    return self;
}

static size_t discard(char *data, size_t one, size_t size, void *arg) {
    (void)data;
    (void)arg;
    return one * size;
}

static void free_easy(void *easy) {
    curl_easy_cleanup(easy);
}

CURL *easy_for_url(const char *url) {
    CURL *easy = curl_easy_init();
    CHECK(easy);
    test_cleanup(free_easy, easy);
    CHECK(!curl_easy_setopt(easy, CURLOPT_URL, url) && !curl_easy_setopt(easy, CURLOPT_PROXY, "") &&
          !curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, discard));
    return easy;
}

CURL *easy_for(const site *at, const char *path) {
    char url[100];
    snprintf(url, sizeof url, "http://127.0.0.1:%u%s", at->port, path);
    return easy_for_url(url);
}

static void release_client(void *client) {
    pro_curl_release(client);
}

pro_curl *kept_client(pro_loop *loop, uint32_t transfer_limit) {
    CHECK_EQ(curl_global_init(CURL_GLOBAL_DEFAULT), CURLE_OK);
    pro_curl *client;
    CHECK_OK(pro_curl_create(loop, &(pro_curl_options){.transfer_limit = transfer_limit}, &client));
    test_cleanup(release_client, client);
    return client;
}
