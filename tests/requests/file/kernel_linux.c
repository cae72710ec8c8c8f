/* What takes Linux to set up: a full disk, a look at the page cache, and openat2 as a judge. */
#include "storage.h"
#include "support/posix.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#define DISK_SIZE (MIB / 4)

static bool write_setting(const char *path, const char *text) {
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && (write(fd, text, strlen(text)) > 0) + (close(fd) == 0) == 2;
}

static bool enter_own_mounts(void) {
    char user[32], group[32];
    (void)snprintf(user, sizeof user, "0 %u 1", geteuid());
    (void)snprintf(group, sizeof group, "0 %u 1", getegid());
    bool entered = unshare(CLONE_NEWNS) == 0 || (unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 &&
                                                 write_setting("/proc/self/uid_map", user) &&
                                                 write_setting("/proc/self/setgroups", "deny") &&
                                                 write_setting("/proc/self/gid_map", group));
    return entered && mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0;
}

static void unmount(void *path) {
    CHECK_EQ(umount2(path, MNT_DETACH), 0);
}

/* A file system of DISK_SIZE bytes that only this test sees, on a new loop. */
static pro_handle *small_disk(void) {
    const char *path = test_path("disk");
    CHECK_EQ(mkdir(path, 0700), 0);
    if (!enter_own_mounts() || mount("none", path, "tmpfs", 0, "size=256k") != 0)
        SKIP("this process may not mount a file system of its own");
    test_cleanup(unmount, (void *)path);
    return open_handle(test_loop(NULL), pro_open(path, PRO_OPEN_DIRECTORY, 0));
}

/* The result must count exactly the bytes that the file got. Empties the file. */
static void expect_filled(pro_handle *disk, pro_result result, const char *data) {
    CHECK_ERROR(result, PRO_ENOSPC);
    CHECK_EQ(result.bytes, DISK_SIZE);
    expect_file(disk, "file", data, DISK_SIZE);
    open_in(disk, "file", PRO_OPEN_WRITE | PRO_OPEN_TRUNCATE);
}

BARE_TEST(full_disk, every_kind_of_write_says_so_with_a_true_count) {
    pro_handle *disk = small_disk();
    pro_loop *loop = pro_handle_loop(disk);
    char *data = memcpy(aligned_memory(loop, MIB), test_pattern(MIB), MIB);
    pro_handle *source = make_file(make_folder(loop, "roomy"), "source", data, MIB);
    pro_handle *file = make_file(disk, "file", "", 0);
    pro_iovec pieces[] = {{data, 100}, {data + 100, MIB - 100}};
    expect_filled(disk, RUN(pro_write_at(file, data, MIB, 0)), data);
    expect_filled(disk, RUN(pro_writev_at(file, pieces, 2, 0)), data);
    expect_filled(disk, RUN(pro_copy_range(source, 0, file, 0, MIB)), data);
    expect_filled(disk, RUN(pro_write(file, data, MIB)), data);
    GIVES(pro_allocate_range(file, 0, MIB, 0), PRO_ENOSPC);
    CHECK_BYTES(RUN(pro_write_at(file, data, BLOCK, 0)), BLOCK);
    DOES(pro_sync(file));
    expect_filled(disk, RUN(pro_write_at(open_direct(disk, "file"), data, MIB, 0)), data);
}

BARE_TEST(full_disk, a_replacement_or_a_copy_leaves_nothing_behind) {
    pro_handle *disk = small_disk();
    pro_loop *loop = pro_handle_loop(disk);
    pro_handle *roomy = make_folder(loop, "roomy");
    char *data = test_pattern(MIB);
    make_file(roomy, "source", data, MIB);
    put_text(disk, "file", "old");
    GIVES(pro_replace_file(disk, "file", data, MIB, 0600), PRO_ENOSPC);
    pro_result copied = RUN(pro_copy_file(roomy, "source", disk, "copy", 0));
    CHECK_ERROR(copied, PRO_ENOSPC);
    CHECK_EQ(copied.number, PRO_COPY_DESTINATION);
    GIVES(pro_rename(roomy, "source", disk, "file", 0), PRO_EXDEV);
    expect_file_text(disk, "file", "old");
    CHECK_EQ(count_entries(disk), 1);
}

static bool is_cached(pro_handle *file) {
    void *mapping = mmap(NULL, 1, PROT_READ, MAP_SHARED, (int)pro_handle_fd(file), 0);
    unsigned char resident = 0;
    CHECK(mapping != MAP_FAILED && mincore(mapping, 1, &resident) == 0 && munmap(mapping, 1) == 0);
    return resident & 1;
}

