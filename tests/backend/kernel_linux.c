/* What only Linux has: seccomp, abstract sockets, and threads that can be counted. */
#include "support/common.h"
#include "support/posix.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

/* Makes one system call fail in this process, as a container's profile would. */
static void deny(unsigned call, unsigned error) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {COUNT_OF(steps), steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
        SKIP("seccomp filters are not available");
}

static void check_falls_back_without(unsigned call, unsigned error) {
    if (strcmp(pro_backend_name(0), "uring") != 0)
        SKIP("this build has no io_uring backend");
    deny(call, error);
    CHECK_EQ(unsetenv("PROACTOR_BACKEND"), 0);
    pro_loop *loop = test_loop(NULL);
    pro_loop_info info = pro_loop_describe(loop);
    CHECK_TEXT(info.backend, "epoll");
    CHECK_CONTAINS(info.fallback_cause, "io_uring");
    CHECK(info.fallback_advice && *info.fallback_advice);
    test_pair pair = tcp_pair(loop);
    send_text(pair.far, "works");
    expect_text(pair.near, "works");
    pro_reason why;
    CHECK_ERROR(pro_loop_create(&loop, &(pro_loop_options){.backend = "uring"}, &why),
                PRO_EBACKEND);
    CHECK_CONTAINS(why.text, "io_uring");
}

BARE_TEST(container, a_forbidden_io_uring_falls_back_unless_it_was_asked_for) {
    check_falls_back_without(SYS_io_uring_setup, EPERM);
}

BARE_TEST(container, a_missing_io_uring_falls_back_unless_it_was_asked_for) {
    check_falls_back_without(SYS_io_uring_setup, ENOSYS);
}

TEST(socket, serves_over_an_abstract_name) {
    char name[64];
    char text[PRO_ADDRESS_TEXT_SIZE];
    (void)snprintf(name, sizeof name, "unix:@proactor-test-%d", (int)getpid());
    pro_handle *listener = open_handle(loop, pro_listen(name, NULL));
    pro_address address = address_of(listener);
    CHECK_TEXT(pro_address_format(&address, text), name);
    address = address_of(connect_to(loop, listener));
    CHECK_TEXT(pro_address_format(&address, text), "unix:");
}

BARE_TEST(address, keeps_an_ipv6_zone) {
    pro_address address;
    char text[PRO_ADDRESS_TEXT_SIZE];
    CHECK_OK(pro_address_parse(&address, "[fe80::1%lo]:80"));
    CHECK_TEXT(pro_address_format(&address, text), "[fe80::1%lo]:80");
}

/* The rest of the line that starts with `label`, which lasts until the next call. */
static const char *proc_entry(const char *path, const char *label) {
    static char line[256];
    FILE *file = fopen(path, "re");
    CHECK(file);
    do
        CHECK(fgets(line, sizeof line, file));
    while (strncmp(line, label, strlen(label)) != 0);
    CHECK_EQ(fclose(file), 0);
    return line + strlen(label);
}

/* io_uring's workers are among them. */
static long thread_count(void) {
    return strtol(proc_entry("/proc/self/status", "Threads:"), NULL, 10);
}

static bool nothing_is_in_iowait(void) {
    return strtol(proc_entry("/proc/stat", "procs_blocked "), NULL, 10) == 0;
}

typedef struct sleep_watch {
    char status_path[64]; /* of the loop's thread */
    pro_inbox *inbox;
    unsigned looks;
    unsigned clear_looks;
} sleep_watch;

static void look_at_the_sleeper(void *arg) {
    sleep_watch *watch = arg;
    WAIT_UNTIL(*proc_entry(watch->status_path, "State:\t") == 'S');
    nap();
    watch->clear_looks += nothing_is_in_iowait();
    CHECK_OK(pro_post(watch->inbox, count_post, &watch->looks));
}

/* The kernel counts iowait only for the whole machine. If the loop added to it, the count could be
 * zero while the loop is awake, but never while it sleeps. */
TEST(run, an_idle_server_does_not_count_as_waiting_for_a_disk) {
    pro_loop_info info = pro_loop_describe(loop);
    if (info.ring_entries && !(info.features & PRO_FEATURE_NO_IOWAIT))
        SKIP("this ring cannot turn iowait off");
    start(loop, pro_accept_each(tcp_listener(loop)));
    settle(loop);
    sleep_watch watch = {.inbox = pro_loop_inbox(loop)};
    (void)snprintf(watch.status_path, sizeof watch.status_path, "/proc/self/task/%ld/status",
                   syscall(SYS_gettid));
    unsigned clear_while_awake = 0;
    for (unsigned round = 1; round <= 500 && watch.clear_looks < 5; round++) {
        clear_while_awake += nothing_is_in_iowait();
        CHECK_LE(clear_while_awake, 100);
        test_thread *watcher = thread_start(look_at_the_sleeper, &watch);
        RUN_UNTIL(loop, watch.looks == round);
        thread_join(watcher);
    }
    pro_inbox_release(watch.inbox);
    if (watch.clear_looks < 5)
        SKIP("this machine is always waiting for its disks");
}

