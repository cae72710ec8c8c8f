/* Syncs that fail or take their time. This file's fsync and fdatasync stand in for the C library's,
 * which the reactor calls, and so do replacement and copying on every backend. */
#include "storage.h"
#include "support/posix.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum {
    CALLS_MAX = 8
};

/* Calls are numbered from 1. */
static struct {
    atomic_int calls;
    int failing;
    int held; /* it posts `entered`, and waits for `released` */
    sem_t entered;
    sem_t released;
    const char *watched; /* a path to describe at each call */
    struct {
        long number;
        struct stat subject;
        struct stat watched;
    } seen[CALLS_MAX + 1];
} disk;

static int sync_as_planned(long number, int fd) {
    int call = ++disk.calls;
    if (disk.watched && call <= CALLS_MAX) {
        disk.seen[call].number = number;
        CHECK_EQ(fstat(fd, &disk.seen[call].subject), 0);
        CHECK_EQ(stat(disk.watched, &disk.seen[call].watched), 0);
    }
    if (call == disk.held) {
        CHECK_EQ(sem_post(&disk.entered), 0);
        CHECK_EQ(sem_wait(&disk.released), 0);
    }
    errno = EIO;
    return call == disk.failing ? -1 : (int)syscall(number, fd);
}

__attribute__((visibility("default"))) int fsync(int fd) {
    return sync_as_planned(SYS_fsync, fd);
}

__attribute__((visibility("default"))) int fdatasync(int fildes) {
    return sync_as_planned(SYS_fdatasync, fildes);
}

/* Returns once the request is inside its first sync. */
static probe *start_held(pro_loop *loop, pro_request request) {
    CHECK(sem_init(&disk.entered, 0, 0) == 0 && sem_init(&disk.released, 0, 0) == 0);
    disk.held = 1;
    probe *started = start(loop, request);
    while (sem_trywait(&disk.entered) != 0)
        CHECK_OK(pro_loop_run_once(loop, PRO_MILLISECOND));
    return started;
}

static pro_loop *reactor_loop(void) {
    return test_loop(&(pro_loop_options){.backend = "poll"});
}

BARE_TEST(sync, those_that_come_during_a_call_share_the_next) {
    pro_loop *loop = reactor_loop();
    pro_handle *file = make_file(make_folder(loop, "folder"), "file", "abc", 3);
    disk.watched = test_path("folder/file");
    probe *first = start_held(loop, pro_sync_data(file));
    DOES(pro_write_at(file, "def", 3, 3));
    probe *later[] = {start(loop, pro_sync_data(file)), start(loop, pro_sync(file)),
                      start(loop, pro_sync_data(file))};
    CHECK_EQ(sem_post(&disk.released), 0);
    CHECK_OK(finish(first));
    for (size_t i = 0; i < COUNT_OF(later); i++)
        CHECK_OK(finish(later[i]));
    CHECK_EQ(disk.calls, 2);
    CHECK_EQ(disk.seen[1].number, SYS_fdatasync);
    CHECK_EQ(disk.seen[2].number, SYS_fsync);
    CHECK_EQ(disk.seen[2].subject.st_size, 6);
}

BARE_TEST(sync, a_failure_reaches_those_waiting_even_if_its_own_op_was_cancelled) {
    pro_loop *loop = reactor_loop();
    pro_handle *file = make_file(make_folder(loop, "folder"), "file", "abc", 3);
    disk.failing = 1;
    probe *first = start_held(loop, pro_sync(file));
    probe *waiting = start(loop, pro_sync(file));
    pro_cancel(&first->op);
    CHECK_EQ(sem_post(&disk.released), 0);
    CHECK_ERROR(finish(first), PRO_EIO);
    CHECK_ERROR(finish(waiting), PRO_EUNSYNCED);
    GIVES(pro_sync_data(file), PRO_EUNSYNCED);
    CHECK_EQ(disk.calls, 1);
}

static pro_result give_seven(pro_job *job, void *arg) {
    (void)job, (void)arg;
    return pro_result_of_number(7);
}

static int find_loopback(const char *host, pro_family family, pro_address *addresses, void *arg) {
    (void)host, (void)family, (void)arg;
    CHECK_OK(pro_address_parse(addresses, "127.0.0.1:0"));
    return 1;
}