static void evict(pro_loop *loop, pro_handle *file) {
    struct statfs system;
    CHECK_EQ(fstatfs((int)pro_handle_fd(file), &system), 0);
    if (system.f_type != EXT4_SUPER_MAGIC && system.f_type != XFS_SUPER_MAGIC)
        SKIP("only ext4 and XFS are known to heed advice");
    DOES(pro_sync(file));
    do /* a page that another CPU still holds stays */
        DOES(pro_advise(file, 0, 0, PRO_ADVISE_DONT_NEED));
    while (is_cached(file));
}

TEST(cache, advice_empties_and_fills_it_and_direct_reads_pass_it_by) {
    pro_handle *folder = make_folder(loop, "folder");
    char *data = test_pattern(BLOCK), *memory = aligned_memory(loop, BLOCK);
    pro_handle *file = make_file(folder, "file", data, BLOCK);
    evict(loop, file);
    CHECK_BYTES(RUN(pro_read_at(open_direct(folder, "file"), memory, BLOCK, 0)), BLOCK);
    CHECK_MEMORY(memory, data, BLOCK);
    CHECK(!is_cached(file));
    do
        DOES(pro_advise(file, 0, 0, PRO_ADVISE_WILL_NEED));
    while (!is_cached(file));
}

/* Each destination is its own source and so is refused. Only the read-ahead can fill the cache. */
TEST(cache, copy_files_reads_its_sources_ahead) {
    static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g", "h", "large"};
    enum {
        COUNT = sizeof names / sizeof *names,
        LARGE = 16 * BLOCK
    };
    pro_handle *folder = make_folder(loop, "folder"), *files[COUNT];
    pro_copy_item items[COUNT];
    char *data = test_pattern(LARGE);
    for (size_t i = 0; i < COUNT; i++) {
        files[i] = make_file(folder, names[i], data, i == COUNT - 1 ? LARGE : BLOCK);
        evict(loop, files[i]);
        items[i] = (pro_copy_item){.from = names[i], .to = names[i]};
    }
    CHECK_BYTES(RUN(pro_copy_files(folder, folder, items, COUNT, 0)), 0);
    for (size_t i = 0; i < COUNT; i++) {
        CHECK_EQ(items[i].error, PRO_EEXIST);
        while (!is_cached(files[i]))
            DOES(pro_sleep(PRO_MILLISECOND));
    }
}

TEST(aligned, memory_is_registered_where_the_loop_says_that_it_can) {
    char *memory = aligned_memory(loop, BLOCK);
    bool can = pro_loop_describe(loop).features & PRO_FEATURE_REGISTERED_MEMORY;
    if (can && geteuid() != 0 && !pro_aligned_is_registered(loop, memory, BLOCK))
        SKIP("the user's other processes hold the locked memory");
    CHECK_EQ(pro_aligned_is_registered(loop, memory + 1, BLOCK - 1), can);
}

TEST(direct, a_file_that_cannot_says_so) {
    need_real_system("/proc");
    GIVES(pro_open("/proc/self/status", PRO_OPEN_DIRECT, 0), PRO_ENOTSUP);
}

TEST(copy_file, takes_a_file_that_has_contents_but_no_size) {
    need_real_system("/proc");
    pro_handle *folder = make_folder(loop, "folder");
    CHECK_BYTES(RUN(pro_copy_file(NULL, "/proc/sys/kernel/ostype", folder, "copy", 0)), 6);
    expect_file_text(folder, "copy", "Linux\n");
}

TEST(read_file, holds_a_file_to_its_limit_by_its_contents_and_not_its_size) {
    const char *path = "/sys/devices/system/cpu/possible";
    pro_file_info info;
    if (RUN(pro_stat(path, &info)).error || info.size < BLOCK)
        SKIP("there is no file that reports more than it holds");
    pro_result whole = RUN(pro_read_file(path, 0));
    CHECK_OK(whole);
    pro_result fitting = RUN(pro_read_file(path, (size_t)whole.bytes));
    CHECK_BYTES(fitting, whole.bytes);
    CHECK_TEXT(fitting.pointer, whole.pointer);
    pro_result refused = RUN(pro_read_file(path, (size_t)whole.bytes - 1));
    CHECK(refused.error == PRO_ETOOLONG && refused.bytes == 0);
    pro_result_release(&whole);
    pro_result_release(&fitting);
}

TEST(find_data, takes_a_file_that_cannot_seek_to_its_end) {
    need_real_system("/proc");
    pro_handle *file = open_handle(loop, pro_open("/proc/cmdline", PRO_OPEN_READ, 0));
    uint64_t size = info_of(file).size; /* 0 on older kernels */
    pro_result found = RUN(pro_find_data(file, 0));
    CHECK_ERROR(found, size ? 0 : PRO_EOF);
    CHECK_EQ(found.bytes, size);
}

