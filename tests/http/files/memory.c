/* What the handler holds for slow clients, and what it does when memory runs out. */
#include "site.h"

#include <stdio.h>

enum {
    SLOW_CLIENTS = 6,
    ENTRIES = 500,
    NAME_SIZE = ON_WINDOWS ? 100 : 240
};

/* With room for one open file, which the folder itself takes, the cache is cleared by every request
 * for a large file. */
static pro_http_server *serve_with_tiny_cache(pro_loop *loop) {
    put_file(loop, ".large", test_pattern(40 * KIB), 40 * KIB, SOME_SECOND);
    return serve_folder(loop, &(pro_http_files_options){.media_types_file = "",
                                                        .open_file_limit = 1,
                                                        .list_folders = true});
}

static void clear_cache(client user) {
    CHECK_EQ(get(user, "/.large", "Range: bytes=0-0\r\n").status, 206);
}

/* An ampersand takes eight bytes of the page, so few files make a large listing. */
static void add_entry(pro_loop *loop, int number) {
    char name[NAME_SIZE + 1];
    int size = snprintf(name, sizeof name, "%d", number);
    for (; size < NAME_SIZE; size++)
        name[size] = test_random(8) ? '&' : 'a';
    name[size] = '\0';
    CHECK_OK(pro_block_on(loop, pro_link(NULL, test_path(".large"), NULL, test_path(name))));
}

static size_t count_rows(const char *page) {
    size_t count = 0;
    for (; (page = strchr(page, '\n')); page++)
        count += strncmp(page, "\n<tr>", 5) == 0;
    return count;
}

/* Each client gets a listing of its own, which has one entry more than the last. */
TEST(slow_clients, share_what_their_listings_have_in_common) {
    pro_http_server *server = serve_with_tiny_cache(loop);
    client other = attach(server, tcp_pair(loop));
    for (int number = 0; number < ENTRIES; number++)
        add_entry(loop, number);
    client slow[SLOW_CLIENTS];
    reply heads[SLOW_CLIENTS];
    uint64_t held_for_one = 0;
    for (int i = 0; i < SLOW_CLIENTS; i++) {
        slow[i] = attach(server, narrow_pair(loop));
        ask(slow[i], "GET", "/", "");
        heads[i] = read_head(slow[i]);
        add_entry(loop, 0);
        clear_cache(other);
        held_for_one = i ? held_for_one : memory_in_use();
    }
    CHECK_LE(memory_in_use(), held_for_one + (SLOW_CLIENTS - 1) * heads[0].size / 3);
    for (size_t i = 0; i < SLOW_CLIENTS; i += SLOW_CLIENTS - 1) {
        reply got = read_body(slow[i], heads[i]);
        CHECK_EQ(count_rows(got.body), ENTRIES + i);
        CHECK_TEXT(got.body + got.size - strlen("</html>\n"), "</html>\n");
    }
}

TEST(slow_clients, get_a_whole_listing_after_they_half_close) {
    pro_http_server *server = serve_with_tiny_cache(loop);
    for (int number = 0; number < ENTRIES / 4; number++)
        add_entry(loop, number);
    client user = attach(server, narrow_pair(loop));
    ask(user, "GET", "/", "");
    CHECK_OK(pro_block_on(loop, pro_shutdown(user.socket)));
    CHECK_EQ(count_rows(read_body(user, read_head(user)).body), ENTRIES / 4);
}

TEST(slow_clients, hold_no_copy_of_a_large_file) {
    put_file(loop, "a", test_pattern(STALL_SIZE), STALL_SIZE, SOME_SECOND);
    pro_http_server *server = serve_folder(loop, NULL);
    uint64_t held_for_one = 0;
    for (int i = 0; i < SLOW_CLIENTS; i++) {
        client slow = attach(server, narrow_pair(loop));
        ask(slow, "GET", "/a", "");
        CHECK_EQ(read_head(slow).size, STALL_SIZE);
        held_for_one = i ? held_for_one : memory_in_use();
    }
    /* Most of this is the test's readers, and a chunk where there is no sendfile. */
    CHECK_LE(memory_in_use(), held_for_one + SLOW_CLIENTS * (128 * KIB));
}

TEST(cached_files, cost_no_allocation) {
    put_text(loop, "a", "kept");
    client user = attach(serve_folder(loop, NULL), tcp_pair(loop));
    int allocating = 0;
    for (int i = 0; i < 50; i++) {
        uint64_t before = memory_allocations();
        CHECK_TEXT(get(user, "/a", "").body, "kept");
        allocating += memory_allocations() != before;
    }
    CHECK_LE(allocating, 25); /* the first does, and the first after each expiry of the cache */
}

static void request_with_little_memory(const char *target) {
    for (uint64_t allowed = 0, is_short = true; is_short; allowed++) {
        pro_loop *loop = test_loop(NULL);
        pro_http_server *server = serve_folder(
            loop, &(pro_http_files_options){.media_types_file = "", .list_folders = true});
        test_pair pair = tcp_pair(loop);
        client user = attach(server, pair);
        char status[sizeof "HTTP/1.1 200"] = "";
        probe *reading = start(loop, pro_read(user.socket, status, sizeof status - 1));
        char request[64];
        snprintf(request, sizeof request, "GET %s HTTP/1.0\r\n\r\n", target);
        start(loop, pro_write(user.socket, request, strlen(request)));
        memory_fail_after(allowed);
        /* A receive waits for a buffer that it cannot have. */
        for (int turns = 0; !reading->finals && turns < 20; turns++)
            CHECK_OK(pro_loop_run_once(loop, MS));
        is_short = memory_restore();
        finish(reading);
        if (!is_short || (*status && strcmp(status, "HTTP/1.1 503") != 0))
            CHECK_TEXT(status, "HTTP/1.1 200");
        pro_loop_destroy(loop);
    }
}

TEST(memory, that_runs_out_gives_503) {
    put_text(loop, "a", "plain");
    put_text(loop, "a.gz", "gzip");
    request_with_little_memory("/a");
    request_with_little_memory("/");
}
