/* Transfers as requests. */
#include "site.h"

static void expect_body(pro_result result, const site *from, size_t size) {
    CHECK_BYTES(result, size);
    CHECK_MEMORY(result.pointer, from->content, size);
    CHECK_EQ(((char *)result.pointer)[size], '\0');
    pro_result_release(&result);
}

static pro_result await_request(void *request) {
    return pro_await(*(pro_request *)request);
}

TEST(curl, serves_handlers_futures_and_fibers_over_one_connection) {
    site *at = open_site(loop);
    pro_curl *client = kept_client(loop, 0);
    pro_request fetch = pro_curl_fetch(client, easy_for(at, "/300000"), SIZE_MAX);
    expect_body(finish(start(loop, fetch)), at, 300000);
    pro_fiber_options small = {.stack_size = 16 * KIB};
    expect_body(pro_block_on(loop, pro_fiber_run(await_request, &fetch, &small)), at, 300000);
    pro_future *future = pro_async(loop, fetch);
    expect_body(pro_block_on(loop, pro_future_wait(future)), at, 300000);
    pro_future_release(future);
    CHECK_BYTES(pro_block_on(loop, pro_curl_perform(client, easy_for(at, "/70000"))), 70000);
    CHECK_EQ(at->accepted, 1);
    CHECK_QUIET(loop);
}

TEST(curl, limits_the_body) {
    site *at = open_site(loop);
    pro_curl *client = kept_client(loop, 0);
    expect_body(pro_block_on(loop, pro_curl_fetch(client, easy_for(at, "/0"), 0)), at, 0);
    CURL *easy = easy_for(at, "/100000");
    CHECK_GIVES(loop, pro_curl_fetch(client, easy, 99999), PRO_ETOOLONG);
    pro_result kept = pro_block_on(loop, pro_curl_fetch(client, easy, 100000));
    CHECK_OK(pro_loop_destroy(loop));
    expect_body(kept, at, 100000);
}

/* libcurl gives the headers to the write function if they have no function of their own. */
TEST(curl, a_fetch_writes_the_headers_to_the_file_of_the_program) {
    site *at = open_site(loop);
    CURL *easy = easy_for(at, "/50");
    FILE *headers = fopen(test_path("headers"), "w+b");
    CHECK(headers && !curl_easy_setopt(easy, CURLOPT_HEADERDATA, headers));
    expect_body(pro_block_on(loop, pro_curl_fetch(kept_client(loop, 0), easy, 50)), at, 50);
    char line[64] = "";
    CHECK(!fseek(headers, 0, SEEK_SET) && fgets(line, sizeof line, headers) && !fclose(headers));
    CHECK_CONTAINS(line, "HTTP/1.1 200");
}

static void expect_failure(pro_curl *client, pro_loop *loop, CURL *easy, int error, CURLcode code) {
    pro_result result = pro_block_on(loop, pro_curl_fetch(client, easy, MIB));
    CHECK_ERROR(result, error);
    CHECK_EQ(result.type, PRO_VALUE_NUMBER);
    CHECK_EQ(result.number, code);
}

TEST(curl, reports_each_failure_with_libcurls_code) {
    site *at = open_site(loop);
    pro_curl *client = kept_client(loop, 0);
    expect_failure(client, loop, easy_for_url("http://[x"), PRO_EINVAL, CURLE_URL_MALFORMAT);
    expect_failure(client, loop, easy_for_url("none://127.0.0.1"), PRO_ENOTSUP,
                   CURLE_UNSUPPORTED_PROTOCOL);
    expect_failure(client, loop, easy_for(at, "/10/cut"), PRO_ECONNRESET, CURLE_PARTIAL_FILE);

    CURL *easy = easy_for(at, "/5/absent");
    expect_body(pro_block_on(loop, pro_curl_fetch(client, easy, 5)), at, 5);
    curl_easy_setopt(easy, CURLOPT_FAILONERROR, 1L);
    expect_failure(client, loop, easy, PRO_EIO, CURLE_HTTP_RETURNED_ERROR);

    easy = easy_for(at, "/1/stall");
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, 20L);
    expect_failure(client, loop, easy, PRO_ETIMEDOUT, CURLE_OPERATION_TIMEDOUT);

    pro_address bound = address_of(tcp_pair(loop).far); /* a port of ours that does not listen */
    easy = easy_for(&(site){.port = pro_address_port(&bound)}, "/");
    expect_failure(client, loop, easy, PRO_ECONNREFUSED, CURLE_COULDNT_CONNECT);
}