typedef struct verdict {
    char path[64];
    unsigned flags;
    int error;
    uint64_t inode;
} verdict;

static pro_handle *make_maze(pro_loop *loop) {
    pro_handle *top = make_folder(loop, "top");
    put_text(top, "../f", "outside");
    const char *levels[] = {".", "d", "d/d"};
    const char *links[][2] = {{"up", ".."},  {"far", "../../f"}, {"in", "d/"},
                              {"root", "/"}, {"self", "self"},   {"lf", "f"}};
    for (size_t level = 0; level < COUNT_OF(levels); level++) {
        if (level)
            DOES(pro_make_directory(top, levels[level], 0700));
        pro_handle *folder = open_in(top, levels[level], PRO_OPEN_DIRECTORY);
        put_text(folder, "f", "inside");
        for (size_t i = 0; i < COUNT_OF(links); i++)
            DOES(pro_symlink(links[i][1], folder, links[i][0]));
    }
    return top;
}

static void ask_the_kernel(pro_handle *top, verdict *self) {
    const char *parts[] = {"d", "d",  "d",  "in",  "in",   "..",   "..", ".",
                           "",  "up", "up", "far", "root", "self", "lf", "f"};
    int used = 0;
    for (uint32_t left = 1 + test_random(5); left--;)
        used += snprintf(self->path + used, sizeof self->path - (size_t)used, "%s%s",
                         parts[test_random(COUNT_OF(parts))], left ? "/" : "");
    self->flags = (test_random(4) ? 0 : PRO_OPEN_NO_FOLLOW) |
                  (test_random(4) ? 0 : PRO_OPEN_DIRECTORY) | PRO_OPEN_BENEATH;
    struct open_how how = {.flags = (self->flags & PRO_OPEN_NO_FOLLOW ? O_NOFOLLOW : 0) |
                                    (self->flags & PRO_OPEN_DIRECTORY ? O_DIRECTORY : 0),
                           .resolve = RESOLVE_BENEATH};
    int fd;
    do /* EAGAIN: something, anywhere, was renamed meanwhile */
        fd = (int)syscall(SYS_openat2, (int)pro_handle_fd(top), self->path, &how, sizeof how);
    while (fd < 0 && errno == EAGAIN);
    if (fd < 0 && (errno == ENOSYS || errno == EPERM))
        SKIP("openat2 is not available");
    struct stat status = {0};
    if (fd < 0)
        self->error = errno == EXDEV ? PRO_EOUTSIDE : pro_error_from_native(errno);
    else
        CHECK(fstat(fd, &status) == 0 && close(fd) == 0);
    self->inode = status.st_ino;
}

static void expect_verdict(pro_handle *top, const verdict *expected) {
    pro_loop *loop = pro_handle_loop(top);
    pro_file_info info = {0};
    pro_result opened = RUN(pro_open_at(top, expected->path, expected->flags, 0, &info));
    if (opened.error != expected->error || info.inode != expected->inode)
        FAIL("'%s' with flags %#x gave %s, and from the kernel %s", expected->path, expected->flags,
             pro_error_name(opened.error), pro_error_name(expected->error));
    pro_result_release(&opened);
}

static void forbid_openat2(void) {
    struct sock_filter steps[] = {{BPF_LD | BPF_W | BPF_ABS, 0, 0, 0},
                                  {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, SYS_openat2},
                                  {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | ENOSYS},
                                  {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW}};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT_OF(steps), steps}))
        SKIP("seccomp filters are not available");
}

TEST(beneath, random_paths_end_as_the_kernel_says_with_or_without_its_help) {
    static verdict verdicts[600];
    pro_handle *top = make_maze(loop);
    size_t opened = 0, outside = 0;
    for (size_t i = 0; i < COUNT_OF(verdicts); i++) {
        ask_the_kernel(top, &verdicts[i]);
        expect_verdict(top, &verdicts[i]);
        opened += !verdicts[i].error;
        outside += verdicts[i].error == PRO_EOUTSIDE;
    }
    CHECK(opened > 50 && outside > 50);

    forbid_openat2();
    top = open_handle(test_loop(&(pro_loop_options){.backend = "poll"}),
                      pro_open(test_path("top"), PRO_OPEN_DIRECTORY, 0));
    for (size_t i = 0; i < COUNT_OF(verdicts); i++)
        expect_verdict(top, &verdicts[i]);
}