BARE_TEST(workers, stay_under_their_cap_beside_two_hundred_stalled_transfers) {
    enum {
        STALLED = 200,
        CAP = 4,
        WRITERS = 32
    };
    allow_descriptors(5 * STALLED + 64);
    long before = thread_count();
    pro_loop *loop = test_loop(&(pro_loop_options){.file_threads = CAP});
    const char *data = test_pattern(STALL_SIZE);
    pro_handle *source = file_with(loop, "source", data, STALL_SIZE);
    for (size_t i = 0; i < STALLED; i++) {
        test_pair pair = narrow_pair(loop);
        start(loop, pro_send_file(pair.far, source, 0, STALL_SIZE));
        CHECK_OK(pro_block_on(loop, pro_ready(pair.near, PRO_READABLE)));
    }
    pro_handle *log = file_with(loop, "log", "", 0);
    test_pair pair = tcp_pair(loop);
    for (int round = 0; round < 10; round++) {
        probe *writes[WRITERS];
        for (size_t i = 0; i < WRITERS; i++)
            writes[i] = start(loop, pro_write_at(log, data, 16 * KIB, i * 16 * KIB));
        probe *sending = start(loop, pro_send_file(pair.far, source, 0, 256 * KIB));
        expect_bytes(pair.near, data, 256 * KIB);
        CHECK_OK(finish(sending));
        for (size_t i = 0; i < WRITERS; i++)
            CHECK_OK(finish(writes[i]));
        CHECK_LE(pro_loop_get_stats(loop).worker_threads, CAP);
        /* The library's, the kernel's two kinds, its polling thread and a sanitizer's. */
        bool capped = pro_loop_describe(loop).features & PRO_FEATURE_WORKER_CAP;
        if (capped || !pro_loop_describe(loop).ring_entries)
            CHECK_LE(thread_count() - before, 3 * CAP + 2);
    }
}

BARE_TEST(container, a_ring_that_cannot_be_entered_falls_back) {
    check_falls_back_without(SYS_io_uring_enter, EPERM);
}

BARE_TEST(container, a_ring_that_takes_no_registration_falls_back) {
    check_falls_back_without(SYS_io_uring_register, EPERM);
}

static void lose_a_completion(void *unused) {
    (void)unused;
    pro_loop *loop = test_loop(NULL);
    start(loop, pro_read(unix_pair(loop).near, test_alloc(1), 1));
    settle(loop);
    deny(SYS_io_uring_enter, EBADR);
    int error = 0;
    while (!error)
        error = pro_loop_run_once(loop, AN_HOUR);
    CHECK_EQ(error, PRO_ENOMEM);
    CHECK_ERROR(pro_loop_run_once(loop, 0), PRO_ENOMEM); /* this one does not ask the kernel */
    CHECK_ERROR(pro_loop_destroy(loop), PRO_ENOMEM);
}

/* In a child, because such a loop cannot be freed. */
TEST(ring, that_has_lost_a_completion_fails_for_good) {
    if (!pro_loop_describe(loop).ring_entries)
        SKIP("this backend has no ring");
    deny(SYS_acct, EPERM); /* only to skip here, if the child could not filter */
    in_child(lose_a_completion, NULL);
}

BARE_TEST(container, opening_beneath_holds_without_openat2) {
    deny(SYS_openat2, ENOSYS);
    check_opens_only_beneath(test_loop(NULL));
}

BARE_TEST(container, sleeps_work_without_epoll_pwait2) {
    deny(SYS_epoll_pwait2, ENOSYS);
    pro_loop *loop = test_loop(NULL);
    CHECK_LE(turns_during(loop, 1500 * PRO_MICROSECOND), 5);
}