TEST(curl, refuses_bad_arguments) {
    site *at = open_site(loop);
    pro_curl *client = kept_client(loop, 0), *none = client;
    CHECK_ERROR(pro_curl_create(NULL, NULL, &none), PRO_EINVAL);
    CHECK(!none && !pro_curl_multi(NULL));
    CHECK_ERROR(pro_curl_create(loop, NULL, NULL), PRO_EINVAL);
    CHECK_ERROR(pro_curl_create(loop, &(pro_curl_options){.transfer_limit = 65537}, &none),
                PRO_EINVAL);
    CURL *easy = easy_for(at, "/9");
    CHECK_GIVES(loop, pro_curl_perform(NULL, easy), PRO_EINVAL);
    CHECK_GIVES(loop, pro_curl_fetch(client, NULL, 1), PRO_EINVAL);
    CHECK_GIVES(test_loop(NULL), pro_curl_perform(client, easy), PRO_EINVAL);

    probe *first = start(loop, pro_curl_fetch(client, easy, 9));
    CHECK_GIVES(loop, pro_curl_fetch(client, easy, 9), PRO_EBUSY);
    expect_body(finish(first), at, 9);
}

static curl_off_t downloaded(CURL *easy) {
    curl_off_t size = 0;
    curl_easy_getinfo(easy, CURLINFO_SIZE_DOWNLOAD_T, &size);
    return size;
}

TEST(curl, ends_a_stalled_transfer_at_its_deadline_and_counts_its_bytes) {
    site *at = open_site(loop);
    pro_curl *client = kept_client(loop, 1);
    CURL *easy = easy_for(at, "/500/stall");
    probe *stalled = start(loop, pro_curl_perform(client, easy));
    probe *behind = start(loop, pro_curl_fetch(client, easy_for(at, "/7"), 7));
    RUN_UNTIL(loop, downloaded(easy) == 500);
    CHECK_QUIET(loop);
    CHECK_GIVES(loop, pro_timeout(pro_curl_perform(client, easy_for(at, "/1")), MS), PRO_ETIMEDOUT);
    CHECK_EQ(at->requests, 1);
    pro_set_deadline(&stalled->op, pro_now());
    CHECK_ERROR(finish(stalled), PRO_ETIMEDOUT);
    CHECK_EQ(stalled->result.bytes, 500);
    expect_body(finish(behind), at, 7);
    RUN_UNTIL(loop, at->open == 1);
}

TEST(curl, is_cancelled_at_any_point) {
    site *at = open_site(loop);
    pro_curl *client = kept_client(loop, 0);
    CURL *easy = easy_for(at, "/200000/stall");
    for (int turns = 0; turns < 12; turns++) {
        probe *fetching = start(loop, pro_curl_fetch(client, easy, MIB));
        for (int i = 0; i < turns; i++)
            CHECK_OK(pro_loop_run_once(loop, 0));
        pro_cancel(&fetching->op);
        CHECK_ERROR(finish(fetching), PRO_ECANCELED);
    }
    expect_body(pro_block_on(loop, pro_curl_fetch(client, easy_for(at, "/3"), 3)), at, 3);
}

TEST(curl, runs_many_transfers_on_as_many_connections_as_its_limit) {
    enum {
        COUNT = 640,
        LIMIT = 8
    };
    site *at = open_site(loop);
    pro_curl *client = kept_client(loop, LIMIT);
    pro_request *all = test_alloc(COUNT * sizeof *all);
    for (size_t i = 0; i < COUNT; i++)
        all[i] = pro_curl_fetch(client, easy_for(at, "/100"), 100);
    CHECK_BYTES(pro_block_on(loop, pro_all(all, NULL, COUNT)), 100 * COUNT);
    CHECK_BYTES(pro_block_on(loop, pro_all(all, NULL, LIMIT)), 100 * LIMIT);
    CHECK_EQ(at->accepted, LIMIT);
}

TEST(curl, takes_options_for_its_multi_handle) {
    site *at = open_site(loop);
    pro_curl *client = kept_client(loop, 0);
    CHECK(!curl_multi_setopt(pro_curl_multi(client), CURLMOPT_MAX_HOST_CONNECTIONS, 1L));
    pro_request both[] = {pro_curl_perform(client, easy_for(at, "/1")),
                          pro_curl_perform(client, easy_for(at, "/2"))};
    CHECK_BYTES(pro_block_on(loop, pro_all(both, NULL, 2)), 3);
    CHECK_EQ(at->accepted, 1);
}

typedef struct reader {
    bool pauses;
    size_t calls, size;
    probe *own, *next;
    pro_request then;
} reader;

