/* The handler on a simulated disk and clock. */
#include "support/simulation.h"

#include <proactor/http_files.h>

#include <stdio.h>
#include <stdlib.h>

typedef struct story {
    const char *content;
    size_t size;
    int whole, refused, cut_off; /* replies, over all seeds */
} story;

static void put(const char *path, const char *data, size_t size) {
    CHECK_OK(pro_await(pro_write_file(path, data, size)));
}

/* All of the server goes when its host ends, as LeakSanitizer checks. */
static void serve_site(pro_loop *loop) {
    CHECK_OK(pro_await(pro_make_directory(NULL, "site", 0777)));
    pro_result files = pro_await(pro_http_files_open("site", NULL, NULL));
    CHECK_OK(files);
    pro_http_server *server;
    CHECK_OK(pro_http_server_create(&server, NULL, NULL));
    CHECK_OK(pro_http_route(server, "/{path...}", pro_http_files_handler, files.pointer));
    pro_op *serving = pro_loop_allocate(loop, sizeof *serving);
    CHECK(serving);
    *serving = (pro_op){0};
    pro_submit(loop, serving,
               pro_http_serve(await_handle(pro_listen("127.0.0.1:80", NULL)), server), NULL, NULL);
}

typedef struct answer {
    const char *text;
    const char *body;
    size_t size;
} answer;

/* Its memory goes with the host. */
static answer send_requests(const char *request) {
    pro_handle *socket = await_handle(pro_connect_host("127.0.0.1:80", NULL));
    CHECK_OK(pro_await(pro_write(socket, request, strlen(request))));
    pro_result all = pro_await(pro_read_to_end(socket, 0));
    CHECK_OK(all);
    pro_handle_release(socket);
    const char *text = all.pointer, *end = strstr(text, "\r\n\r\n");
    CHECK(end);
    return (answer){text, end + 4, (size_t)all.bytes - (size_t)(end + 4 - text)};
}

static answer fetch(void) {
    return send_requests("GET /file HTTP/1.0\r\n\r\n");
}

HOST(editor) {
    serve_site(loop);
    put("site/file", "old", 3);
    CHECK_TEXT(fetch().body, "old");
    put("site/file", "new", 3);
    CHECK_TEXT(fetch().body, "old");
    CHECK_OK(pro_await(pro_sleep(500 * MS)));
    CHECK_TEXT(fetch().body, "new");
}

BARE_TEST(simulated, cache_lasts_half_a_second) {
    pro_sim *sim = test_world((pro_sim_options){0});
    ADD_HOST(sim, editor, .arg = NULL);
    CHECK_OK(pro_sim_run(sim));
}

/* Only a reply that keeps its connection is shared, so a second request ends each one. */
HOST(visitor) {
    serve_site(loop);
    put("site/file", "text", 4);
    for (int i = 0; i < 30; i++) {
        int64_t before = pro_calendar_now() / PRO_SECOND % 60;
        answer got = send_requests("GET /file HTTP/1.1\r\nHost: a\r\n\r\nGET / HTTP/1.0\r\n\r\n");
        const char *date = strstr(got.text, "\r\nDate: ");
        CHECK(date && date < got.body);
        int64_t second = strtol(strstr(date, " GMT") - 2, NULL, 10);
        CHECK(second == before || second == pro_calendar_now() / PRO_SECOND % 60);
        CHECK_OK(pro_await(pro_sleep(130 * MS)));
    }
}

BARE_TEST(simulated, cached_file_goes_out_with_the_present_date) {
    pro_sim *sim = test_world((pro_sim_options){0});
    ADD_HOST(sim, visitor, .arg = NULL);
    CHECK_OK(pro_sim_run(sim));
}

static pro_result fetch_often(void *arg) {
    story *self = arg;
    char length[48];
    snprintf(length, sizeof length, "Content-Length: %u\r\n", (unsigned)self->size);
    for (int i = 0; i < 4; i++) {
        answer got = fetch();
        if (strstr(got.text, "HTTP/1.1 500 ") == got.text) {
            self->refused++;
        } else {
            CHECK_CONTAINS(got.text, length);
            CHECK_LE(got.size, self->size);
            CHECK_MEMORY(got.body, self->content, got.size);
            ++*(got.size == self->size ? &self->whole : &self->cut_off);
        }
        pro_await(pro_sleep(300 * MS));
    }
    return pro_result_of_error(0);
}

HOST(readers) {
    const story *self = arg;
    serve_site(loop);
    put("site/file", self->content, self->size);
    INJECT(pro_sim_current(), PRO_SIM_READ_ERROR, .rate = 0.2);
    INJECT(pro_sim_current(), PRO_SIM_SLOW_DISK, .rate = 0.3);
    INJECT(pro_sim_current(), PRO_SIM_SHORT_TRANSFER, .rate = 0.3);
    pro_scope *clients;
    CHECK_OK(pro_scope_create(loop, NULL, &clients));
    for (int i = 0; i < 3; i++)
        pro_fork(clients, pro_fiber_run(fetch_often, arg, NULL), NULL);
    CHECK_OK(pro_await(pro_scope_join(clients)));
}

static void read_a_bad_disk(pro_sim *sim, void *arg) {
    ADD_HOST(sim, readers, .arg = arg);
}

BARE_TEST(simulated, bad_disk_never_gives_a_wrong_byte) {
    story small = {.content = test_pattern(100000), .size = 1000};
    story large = {.content = small.content, .size = 100000};
    pro_sim_plan plan = {.seeds = 4, .twice = true, .folder = ""};
    CHECK_OK(pro_sim_explore(read_a_bad_disk, &small, &plan, NULL));
    CHECK_OK(pro_sim_explore(read_a_bad_disk, &large, &plan, NULL));
    CHECK(small.whole && small.refused && !small.cut_off);
    CHECK(large.whole && large.refused && large.cut_off);
}
