/* What the handler answers. The tests of proactor-serve try it with real clients, and beside nginx.
 */
#include "site.h"

#include <stdio.h>

#define ANY_CODING "Accept-Encoding: gzip, deflate, br\r\n"

static void add_cache_control(pro_http_exchange *exchange, void *arg) {
    (void)arg;
    pro_http_add_header(exchange, "Cache-Control", "max-age=60");
    pro_http_next(exchange);
}

TEST(files, are_mounted_below_a_prefix) {
    put_folder(loop, "one");
    put_folder(loop, "one/sub");
    put_folder(loop, "two");
    put_text(loop, "one/a.txt", "first");
    put_text(loop, "one/index.html", "index");
    put_text(loop, "two/a.txt", "second");
    put_text(loop, "secret", "secret");
    pro_http_server *server = new_server();
    pro_http_wrap(server, "/x", add_cache_control, NULL);
    pro_http_route(server, "GET /x/{path...}", pro_http_files_handler,
                   open_files(loop, "one", NULL));
    pro_http_route(server, "GET /y/{path}", pro_http_files_handler, open_files(loop, "two", NULL));
    pro_http_route(server, "GET /two/a.txt", pro_http_files_handler, open_files(loop, ".", NULL));
    pro_http_route(server, "GET /none", pro_http_files_handler, NULL);
    client user = attach(server, tcp_pair(loop));

    reply got = get(user, "/x/a.txt", "");
    CHECK_TEXT(got.body, "first");
    CHECK_TEXT(header_of(&got, "Cache-Control"), "max-age=60");
    CHECK_TEXT(header_of(&got, "Last-Modified"), SOME_DATE);
    CHECK(!strstr(got.head, "Vary"));
    CHECK_TEXT(get(user, "/y/a.txt", "").body, "second");
    CHECK_TEXT(get(user, "/two/a.txt", "").body, "second");
    CHECK_TEXT(get(user, "/x/", "").body, "index");
    got = get(user, "/x/sub?q", "");
    CHECK_EQ(got.status, 301);
    CHECK_TEXT(header_of(&got, "Location"), "/x/sub/?q");
    CHECK_EQ(get(user, "/x/sub/", "").status, 403);
    CHECK_EQ(get(user, "/x/..%2fsecret", "").status, 404);
    CHECK_EQ(get(user, "/none", "").status, 500);
}

static void echo_note(pro_http_exchange *exchange, void *arg) {
    (void)arg;
    const char *note = pro_http_header(exchange, "Note");
    if (note)
        pro_http_add_header(exchange, "Note", note);
    pro_http_next(exchange);
}

/* Replies with a small body are written from shared memory while their heads are equal. */
TEST(files, go_out_with_the_head_of_their_own_request) {
    static const size_t sizes[] = {1, 4096, 4097};
    const char *data = test_pattern(4097);
    pro_http_server *server = serve_folder(loop, NULL);
    pro_http_wrap(server, "/", echo_note, NULL);
    client first = attach(server, tcp_pair(loop)), second = attach(server, tcp_pair(loop));
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const char target[] = {'/', (char)('a' + i), '\0'};
        put_file(loop, target + 1, data, sizes[i], SOME_SECOND);
        ask(first, "GET", target, "Note: one\r\n");
        ask(second, "GET", target, "Note: two\r\n");
        ask(second, "HEAD", target, "Note: two\r\n");
        reply one = read_body(first, read_head(first)), two = read_body(second, read_head(second));
        CHECK_EQ(read_head(second).size, sizes[i]);
        reply plain = get(second, target, "");
        CHECK_TEXT(header_of(&one, "Note"), "one");
        CHECK_TEXT(header_of(&two, "Note"), "two");
        CHECK(plain.status == 200 && !strstr(plain.head, "Note"));
        CHECK_MEMORY(one.body, data, sizes[i]);
        CHECK_MEMORY(two.body, data, sizes[i]);
        CHECK_MEMORY(plain.body, data, sizes[i]);
    }
}

static void release_server(void *server) {
    pro_http_server_release(server);
}

