#include "support/test.h"

#include <winsock2.h>

#include <windows.h>

#undef near
#undef far

#define GIVES(request, error) CHECK_ERROR(pro_block_on(loop, (request)), (error))

enum {
    CREATE = PRO_OPEN_READ | PRO_OPEN_WRITE | PRO_OPEN_CREATE
};

static pro_handle *adopted(pro_loop *loop, pro_fd fd) {
    pro_handle *handle;
    CHECK_OK(pro_adopt(loop, fd, PRO_ADOPT_OWN, &handle));
    return keep(handle);
}

static pro_handle *test_folder(pro_loop *loop) {
    return open_handle(loop, pro_open(test_path("."), PRO_OPEN_DIRECTORY, 0));
}

TEST(windows, refuses_what_it_says_it_lacks) {
    CHECK_EQ(pro_capabilities(), 0);
    pro_handle *folder = test_folder(loop);
    pro_handle *file = open_handle(loop, pro_open_at(folder, "file", CREATE, 0666, NULL));
    const char *program[] = {"cmd", NULL};
    char target[8];
    pro_request refused[] = {
        pro_process_start(program, NULL),
        pro_signal(PRO_SIGUSR1 | PRO_SIGCHLD),
        pro_listen("unix:socket", NULL),
        pro_connect("unix:socket", NULL),
        pro_symlink("file", folder, "link"),
        pro_read_link(folder, "file", target, sizeof target),
        pro_make_special(folder, "pipe", PRO_FILE_PIPE, 0666, 0),
        pro_set_owner(file, 1, 1),
        pro_lock_file(folder, 0),
        pro_allocate_range(file, 0, 1, 0),
        pro_punch_hole(file, 0, 1),
        pro_rename(folder, "file", folder, "other", PRO_RENAME_EXCHANGE),
    };
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        if (pro_block_on(loop, refused[i]).error != PRO_ENOTSUP)
            FAIL("request %zu was not refused", i);
    GIVES(pro_listen("127.0.0.1:0", &(pro_socket_options){.reuse_port = true}), PRO_ENOTSUP);
    GIVES(pro_timeout(pro_signal(PRO_SIGINT | PRO_SIGUSR1), PRO_MILLISECOND), PRO_ETIMEDOUT);
}

TEST(windows, paths_are_utf8) {
    const char *name = "\xc3\xa9\xe6\x97\xa5\xf0\x9f\x98\x80";
    open_handle(loop, pro_open(test_path(name), CREATE, 0666));
    WCHAR path[MAX_PATH * 2];
    CHECK(MultiByteToWideChar(CP_UTF8, 0, test_path(""), -1, path, MAX_PATH));
    CHECK(GetFileAttributesW(wcscat(path, L"\x00e9\x65e5\xd83d\xde00")) != INVALID_FILE_ATTRIBUTES);

    pro_stream *names;
    CHECK_OK(pro_stream_create(loop, pro_list(NULL, test_path("."), 0), 1, &names));
    pro_result first = pro_block_on(loop, pro_next(names));
    CHECK_OK(first);
    CHECK_TEXT(((pro_entry *)first.pointer)->name, name);
    pro_result_release(&first);
    pro_stream_destroy(names);

    GIVES(pro_open(test_path("\xff"), 0, 0), PRO_ENOENT);
    GIVES(pro_open(test_path("\xff"), CREATE, 0666), PRO_EINVAL);
    GIVES(pro_open(test_path("a*b"), CREATE, 0666), PRO_EINVAL);
}

TEST(windows, paths_take_either_slash_and_any_length) {
    pro_handle *folder = test_folder(loop);
    char path[512] = "";
    memset(path, 'd', 200);
    GIVES(pro_make_directory(folder, path, 0777), 0);
    pro_handle *inner = open_handle(loop, pro_open_at(folder, path, PRO_OPEN_DIRECTORY, 0, NULL));
    path[200] = '\\';
    memset(path + 201, 'f', 200);
    GIVES(pro_replace_file(NULL, test_path(path), "long", 4, 0666), 0);
    expect_text(open_handle(loop, pro_open_at(inner, path + 201, 0, 0, NULL)), "long");
    GIVES(pro_rename(inner, path + 201, inner, "..\\up", 0), 0);
    expect_text(open_handle(loop, pro_open_at(inner, "./../up", 0, 0, NULL)), "long");
    send_text(open_handle(loop, pro_open("NUL", PRO_OPEN_WRITE, 0)), "gone");
}

TEST(windows, no_spelling_leads_out_from_beneath) {
    pro_handle *folder = test_folder(loop);
    GIVES(pro_replace_file(folder, "secret", "x", 1, 0666), 0);
    GIVES(pro_make_directory(folder, "root", 0777), 0);
    pro_handle *root = open_handle(loop, pro_open_at(folder, "root", PRO_OPEN_DIRECTORY, 0, NULL));
    GIVES(pro_replace_file(root, "file", "inside", 6, 0666), 0);
    const char *outside[] = {"../secret",      "..\\secret",        "a\\..\\..\\secret",
                             "..\\root\\file", test_path("secret"), "\\secret",
                             "C:secret",       "file::$DATA",       "\\\\.\\NUL"};
    for (size_t i = 0; i < COUNT_OF(outside); i++)
        GIVES(pro_open_at(root, outside[i], PRO_OPEN_BENEATH, 0, NULL), PRO_EOUTSIDE);
    GIVES(pro_open("..", PRO_OPEN_BENEATH, 0), PRO_EOUTSIDE);
    expect_text(open_handle(loop, pro_open_at(root, "a\\..\\file", PRO_OPEN_BENEATH, 0, NULL)),
                "inside");
}