/* As kqueue does for some terminals. */
TEST(adopt, what_the_demultiplexer_refuses_goes_to_a_worker_or_fails_alone) {
    if (strcmp(pro_loop_describe(loop).backend, "epoll") != 0)
        SKIP("only epoll can be made to refuse one");
    test_pair watched = unix_pair(loop);
    test_pair refused = unix_pair(loop);
    probe *receiving = start(loop, pro_recv_each(watched.near));
    int fds[2];
    CHECK_EQ(pipe(fds), 0);
    deny(SYS_epoll_ctl, EPERM);

    char byte = 0;
    probe *reading = start(loop, pro_read(adopt(loop, fds[0], PRO_ADOPT_OWN), &byte, 1));
    CHECK_GIVES(loop, pro_recv(refused.near), pro_error_from_native(EPERM));
    send_text(watched.far, "x");
    RUN_UNTIL(loop, receiving->bytes == 1);
    CHECK_QUIET(loop);
    CHECK_EQ(reading->finals, 0);
    CHECK_EQ(write(fds[1], "y", 1), 1);
    CHECK_BYTES(finish(reading), 1);
    CHECK_EQ(byte, 'y');
    CHECK_EQ(close(fds[1]), 0);
}

static void evict(pro_handle *file) {
    CHECK_OK(pro_block_on(pro_handle_loop(file), pro_sync(file)));
    CHECK_EQ(posix_fadvise((int)pro_handle_fd(file), 0, 0, POSIX_FADV_DONTNEED), 0);
}

TEST(file, one_that_is_not_cached_is_read_and_sent_whole) {
    const char *data = test_pattern(STALL_SIZE);
    pro_handle *file = file_with(loop, "file", data, STALL_SIZE);
    char *got = test_alloc(MIB);
    evict(file);
    CHECK_BYTES(pro_block_on(loop, pro_read_at(file, got, 1, 0)), 1);
    CHECK_BYTES(pro_block_on(loop, pro_read_at(file, got, MIB, 0)), MIB);
    CHECK_MEMORY(got, data, MIB);
    evict(file);
    test_pair pair = narrow_pair(loop);
    probe *sending = start(loop, pro_send_file(pair.far, file, 0, STALL_SIZE));
    CHECK_OK(pro_block_on(loop, pro_ready(pair.near, PRO_READABLE)));
    CHECK_LE(turns_during(loop, 100 * MS), 100);
    expect_bytes(pair.near, data, STALL_SIZE);
    CHECK_BYTES(finish(sending), STALL_SIZE);
}

TEST(read, goes_on_past_urgent_data_without_new_traffic) {
    test_pair pair = tcp_pair(loop);
    probe *receiving = start(loop, pro_recv_each(pair.near));
    settle(loop);
    CHECK_EQ(send((int)pro_handle_fd(pair.far), "ab!", 3, MSG_OOB), 3);
    CHECK_EQ(send((int)pro_handle_fd(pair.far), "cd", 2, 0), 2);
    RUN_UNTIL(loop, receiving->bytes == 4);
}

TEST(file, an_offset_works_only_on_a_device_that_can_seek) {
    uint64_t word = 1;
    pro_handle *counter = adopt(loop, eventfd(1, EFD_CLOEXEC), PRO_ADOPT_OWN);
    CHECK_GIVES(loop, pro_read_at(counter, &word, sizeof word, 8), PRO_ESPIPE);
    CHECK_GIVES(loop, pro_write_at(counter, &word, sizeof word, 8), PRO_ESPIPE);
    pro_handle *zeros = open_handle(loop, pro_open("/dev/zero", PRO_OPEN_READ, 0));
    CHECK_BYTES(pro_block_on(loop, pro_read_at(zeros, &word, sizeof word, 8)), sizeof word);
    CHECK_EQ(word, 0);
}

static pro_handle *unix_datagram_socket(pro_loop *loop, const char *role) {
    char name[64];
    (void)snprintf(name, sizeof name, "unix:@proactor-test-%s-%d", role, (int)getpid());
    return open_handle(loop, pro_listen(name, &(pro_socket_options){.datagram = true}));
}

/* The sender's own buffer stays empty, so it always polls as writable. */
TEST(datagram, a_send_to_a_full_unix_socket_waits_without_spinning) {
    pro_handle *receiver = unix_datagram_socket(loop, "receiver");
    pro_handle *sender = unix_datagram_socket(loop, "sender");
    pro_address address = address_of(receiver);
    size_t queued = 0;
    for (ssize_t sent = 0; sent >= 0; queued += sent > 0) {
        int filler = socket(AF_UNIX, SOCK_DGRAM, 0);
        sent = sendto(filler, "a", 1, MSG_DONTWAIT, (void *)address.native, address.size);
        CHECK(sent == 1 || errno == EAGAIN);
        close(filler);
    }
    CHECK_GIVES(loop, pro_timeout(pro_send_to(sender, "x", 1, &address), 5 * MS), PRO_ETIMEDOUT);
    probe *sending = start(loop, pro_send_to(sender, "b", 1, &address));
    CHECK_LE(turns_during(loop, 50 * MS), 250);
    while (queued--)
        expect_text(receiver, "a");
    CHECK_BYTES(finish(sending), 1);
    expect_text(receiver, "b");
}