static client client_of_server(pro_loop *loop, const char *name, pro_http_files *files) {
    pro_http_server *server;
    CHECK_OK(pro_http_server_create(&server, &(pro_http_options){.name = name}, NULL));
    test_cleanup(release_server, server);
    CHECK_OK(pro_http_route(server, "/{path...}", pro_http_files_handler, files));
    return attach(server, tcp_pair(loop));
}

TEST(files, go_out_with_the_name_of_their_own_server) {
    char longest[257] = {0};
    const char *names[] = {"one", "two", memset(longest, 'n', sizeof longest - 1), NULL};
    put_text(loop, "a", "text");
    pro_http_files *files = open_files(loop, ".", NULL);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        client user = client_of_server(loop, names[i], files);
        for (int repeat = 0; repeat < 2; repeat++) {
            reply got = get(user, "/a", "");
            CHECK_TEXT(got.body, "text");
            if (names[i])
                CHECK_TEXT(header_of(&got, "Server"), names[i]);
            else
                CHECK(!strstr(got.head, "Server"));
        }
    }
}

TEST(files, end_only_the_connection_that_must_end) {
    static const char *const endings[] = {"Connection: close\r\n", "Content-Length: 1048577\r\n"};
    put_text(loop, "a", "text");
    pro_http_server *server = serve_folder(loop, NULL);
    client staying = attach(server, tcp_pair(loop));
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        client leaving = attach(server, tcp_pair(loop));
        reply before = get(staying, "/a", ""), last = get(leaving, "/a", endings[i]);
        reply after = get(staying, "/a", "");
        CHECK_TEXT(header_of(&before, "Connection"), "keep-alive");
        CHECK_TEXT(header_of(&last, "Connection"), "close");
        CHECK_TEXT(header_of(&after, "Connection"), "keep-alive");
        CHECK_EQ(read_head(leaving).status, 0);
    }
}

static void expect_coding(client user, const char *accepted, const char *body, const char *name) {
    reply got = get(user, "/a.css", accepted);
    CHECK_TEXT(got.body, body);
    CHECK_TEXT(header_of(&got, "Content-Type"), "text/css");
    CHECK_TEXT(header_of(&got, "Vary"), "Accept-Encoding");
    if (name)
        CHECK_TEXT(header_of(&got, "Content-Encoding"), name);
    else
        CHECK(!strstr(got.head, "Content-Encoding"));
}

static client with_three_codings(pro_loop *loop, const pro_http_files_options *options) {
    put_text(loop, "a.css", "plain");
    put_text(loop, "a.css.gz", "gzip!");
    put_text(loop, "a.css.br", "brot!");
    return attach(serve_folder(loop, options), tcp_pair(loop));
}

TEST(precompressed, goes_to_a_client_that_accepts_it) {
    client user = with_three_codings(loop, NULL);
    expect_coding(user, ANY_CODING, "brot!", "br");
    expect_coding(user, "Accept-Encoding: gzip\r\n", "gzip!", "gzip");
    expect_coding(user, "Accept-Encoding: br;q=0.5\r\nAccept-Encoding: GZIP\r\n", "gzip!", "gzip");
    expect_coding(user, "Accept-Encoding: zstd\r\n", "plain", NULL);
    expect_coding(user, "", "plain", NULL);
    reply named = get(user, "/a.css.gz", ANY_CODING);
    CHECK_TEXT(header_of(&named, "Content-Type"), "application/gzip");
    CHECK(!strstr(named.head, "Content-Encoding"));
}

TEST(precompressed, can_be_turned_off) {
    client user = with_three_codings(
        loop, &(pro_http_files_options){.media_types_file = "", .ignore_precompressed = true});
    reply got = get(user, "/a.css", ANY_CODING);
    CHECK_TEXT(got.body, "plain");
    CHECK(!strstr(got.head, "Vary"));
}