TEST(windows, a_read_from_a_real_pipe_can_be_cancelled_and_loses_nothing) {
    HANDLE ends[2];
    CHECK(CreatePipe(&ends[0], &ends[1], NULL, 0));
    pro_handle *reader = adopted(loop, (pro_fd)ends[0]);
    pro_handle *writer = adopted(loop, (pro_fd)ends[1]);
    CHECK_EQ(pro_handle_type_of(reader), PRO_HANDLE_PIPE);
    GIVES(pro_timeout(pro_recv(reader), 20 * PRO_MILLISECOND), PRO_ETIMEDOUT);

    size_t size = 300000;
    char *sent = test_pattern(size);
    char *got = test_alloc(size);
    probe *reading = start(loop, pro_read_exactly(reader, got, size));
    turns_during(loop, 120 * PRO_MILLISECOND); /* the read is broken off and begun again */
    CHECK(WriteFile(ends[1], "", 0, &(DWORD){0}, NULL)); /* which is not the end */
    CHECK_BYTES(pro_block_on(loop, pro_write(writer, sent, size)), size);
    CHECK_BYTES(finish(reading), size);
    CHECK_MEMORY(got, sent, size);
    GIVES(pro_close(writer), 0);
    GIVES(pro_recv(reader), PRO_EOF);
}

TEST(windows, an_adopted_file_keeps_its_position) {
    GIVES(pro_replace_file(NULL, test_path("file"), "abcdef", 6, 0666), 0);
    WCHAR path[MAX_PATH * 2];
    CHECK(MultiByteToWideChar(CP_UTF8, 0, test_path("file"), -1, path, COUNT_OF(path)));
    HANDLE native = CreateFileW(path, GENERIC_READ, 0, NULL, OPEN_EXISTING, 0, NULL);
    CHECK_EQ(SetFilePointer(native, 1, NULL, FILE_BEGIN), 1);
    pro_handle *file = adopted(loop, (pro_fd)native);
    expect_text(file, "bc");
    CHECK_BYTES(pro_block_on(loop, pro_read_at(file, &(char){0}, 1, 5)), 1);
    expect_text(file, "d");
    CHECK_EQ(SetFilePointer(native, 0, NULL, FILE_CURRENT), 4);
}

TEST(windows, an_adopted_socket_may_block) {
    pro_handle *listener = tcp_listener(loop);
    pro_address address = address_of(listener);
    SOCKET native = socket(AF_INET, SOCK_STREAM, 0);
    CHECK_EQ(connect(native, (struct sockaddr *)address.native, (int)address.size), 0);
    pro_handle *near = adopted(loop, (pro_fd)native);
    pro_handle *far = open_handle(loop, pro_accept(listener));
    CHECK_EQ(pro_handle_type_of(near), PRO_HANDLE_STREAM_SOCKET);
    GIVES(pro_timeout(pro_recv(near), PRO_MILLISECOND), PRO_ETIMEDOUT);
    send_text(far, "ping");
    expect_text(near, "ping");
    send_text(near, "pong");
    expect_text(far, "pong");
    CHECK_ERROR(pro_adopt(loop, 1 << 20, 0, &near), PRO_EBADF);
}

TEST(windows, a_writer_sleeps_while_a_peer_that_half_closed_does_not_read) {
    test_pair pair = unix_pair(loop);
    size_t size = 4 << 20;
    char *sent = test_pattern(size);
    char *got = test_alloc(size);
    GIVES(pro_shutdown(pair.far), 0);
    GIVES(pro_recv(pair.near), PRO_EOF);
    probe *writing = start(loop, pro_write(pair.near, sent, size));
    settle(loop);
    CHECK_LE(turns_during(loop, 200 * PRO_MILLISECOND), 30);
    CHECK_BYTES(pro_block_on(loop, pro_read_exactly(pair.far, got, size)), size);
    CHECK_BYTES(finish(writing), size);
    CHECK_MEMORY(got, sent, size);
}

static void send_urgent_byte(pro_handle *socket) {
    CHECK_EQ(send((SOCKET)pro_handle_fd(socket), "!", 1, MSG_OOB), 1);
}

/* A read would spin on Windows. Under Wine it would discard the byte, so this only watches. */
TEST(windows, urgent_data_does_not_make_a_socket_readable) {
    test_pair pair = tcp_pair(loop);
    probe *watching = start(loop, pro_ready(pair.near, PRO_READABLE));
    send_urgent_byte(pair.far);
    CHECK_LE(turns_during(loop, 200 * PRO_MILLISECOND), 30);
    CHECK_EQ(watching->finals, 0);
    send_text(pair.far, "data");
    CHECK_EQ(finish(watching).number, PRO_READABLE);
    expect_text(pair.near, "data");
}

TEST(windows, a_writer_sleeps_after_urgent_data_and_a_half_close) {
    test_pair urgent = unix_pair(loop), ended = unix_pair(loop);
    size_t size = 4 << 20;
    send_urgent_byte(urgent.far);
    GIVES(pro_shutdown(ended.far), 0);
    GIVES(pro_recv(ended.near), PRO_EOF);
    char *sent = test_pattern(size);
    probe *writing = start(loop, pro_write(urgent.near, sent, size));
    start(loop, pro_write(ended.near, sent, size));
    settle(loop);
    CHECK_LE(turns_during(loop, 200 * PRO_MILLISECOND), 30);
    CHECK_BYTES(pro_block_on(loop, pro_read_exactly(urgent.far, test_alloc(size), size)), size);
    CHECK_BYTES(finish(writing), size);
}
