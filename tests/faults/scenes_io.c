/* Scenes with sockets, files, processes and threads. */
#include "sweep.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>

#define SHORTAGES (FAULT_MEMORY | FAULT_THREAD)

static const pro_iovec letters[] = {{"a", 1}, {"b", 1}, {"c", 1}, {"d", 1}, {"e", 1}};

static bool sockets(stage *on) {
    GET(listener, pro_listen("127.0.0.1:0", NULL));
    pro_address address = address_of(listener.handle);
    GET(client, pro_connect_to(&address, NULL));
    GET(server, pro_accept(listener.handle));
    TRY(pro_handle_set_idle_timeout(server.handle, 3600 * PRO_SECOND));
    pro_parcel parcel;
    CHECK_OK(pro_handle_pack(server.handle, &parcel));
    TRY(pro_handle_unpack(on->loop, &parcel, &on->ends[0]));
    DO(pro_writev(client.handle, letters, COUNT_OF(letters)));
    DO(pro_ready(on->ends[0], PRO_READABLE));
    TRY(pro_stream_create(on->loop, pro_recv_each(on->ends[0]), 0, &on->stream));
    GET(received, pro_next(on->stream));
    CHECK_MEMORY(received.buffer->data, "abcde", received.bytes);

    GET(datagrams, pro_listen("127.0.0.1:0", &(pro_socket_options){.datagram = true}));
    address = address_of(datagrams.handle);
    DO(pro_send_to(datagrams.handle, "x", 1, &address));
    char byte;
    DO(pro_recv_from(datagrams.handle, &byte, 1, &address));
    return byte == 'x';
}

BARE_TEST(sweep, sockets) {
    sweep(sockets, FAULT_MEMORY);
}

static int echo(pro_handle *socket, void *arg) {
    (void)arg;
    pro_result received = pro_await(pro_recv(socket));
    return received.error ? received.error : pro_await(pro_send(socket, received.buffer)).error;
}

/* A client that the server turns away sees only that it was hung up on. */
static bool is_echoed(stage *on, pro_handle *client) {
    char byte = 0;
    int error = perform(on, pro_write(client, "x", 1)).error;
    if (!error)
        error = perform(on, pro_read(client, &byte, 1)).error;
    TRY(error == PRO_EOF || error == PRO_ECONNRESET || error == PRO_EPIPE ? PRO_ENOMEM : error);
    return byte == 'x';
}

static bool serving(stage *on) {
    GET(listener, pro_listen("127.0.0.1:0", NULL));
    pro_address address = address_of(listener.handle);
    GET(client, pro_connect_to(&address, NULL));
    on->future = pro_async(on->loop, pro_serve(listener.handle, echo, NULL, NULL));
    DO(pro_sleep(0));
    if (pro_future_is_settled(on->future))
        TRY(pro_future_peek(on->future).error);
    return is_echoed(on, client.handle);
}

BARE_TEST(sweep, serving) {
    sweep(serving, FAULT_MEMORY);
}

static bool relaying(stage *on) {
    TRY(pro_socket_pair(on->loop, &on->ends[0], &on->ends[1]));
    TRY(pro_socket_pair(on->loop, &on->ends[2], &on->ends[3]));
    DO(pro_write(on->ends[0], "there", 5));
    DO(pro_shutdown(on->ends[0]));
    DO(pro_shutdown(on->ends[3]));
    DO(pro_relay(on->ends[1], on->ends[2], NULL));
    GET(text, pro_read_to_end(on->ends[3], 0));
    CHECK_TEXT(text.pointer, "there");
    return true;
}

BARE_TEST(sweep, relaying) {
    sweep(relaying, FAULT_MEMORY);
}

static int look_up_loopback(const char *host, pro_family family, pro_address *found, void *arg) {
    (void)host, (void)arg;
    return family != PRO_FAMILY_IPV6 && !pro_address_parse(found, "127.0.0.1:0") ? 1 : PRO_ENOHOST;
}