/* The three files have one size and one date, so only the tag can tell them apart. */
TEST(precompressed, is_never_mixed_with_another_coding) {
    client user = with_three_codings(loop, NULL);
    reply first = get(user, "/a.css", ANY_CODING);
    char headers[256];
    snprintf(headers, sizeof headers, ANY_CODING "If-None-Match: %s\r\n",
             header_of(&first, "ETag"));
    reply again = get(user, "/a.css", headers);
    CHECK_EQ(again.status, 304);
    CHECK_TEXT(header_of(&again, "Vary"), "Accept-Encoding");
    CHECK_TEXT(get(user, "/a.css", headers + strlen(ANY_CODING)).body, "plain");

    snprintf(headers, sizeof headers, ANY_CODING "Range: bytes=2-\r\nIf-Range: %s\r\n",
             header_of(&first, "ETag"));
    reply rest = get(user, "/a.css", headers);
    CHECK_TEXT(rest.body, "ot!");
    CHECK_TEXT(header_of(&rest, "Content-Encoding"), "br");
    CHECK_TEXT(get(user, "/a.css", headers + strlen(ANY_CODING)).body, "plain");
    CHECK_TEXT(get(user, "/a.css", "Range: bytes=2-\r\nIf-Range: " SOME_DATE "\r\n").body, "plain");
}

TEST(precompressed, is_passed_over_if_it_is_stale_alone_or_no_file) {
    put_text(loop, "stale", "new");
    put_file(loop, "stale.gz", "old", 3, SOME_SECOND - 1);
    put_folder(loop, "stale.br");
    put_text(loop, "alone.gz", "gzip");
    client user = attach(serve_folder(loop, NULL), tcp_pair(loop));
    CHECK_TEXT(get(user, "/stale", ANY_CODING).body, "new");
    CHECK_EQ(get(user, "/alone", ANY_CODING).status, 404);
}

TEST(precompressed, is_not_taken_from_outside_the_folder) {
    NEED(PRO_HAS_SYMLINKS);
    put_folder(loop, "site");
    put_text(loop, "site/a", "plain");
    put_text(loop, "secret", "secret");
    CHECK_OK(pro_block_on(loop, pro_symlink("../secret", NULL, test_path("site/a.gz"))));
    pro_http_server *server = new_server();
    pro_http_route(server, "/{path...}", pro_http_files_handler, open_files(loop, "site", NULL));
    CHECK_TEXT(get(attach(server, tcp_pair(loop)), "/a", ANY_CODING).body, "plain");
}

TEST(precompressed, may_be_large_and_an_index) {
    const char *data = test_pattern(100 * KIB);
    put_text(loop, "index.html", "plain");
    put_file(loop, "index.html.gz", data, 100 * KIB, SOME_SECOND);
    reply got = get(attach(serve_folder(loop, NULL), tcp_pair(loop)), "/", ANY_CODING);
    CHECK_TEXT(header_of(&got, "Content-Type"), "text/html");
    CHECK_EQ(got.size, 100 * KIB);
    CHECK_MEMORY(got.body, data, got.size);
}

TEST(files, are_served_after_a_client_left_during_the_look_up) {
    put_text(loop, "a", "kept");
    pro_http_server *server = serve_folder(loop, NULL);
    client leaving = attach(server, tcp_pair(loop));
    client staying = attach(server, tcp_pair(loop));
    ask(leaving, "GET", "/a", "");
    pro_socket_reset(leaving.socket);
    CHECK_TEXT(get(staying, "/a", "").body, "kept");
}

/* Each round destroys the loop a step later. */
BARE_TEST(files, leak_nothing_if_the_loop_ends_during_a_look_up) {
    for (int turns = 0; turns < 12; turns++) {
        pro_loop *loop = test_loop(NULL);
        put_text(loop, "a", "plain");
        put_text(loop, "a.gz", "gzip");
        pro_http_server *server = serve_folder(
            loop, &(pro_http_files_options){.media_types_file = "", .list_folders = true});
        ask(attach(server, tcp_pair(loop)), "GET", turns % 2 ? "/a" : "/", "");
        for (int i = 0; i < turns / 2; i++)
            CHECK_OK(pro_loop_run_once(loop, MS));
        pro_loop_destroy(loop);
    }
}