BARE_TEST(workers, a_stuck_disk_holds_up_no_work_no_look_up_and_no_socket) {
    pro_loop *loop = test_loop(&(pro_loop_options){.file_threads = 1, .work_threads = 1});
    CHECK_OK(pro_loop_set_resolver(loop,
                                   &(pro_resolver_options){.lookup = find_loopback, .threads = 1}));
    pro_handle *folder = make_folder(loop, "folder");
    probe *stuck = start_held(loop, pro_replace_file(folder, "first", "a", 1, 0600));
    probe *behind = start(loop, pro_replace_file(folder, "second", "b", 1, 0600));

    pro_address found;
    CHECK_EQ(pro_block_on(loop, pro_work(give_seven, NULL)).number, 7);
    CHECK_EQ(pro_block_on(loop, pro_resolve("a.test", PRO_FAMILY_NONE, &found, 1)).number, 1);
    test_pair pair = tcp_pair(loop);
    send_text(pair.far, "through");
    expect_text(pair.near, "through");

    pro_pool_stats files = pro_loop_get_pool_stats(loop, PRO_LOOP_POOL_FILES);
    CHECK(files.running == 1 && files.queued + files.waiting == 1);
    CHECK_EQ(sem_post(&disk.released), 0);
    CHECK_OK(finish(stuck));
    CHECK_OK(finish(behind));
}

/* Runs a request with another open file behind the handle's number, so that the kernel itself
 * fails it on any backend. Afterwards the kernel would succeed again, as it does after a real
 * failure. */
static pro_result run_against(pro_handle *file, int stand_in, pro_request request) {
    int fd = (int)pro_handle_fd(file), real = dup(fd);
    CHECK(real >= 0 && stand_in >= 0 && dup2(stand_in, fd) == fd);
    pro_result result = pro_block_on(pro_handle_loop(file), request);
    CHECK(dup2(real, fd) == fd && close(real) == 0 && close(stand_in) == 0);
    return result;
}

TEST(sync, a_failure_is_never_retried_into_success_even_on_another_loop) {
    pro_handle *file = make_file(make_folder(loop, "folder"), "file", "abc", 3);
    int unsyncable = open(test_path("folder/file"), O_PATH | O_CLOEXEC);
    CHECK_ERROR(run_against(file, unsyncable, pro_sync_data(file)), PRO_EBADF);
    CHECK_EQ(fsync((int)pro_handle_fd(file)), 0);
    DOES(pro_write_at(file, "def", 3, 3));
    GIVES(pro_sync(file), PRO_EUNSYNCED);
    GIVES(pro_sync_data(file), PRO_EUNSYNCED);

    pro_parcel parcel;
    CHECK_OK(pro_handle_pack(file, &parcel));
    loop = test_loop(NULL);
    CHECK_OK(pro_handle_unpack(loop, &parcel, &file));
    GIVES(pro_sync(keep(file)), PRO_EUNSYNCED);
}

TEST(sync, a_write_that_syncs_fails_for_good_too) {
    pro_handle *folder = make_folder(loop, "folder");
    pro_handle *source = make_file(folder, "source", "x", 1);
    put_text(folder, "file", "abc");
    pro_handle *file = open_in(folder, "file", PRO_OPEN_WRITE | PRO_OPEN_DATA_SYNC);
    CHECK(fcntl((int)pro_handle_fd(file), F_GETFL) & O_DSYNC);
    int faulty = open("/proc/self/mem", O_WRONLY | O_CLOEXEC); /* nothing is at address 0 */
    if (faulty < 0)
        SKIP("there is no file whose writes give EIO");
    CHECK_ERROR(run_against(file, faulty, pro_write_at(file, "x", 1, 0)), PRO_EIO);
    GIVES(pro_write_at(file, "x", 1, 0), PRO_EUNSYNCED);
    GIVES(pro_writev(file, &(pro_iovec){(char[]){'x'}, 1}, 1), PRO_EUNSYNCED);
    GIVES(pro_copy_range(source, 0, file, 0, 1), PRO_EUNSYNCED);
    GIVES(pro_sync(file), PRO_EUNSYNCED);
    expect_file_text(folder, "file", "abc");
}