static bool names(stage *on) {
    TRY(pro_loop_set_resolver(on->loop, &(pro_resolver_options){.lookup = look_up_loopback}));
    GET(listener, pro_listen("127.0.0.1:0", NULL));
    pro_address address = address_of(listener.handle);
    char name[32];
    snprintf(name, sizeof name, "server.test:%u", pro_address_port(&address));
    DO(pro_connect_host(name, NULL));
    GET(found, pro_resolve(name, PRO_FAMILY_NONE, &address, 1));
    return found.number == 1;
}

BARE_TEST(sweep, names) {
    sweep(names, SHORTAGES);
}

static bool files(stage *on) {
    unsigned flags = PRO_OPEN_READ | PRO_OPEN_WRITE | PRO_OPEN_CREATE;
    GET(file, pro_open(test_path("file"), flags, 0600));
    DO(pro_lock_file(file.handle, PRO_LOCK_WAIT));
    DO(pro_truncate(file.handle, 0));
    DO(pro_writev(file.handle, letters, COUNT_OF(letters)));
    DO(pro_copy_range(file.handle, 0, file.handle, 5, 5));
    TRY(MADE(on->aligned = pro_aligned_allocate(on->loop, 1)));
    DO(pro_read_at(file.handle, on->aligned, 1, 9));
    CHECK_MEMORY(on->aligned, "e", 1);
    TRY(pro_pipe(on->loop, &on->ends[0], &on->ends[1]));
    DO(pro_send_file(on->ends[1], file.handle, 3, 4));
    char text[5] = "";
    DO(pro_read_exactly(on->ends[0], text, 4));
    CHECK_TEXT(text, "deab");
    pro_file_info info;
    DO(pro_stat_handle(file.handle, &info));
    CHECK_OK(perform(on, pro_close(file.handle)));
    return info.size == 10;
}

BARE_TEST(sweep, files) {
    sweep(files, SHORTAGES | FAULT_DISK);
}

