/* Files: symlinks, named pipes, permissions, limits and very large buffers. */
#include "support/common.h"
#include "support/posix.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

TEST(stat, agrees_with_the_system) {
    mode_t mask = umask(027);
    pro_file_info info;
    pro_handle *file =
        open_handle(loop, pro_open_at(NULL, test_path("file"), PRO_OPEN_CREATE, 0666, &info));
    umask(mask);
    CHECK_EQ(info.permissions, 0640);
    CHECK_EQ(futimens((int)pro_handle_fd(file), (struct timespec[]){{-5, 6}, {7, 8}}), 0);
    struct stat native;
    CHECK_EQ(stat(test_path("file"), &native), 0);
    CHECK_OK(pro_block_on(loop, pro_stat(test_path("file"), &info)));
    CHECK(info.inode == native.st_ino && info.device == native.st_dev);
    CHECK(info.owner == native.st_uid && info.group == native.st_gid);
    CHECK(info.accessed.seconds == -5 && info.modified.seconds == 7);
    CHECK_EQ(info.changed.seconds, native.st_ctime);
    CHECK_OK(pro_block_on(loop, pro_stat("/dev/null", &info)));
    CHECK_EQ(info.type, PRO_FILE_CHARACTER_DEVICE);
}

TEST(open, follows_a_symlink_unless_told_not_to) {
    file_with(loop, "file", "abc", 3);
    const char *link = test_path("link");
    CHECK_EQ(symlink("file", link), 0);
    expect_text(open_handle(loop, pro_open(link, 0, 0)), "abc");
    CHECK_GIVES(loop, pro_open(link, PRO_OPEN_NO_FOLLOW, 0), PRO_ELOOP);
    pro_file_info info;
    CHECK_OK(pro_block_on(loop, pro_stat(link, &info)));
    CHECK_EQ(info.type, PRO_FILE_REGULAR);
    CHECK_OK(pro_block_on(loop, pro_stat_at(NULL, link, PRO_OPEN_NO_FOLLOW, &info)));
    CHECK_EQ(info.type, PRO_FILE_SYMLINK);
}

TEST(open, beneath_never_leaves_the_directory) {
    check_opens_only_beneath(loop);
}

TEST(open, a_named_pipe_never_waits_but_its_first_read_does) {
    const char *path = test_path("fifo");
    CHECK_EQ(mkfifo(path, 0600), 0);
    CHECK_GIVES(loop, pro_open(path, PRO_OPEN_WRITE, 0), PRO_ENODEV);
    pro_handle *reader = open_handle(loop, pro_open(path, 0, 0));
    CHECK_EQ(pro_handle_type_of(reader), PRO_HANDLE_PIPE);
    probe *receiving = start(loop, pro_recv_each(reader));
    CHECK_QUIET(loop);
    CHECK_EQ(receiving->finals, 0);
    pro_handle *writer = open_handle(loop, pro_open(path, PRO_OPEN_WRITE, 0));
    send_text(writer, "hello");
    pro_handle_close(writer);
    CHECK_ERROR(finish(receiving), PRO_EOF);
    CHECK_EQ(receiving->bytes, 5);
}

TEST(file, a_write_that_is_cut_short_reports_its_count) {
    pro_handle *file = file_with(loop, "file", "", 0);
    CHECK(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    struct rlimit before;
    CHECK_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
    CHECK_EQ(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, before.rlim_max}), 0);
    pro_result result = pro_block_on(loop, pro_write_at(file, test_pattern(500), 500, 700));
    CHECK_EQ(setrlimit(RLIMIT_FSIZE, &before), 0);
    CHECK_ERROR(result, PRO_EFBIG);
    CHECK_EQ(result.bytes, 300);
}

TEST(file, a_four_gibibyte_buffer_is_no_false_end) {
    uint64_t size = UINT64_C(1) << 32;
    char *huge = size > SIZE_MAX ? MAP_FAILED
                                 : mmap(NULL, size, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (huge == MAP_FAILED)
        SKIP("4 GiB cannot be mapped");
    pro_handle *file = file_with(loop, "file", "small", 5);
    CHECK_BYTES(pro_block_on(loop, pro_read_at(file, huge, size, 1)), 4);
    CHECK_TEXT(huge, "mall");
    CHECK_BYTES(pro_block_on(loop, pro_read(file, huge, size)), 5);
    test_pair pair = tcp_pair(loop);
    send_text(pair.far, "socket");
    CHECK_BYTES(pro_block_on(loop, pro_read(pair.near, huge, size)), 6);
    send_text(pair.far, "vectored");
    CHECK_BYTES(pro_block_on(loop, pro_readv(pair.near, &(pro_iovec){huge, size}, 1)), 8);
    CHECK_TEXT(huge, "vectored");
    CHECK_EQ(munmap(huge, size), 0);
}