TEST(sync, a_write_that_syncs_and_finds_no_space_fails_later_syncs_but_not_writes) {
    pro_handle *folder = make_folder(loop, "folder");
    pro_handle *file =
        open_in(folder, "file", PRO_OPEN_WRITE | PRO_OPEN_CREATE | PRO_OPEN_DATA_SYNC);
    int full = open("/dev/full", O_WRONLY | O_CLOEXEC);
    if (full < 0)
        SKIP("there is no /dev/full");
    CHECK_ERROR(run_against(file, full, pro_write_at(file, "x", 1, 0)), PRO_ENOSPC);
    GIVES(pro_sync_data(file), PRO_EUNSYNCED);
    CHECK_BYTES(RUN(pro_write_at(file, "x", 1, 0)), 1);
    GIVES(pro_sync(file), PRO_EUNSYNCED);
    expect_file_text(folder, "file", "x");
}

static pro_handle *folder_with_old_file(pro_loop *loop) {
    pro_handle *folder = make_folder(loop, "folder");
    put_text(folder, "file", "old");
    return folder;
}

static void expect_only(pro_handle *folder, const char *text) {
    expect_file_text(folder, "file", text);
    CHECK_EQ(count_entries(folder), 1);
}

TEST(replace, syncs_the_data_before_the_rename_and_the_directory_after) {
    need_real_system("fsync");
    pro_handle *folder = folder_with_old_file(loop);
    disk.watched = test_path("folder/file");
    DOES(pro_replace_file(folder, "file", "the new", 7, 0600));
    /* A file that had no name at first is synced again once it has. */
    int last = disk.seen[1].subject.st_nlink ? 2 : 3;
    CHECK_EQ(disk.calls, last);
    CHECK(disk.seen[last - 1].subject.st_nlink == 1 && disk.seen[last - 1].watched.st_size == 3);
    CHECK_EQ(disk.seen[1].subject.st_ino, info_at(folder, "file").inode);
    CHECK(disk.seen[1].subject.st_size == 7 && disk.seen[1].watched.st_size == 3);
    CHECK_EQ(disk.seen[last].subject.st_ino, info_of(folder).inode);
    CHECK_EQ(disk.seen[last].watched.st_size, 7);
}

TEST(replace, a_failed_sync_says_which_version_is_in_place) {
    need_real_system("fsync");
    pro_handle *folder = folder_with_old_file(loop);
    DOES(pro_replace_file(folder, "file", "old", 3, 0600));
    int syncs = disk.calls;
    for (int failing = 1; failing < syncs; failing++) {
        disk.failing = disk.calls + failing;
        GIVES(pro_replace_file(folder, "file", "new", 3, 0600), PRO_EIO);
        expect_only(folder, "old");
    }
    disk.failing = disk.calls + syncs;
    pro_result replaced = RUN(pro_replace_file(folder, "file", "new", 3, 0600));
    CHECK_ERROR(replaced, PRO_EUNSYNCED);
    CHECK_EQ(replaced.native, EIO);
    expect_only(folder, "new");
}

TEST(replace, has_nothing_to_leave_behind_while_it_syncs) {
    pro_handle *folder = folder_with_old_file(loop);
    keep(run_or_skip(loop, pro_open_at(folder, ".", PRO_OPEN_WRITE | PRO_OPEN_UNNAMED, 0, NULL))
             .handle);
    probe *replacing = start_held(loop, pro_replace_file(folder, "file", "new", 3, 0600));
    expect_only(folder, "old");
    CHECK_EQ(sem_post(&disk.released), 0);
    CHECK_BYTES(finish(replacing), 3);
    expect_only(folder, "new");
}

TEST(replace, a_cancel_before_the_rename_leaves_the_old_file) {
    pro_handle *folder = folder_with_old_file(loop);
    probe *replacing = start_held(loop, pro_replace_file(folder, "file", "new", 3, 0600));
    pro_cancel(&replacing->op);
    CHECK_EQ(sem_post(&disk.released), 0);
    CHECK_ERROR(finish(replacing), PRO_ECANCELED);
    expect_only(folder, "old");
}

TEST(sync, a_copy_or_a_directory_that_cannot_be_synced_fails) {
    need_real_system("fsync");
    pro_handle *folder = folder_with_old_file(loop);
    disk.failing = 1;
    GIVES(pro_copy_file(folder, "file", folder, "copy", PRO_COPY_SYNC), PRO_EIO);
    expect_only(folder, "old");
    disk.failing = 2;
    GIVES(pro_sync_directory(folder, "."), PRO_EIO);
}