static size_t on_data(char *data, size_t one, size_t size, void *arg) {
    (void)data;
    reader *self = arg;
    self->calls++;
    if (self->pauses)
        return CURL_WRITEFUNC_PAUSE;
    if (self->own && !self->next) {
        pro_cancel(&self->own->op);
        self->next = start(self->own->loop, self->then);
    }
    self->size += size;
    return one * size;
}

static CURL *read_by(reader *self, CURL *easy) {
    CHECK(!curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_data) &&
          !curl_easy_setopt(easy, CURLOPT_WRITEDATA, self));
    return easy;
}

TEST(curl, waits_while_the_write_function_has_paused) {
    site *at = open_site(loop);
    reader slow = {.pauses = true};
    pro_curl *client = kept_client(loop, 0);
    CURL *easy = read_by(&slow, easy_for(at, "/2000000"));
    probe *reading = start(loop, pro_curl_perform(client, easy));
    RUN_UNTIL(loop, slow.calls);
    turns_during(loop, 10 * MS);
    CHECK_EQ(slow.calls, 1);
    CHECK_LE(downloaded(easy), 200000);
    slow.pauses = false;
    CHECK_EQ(curl_easy_pause(easy, CURLPAUSE_CONT), CURLE_OK);
    CHECK_BYTES(finish(reading), 2000000);
    CHECK_EQ(slow.size, 2000000);
}

TEST(curl, lets_a_callback_cancel_and_submit) {
    site *at = open_site(loop);
    pro_curl *client = kept_client(loop, 0);
    reader busy = {.then = pro_curl_fetch(client, easy_for(at, "/4"), 4)};
    busy.own = start(loop, pro_curl_perform(client, read_by(&busy, easy_for(at, "/9/stall"))));
    CHECK_ERROR(finish(busy.own), PRO_ECANCELED);
    expect_body(finish(busy.next), at, 4);
}

TEST(curl, finishes_its_transfers_after_a_release_and_then_closes) {
    site *at = open_site(loop);
    CURL *easy = easy_for(at, "/50");
    pro_curl *client;
    CHECK_OK(pro_curl_create(loop, NULL, &client));
    probe *fetching = start(loop, pro_curl_fetch(client, easy, 50));
    pro_curl_release(client);
    expect_body(finish(fetching), at, 50);
    RUN_UNTIL(loop, !at->open);
}

TEST(curl, does_not_keep_the_loop_running_for_a_background_transfer) {
    pro_address silent = address_of(tcp_listener(loop));
    pro_curl *client = kept_client(loop, 0);
    CURL *easy = easy_for(&(site){.port = pro_address_port(&silent)}, "/");
    probe *waiting = start(loop, pro_background(pro_curl_perform(client, easy)));
    settle(loop);
    CHECK_OK(pro_loop_run(loop));
    CHECK_EQ(waiting->finals, 0);
}

TEST(curl, ends_running_and_waiting_transfers_with_the_loop) {
    site *at = open_site(loop);
    pro_curl *client = kept_client(loop, 2);
    probe *transfers[4];
    for (size_t i = 0; i < COUNT_OF(transfers); i++)
        transfers[i] = start(loop, pro_curl_fetch(client, easy_for(at, "/9/stall"), 99));
    RUN_UNTIL(loop, at->requests == 2);
    CHECK_OK(pro_loop_destroy(loop));
    for (size_t i = 0; i < COUNT_OF(transfers); i++)
        CHECK_ERROR(transfers[i]->result, PRO_ECANCELED);
}

static int run_on_both(pro_loop *loop, pro_loop *other, pro_request request) {
    probe *running = start(loop, request);
    while (!running->finals) {
        CHECK_OK(pro_loop_run_once(other, 0));
        CHECK_OK(pro_loop_run_once(loop, MS));
    }
    pro_result_release(&running->result);
    return running->result.error;
}

/* The server has a loop of its own, which takes no memory from the counting allocator. */
BARE_TEST(curl, survives_running_out_of_memory_at_each_step) {
    pro_loop *other = test_loop_without_allocator(NULL);
    site *at = open_site(other);
    CURL *easy = easy_for(at, "/40000");
    bool refused = true;
    for (uint64_t allowed = 0; refused; allowed++) {
        pro_loop *loop = test_loop(NULL);
        pro_curl *client;
        memory_fail_after(allowed);
        int error = pro_curl_create(loop, NULL, &client);
        if (!error)
            error = run_on_both(loop, other, pro_curl_fetch(client, easy, MIB));
        refused = memory_restore();
        CHECK(!error || (refused && error == PRO_ENOMEM));
        if (client)
            CHECK_OK(run_on_both(loop, other, pro_curl_fetch(client, easy, MIB)));
        pro_curl_release(client);
        CHECK_OK(pro_loop_destroy(loop));
    }
}