static void put(const char *name, const char *text) {
    FILE *file = fopen(test_path(name), "w");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void expect(const char *name, const char *text) {
    char got[16] = "";
    FILE *file = fopen(test_path(name), "r");
    CHECK(file && fgets(got, sizeof got, file) && fclose(file) == 0);
    CHECK_TEXT(got, text);
}

static size_t count_files(void) {
    DIR *directory = opendir(test_path("."));
    CHECK(directory);
    size_t count = 0;
    while (readdir(directory))
        count++;
    closedir(directory);
    return count - 2;
}

static bool paths(stage *on) {
    remove(test_path("copy"));
    put("file", "old");
    int error = perform(on, pro_replace_file(NULL, test_path("file"), "new", 3, 0600)).error;
    expect("file", !error || error == PRO_EUNSYNCED ? "new" : "old");
    CHECK_EQ(count_files(), 1);
    TRY(error);
    pro_request copy =
        pro_copy_file(NULL, test_path("file"), NULL, test_path("copy"), PRO_COPY_SYNC);
    error = perform(on, copy).error;
    CHECK_EQ(count_files(), error ? 1 : 2);
    TRY(error);
    expect("copy", "new");
    DO(pro_unlink(NULL, test_path("copy")));
    pro_copy_item item = {.from = test_path("file"), .to = test_path("copy")};
    error = perform(on, pro_copy_files(NULL, NULL, &item, 1, 0)).error;
    CHECK_EQ(count_files(), item.error ? 1 : 2);
    TRY(error ? error : item.error);
    DO(pro_rename(NULL, test_path("copy"), NULL, test_path("file"), 0));
    DO(pro_write_file(test_path("file"), "newer", 5));
    GET(text, pro_read_file(test_path("file"), 0));
    CHECK_TEXT(text.pointer, "newer");
    GET(directory, pro_open(test_path("."), PRO_OPEN_DIRECTORY, 0));
    TRY(pro_stream_create(on->loop, pro_list(directory.handle, ".", PRO_LIST_INFO), 0,
                          &on->stream));
    GET(entry, pro_next(on->stream));
    CHECK_TEXT(((const pro_entry *)entry.pointer)->name, "file");
    return true;
}

BARE_TEST(sweep, paths) {
    sweep(paths, SHORTAGES | FAULT_DISK);
}

static bool processes(stage *on) {
    pro_process_options options = {.environment = (const char *[]){"WORD=hello", NULL},
                                   .input.mode = PRO_STDIO_PIPE,
                                   .output.mode = PRO_STDIO_PIPE};
    GET(child, pro_process_start((const char *[]){"sh", "-c", "echo $WORD", NULL}, &options));
    pro_result text = perform(on, pro_read_to_end(pro_process_output(child.pointer), 0));
    DO(pro_process_wait(child.pointer, NULL));
    TRY(text.error);
    CHECK_TEXT(text.pointer, "hello\n");
    return true;
}

BARE_TEST(sweep, processes) {
    sweep(processes, SHORTAGES);
}

static bool signals(stage *on) {
    TRY(pro_stream_create(on->loop, pro_signal_each(PRO_SIGWINCH), 0, &on->stream));
    CHECK_EQ(raise(SIGWINCH), 0); /* ignored if nobody has subscribed */
    GET(arrived, pro_next(on->stream));
    return arrived.number == PRO_SIGWINCH;
}

BARE_TEST(sweep, signals) {
    sweep(signals, FAULT_MEMORY);
}

static pro_result give_seven(pro_job *job, void *arg) {
    (void)job, (void)arg;
    return pro_result_of_number(7);
}

static void note_post(pro_loop *loop, void *posts) {
    (void)loop;
    ++*(unsigned *)posts;
}

static bool threads(stage *on) {
    pro_pool_options options = {.allocator = faulty_allocator(), .threads = 2};
    TRY(pro_pool_create(&on->pool, &options, NULL));
    pro_request jobs[] = {pro_work(give_seven, NULL), pro_pool_run(on->pool, give_seven, NULL),
                          pro_work(give_seven, NULL), pro_pool_run(on->pool, give_seven, NULL)};
    DO(pro_all(jobs, NULL, COUNT_OF(jobs)));
    unsigned posts = 0;
    pro_inbox *inbox = pro_loop_inbox(on->loop);
    int error = pro_post(inbox, note_post, &posts);
    pro_inbox_release(inbox);
    CHECK_OK(pro_loop_run(on->loop));
    CHECK_EQ(posts, !error);
    TRY(error);
    return true;
}

BARE_TEST(sweep, threads) {
    sweep(threads, SHORTAGES);
}

static pro_result tell_index(pro_loop *loop, void *arg) {
    (void)arg;
    return pro_result_of_number((int64_t)pro_group_index(loop));
}

static pro_result tell_index_in_fiber(void *arg) {
    return tell_index(pro_fiber_loop(), arg);
}

static bool groups(stage *on) {
    pro_loop_options each = test_options(&(pro_loop_options){
        .allocator = faulty_allocator(), .ring_entries = 8, .buffer_pool_bytes = 64 << 10});
    pro_group_options options = {.size = 2, .loop = &each, .unpinned = true};
    TRY(pro_group_create(&on->group, &options, NULL));
    GET(called, pro_group_call(on->group, 1, tell_index, NULL));
    GET(ran, pro_group_fiber(on->group, 1, tell_index_in_fiber, NULL, NULL));
    CHECK(called.number == 1 && ran.number == 1);
    char path[256];
    snprintf(path, sizeof path, "unix:%s", test_path("socket"));
    remove(test_path("socket"));
    pro_address address;
    CHECK_OK(pro_address_parse(&address, path));
    TRY(pro_group_serve(on->group, &address, echo, NULL, NULL, NULL));
    pro_result client = perform(on, pro_connect_to(&address, NULL));
    /* A listener that could not start is closed, and the group ends with its error. */
    if (client.error != PRO_ECONNREFUSED) {
        TRY(client.error);
        if (!is_echoed(on, client.handle))
            return false;
    }
    pro_group_drain(on->group, PRO_FOREVER);
    DO(pro_group_wait(on->group));
    CHECK_OK(client);
    return true;
}

BARE_TEST(sweep, groups) {
    sweep(groups, SHORTAGES);
}
