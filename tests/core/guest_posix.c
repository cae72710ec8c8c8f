/* Rule 10: a polite guest in its process, whatever that process does. */
#include "support/common.h"
#include "support/posix.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>

static bool is_blocked(int number) {
    sigset_t set;
    CHECK_EQ(pthread_sigmask(SIG_SETMASK, NULL, &set), 0);
    return sigismember(&set, number);
}

static void write_in_every_way(pro_handle *to, pro_handle *file) {
    pro_loop *loop = pro_handle_loop(to);
    pro_request writes[] = {pro_write(to, "x", 1),
                            pro_write(to, test_pattern(MIB), MIB),
                            pro_writev(to, (pro_iovec[]){{"a", 1}, {"b", 1}}, 2),
                            pro_send(to, buffer_with(loop, "x")),
                            pro_send_file(to, file, 0, 1),
                            pro_send_file(to, file, 0, MIB)};
    for (size_t i = 0; i < COUNT_OF(writes); i++) {
        int error = pro_block_on(loop, writes[i]).error;
        CHECK_ERROR(error, error == PRO_ECONNRESET ? PRO_ECONNRESET : PRO_EPIPE);
    }
}

TEST(guest, writing_to_a_vanished_reader_raises_no_sigpipe) {
    CHECK(signal(SIGPIPE, SIG_DFL) != SIG_ERR);
    CHECK(!is_blocked(SIGPIPE));
    pro_handle *file = file_with(loop, "file", test_pattern(MIB), MIB);
    int fds[2];
    CHECK_EQ(pipe(fds), 0);
    test_pair blocking = {adopt(loop, fds[0], PRO_ADOPT_OWN), adopt(loop, fds[1], PRO_ADOPT_OWN)};
    test_pair pairs[] = {narrow_pair(loop), unix_pair(loop), pipe_pair(loop), blocking};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        probe *under_way = stalled_write(pairs[i], test_pattern(STALL_SIZE));
        CHECK_OK(pro_block_on(loop, pro_close(pairs[i].near)));
        CHECK(finish(under_way).error == PRO_EPIPE || under_way->result.error == PRO_ECONNRESET);
        write_in_every_way(pairs[i].far, file);
    }
    CHECK(!is_blocked(SIGPIPE));
    CHECK(signal(SIGPIPE, SIG_DFL) == SIG_DFL);
}

TEST(guest, a_sigpipe_of_the_programs_own_stays_pending) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGPIPE);
    CHECK_EQ(pthread_sigmask(SIG_BLOCK, &set, NULL), 0);
    CHECK_EQ(raise(SIGPIPE), 0);
    test_pair pair = pipe_pair(loop);
    CHECK_OK(pro_block_on(loop, pro_close(pair.near)));
    CHECK_GIVES(loop, pro_write(pair.far, "x", 1), PRO_EPIPE);
    CHECK_EQ(sigpending(&set), 0);
    CHECK(is_blocked(SIGPIPE) && sigismember(&set, SIGPIPE));
}

static atomic_uint interruptions;
static atomic_bool enough;

static void note_signal(int number) {
    (void)number;
    interruptions++;
}

/* Bounded, since on a slow machine the signals can leave their target no time for anything else. */
static void interrupt(void *target) {
    for (; !enough && interruptions < 1000; nap())
        CHECK_EQ(pthread_kill(*(pthread_t *)target, SIGUSR1), 0);
}

TEST(guest, interrupted_calls_never_show) {
    CHECK_EQ(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = note_signal}, NULL), 0);
    pthread_t self = pthread_self();
    test_thread *thread = thread_start(interrupt, &self);
    const char *data = test_pattern(MIB);
    test_pair pair = pipe_pair(loop);
    while (interruptions < 100) {
        pro_time before = pro_now();
        CHECK_OK(pro_block_on(loop, pro_sleep(10 * MS)));
        CHECK_GE(pro_now() - before, 10 * MS);
        probe *writing = start(loop, pro_write(pair.far, data, MIB));
        expect_bytes(pair.near, data, MIB);
        CHECK_OK(finish(writing));
    }
    enough = true;
    thread_join(thread);
}

static pro_result report_signal_mask(pro_job *job, void *arg) {
    (void)job, (void)arg;
    return (pro_result){.number = is_blocked(SIGINT) && is_blocked(SIGUSR1)};
}

TEST(guest, workers_take_no_signals) {
    CHECK_EQ(pro_block_on(loop, pro_work(report_signal_mask, NULL)).number, 1);
    CHECK(!is_blocked(SIGINT));
}

BARE_TEST(guest, every_descriptor_closes_on_exec) {
    enum {
        LIMIT = 256
    };
    bool inherited[LIMIT];
    for (int fd = 0; fd < LIMIT; fd++)
        inherited[fd] = fcntl(fd, F_GETFD) != -1;
    pro_loop *loop = test_loop(NULL);
    pro_handle *listener = tcp_listener(loop);
    probe *accepting = start(loop, pro_accept_each(listener));
    pro_pause(&accepting->op);
    connect_to(loop, listener);
    pro_handle *socket = unix_pair(loop).near;
    start(loop, pro_recv(socket));
    start(loop, pro_ready(adopt(loop, (int)pro_handle_fd(socket), 0), PRO_READABLE));
    pipe_pair(loop);
    udp_socket(loop);
    test_pair pair = narrow_pair(loop);
    start(loop, pro_send_file(pair.far, file_with(loop, "file", test_pattern(MIB), MIB), 0, MIB));
    CHECK_OK(pro_block_on(loop, pro_ready(pair.near, PRO_READABLE)));
    for (int fd = 0; fd < LIMIT; fd++)
        if (!inherited[fd] && fcntl(fd, F_GETFD) == 0)
            FAIL("descriptor %d would survive an exec", fd);
}

TEST(accept, out_of_descriptors_it_waits_without_spinning_and_then_resumes) {
    enum {
        CLIENTS = 100,
        ROOM = 32
    };
    allow_descriptors(CLIENTS + 1 + ROOM);
    pro_handle *listener = tcp_listener(loop);
    pro_handle *clients[CLIENTS];
    for (size_t i = 0; i < CLIENTS; i++)
        clients[i] = connect_to(loop, listener);
    for (size_t i = 0; i < ROOM; i++)
        open_handle(loop, pro_accept(listener));
    CHECK_GIVES(loop, pro_timeout(pro_accept(listener), 30 * MS), PRO_ETIMEDOUT);
    pro_address address = address_of(listener);
    CHECK_GIVES(loop, pro_connect_to(&address, NULL), PRO_EMFILE);
    probe *accepting = start(loop, pro_accept_each(listener));
    CHECK_LE(turns_during(loop, 200 * MS), 100);
    CHECK_EQ(accepting->results + accepting->finals, 0);
    for (size_t i = 0; i < CLIENTS; i++)
        pro_handle_close(clients[i]);
    RUN_UNTIL(loop, accepting->results == CLIENTS - ROOM || accepting->finals);
    CHECK_EQ(accepting->finals, 0);
    allow_descriptors(64);
}

BARE_TEST(guest, a_loop_without_descriptors_fails_cleanly) {
    pro_loop_options options = test_options(NULL);
    pro_loop *loop = NULL;
    for (size_t room = 0; !loop; room++) {
        allow_descriptors(room);
        pro_reason why;
        if (pro_loop_create(&loop, &options, &why))
            CHECK_CONTAINS(why.text, "open files");
    }
    CHECK_OK(pro_block_on(loop, pro_sleep(MS)));
    CHECK_OK(pro_loop_destroy(loop));
    allow_descriptors(64);
}

static void use_loops_in_child(void *arg) {
    probe *inherited = arg;
    pro_loop *old = inherited->loop;
    CHECK_ERROR(pro_loop_run(old), PRO_EFORKED);
    CHECK_ERROR(pro_loop_run_once(old, 0), PRO_EFORKED);
    CHECK_GIVES(old, pro_nop(), PRO_EFORKED);
    CHECK_ERROR(pro_submit(old, &(pro_op){0}, pro_nop(), NULL, NULL), PRO_EFORKED);
    CHECK_ERROR(pro_loop_destroy(old), PRO_EFORKED);
    pro_loop *loop = test_loop(NULL);
    test_pair pair = tcp_pair(loop);
    send_text(pair.far, "child");
    expect_text(pair.near, "child");
    CHECK_OK(pro_loop_destroy(loop));
}

TEST(fork, the_child_is_refused_the_old_loop_and_can_make_a_new_one) {
    test_pair pair = tcp_pair(loop);
    probe *receiving = start(loop, pro_recv_each(pair.near));
    settle(loop);
    in_child(use_loops_in_child, receiving);
    send_text(pair.far, "parent");
    RUN_UNTIL(loop, receiving->bytes == 6);
}

typedef struct inheritance {
    probe *receiving;
    pro_handle *idle;
} inheritance;

static void tidy_up_in_child(void *arg) {
    inheritance *parents = arg;
    pro_cancel(&parents->receiving->op);
    pro_handle_release(parents->idle);
}

TEST(fork, a_child_that_tidies_up_does_not_disturb_the_parent) {
    test_pair busy = unix_pair(loop);
    test_pair idle = unix_pair(loop);
    CHECK_GIVES(loop, pro_timeout(pro_recv(idle.near), MS), PRO_ETIMEDOUT);
    inheritance parents = {start(loop, pro_recv_each(busy.near)), idle.near};
    settle(loop);
    in_child(tidy_up_in_child, &parents);
    probe *receiving = start(loop, pro_recv_each(idle.near));
    settle(loop);
    send_text(busy.far, "x");
    send_text(idle.far, "x");
    RUN_UNTIL(loop, parents.receiving->bytes == 1 && receiving->bytes == 1);
}

static void drop_privileges_midway(void *arg) {
    enum {
        NOBODY = 65534
    };
    (void)arg;
    pro_loop *loop = test_loop(NULL);
    file_with(loop, "for root", "x", 1);
    CHECK(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    pro_file_info info;
    CHECK_OK(pro_block_on(loop, pro_stat_handle(file_with(loop, "created", "x", 1), &info)));
    CHECK_EQ(info.owner, NOBODY);
    CHECK_GIVES(loop, pro_open(test_path("for root"), 0, 0), PRO_EACCES);
}

BARE_TEST(privileges, once_dropped_they_are_gone_for_the_loop_too) {
    if (geteuid() != 0)
        SKIP("only root has privileges to drop");
    CHECK_EQ(chmod(test_path("."), 0777), 0);
    in_child(drop_privileges_midway, NULL);
}

BARE_TEST(backend, options_come_before_the_environment_and_that_before_the_default) {
    CHECK_EQ(setenv("PROACTOR_BACKEND", "abacus", 1), 0);
    pro_loop *loop;
    pro_reason why;
    CHECK_ERROR(pro_loop_create(&loop, NULL, &why), PRO_EBACKEND);
    CHECK_CONTAINS(why.text, "abacus");
    CHECK_CONTAINS(why.text, "PROACTOR_BACKEND");
    pro_loop_info info = pro_loop_describe(test_loop(&(pro_loop_options){.backend = "poll"}));
    CHECK_TEXT(info.chosen_by, "options");
    CHECK(!info.fallback_cause && !info.fallback_advice);
    CHECK_EQ(setenv("PROACTOR_BACKEND", "poll", 1), 0);
    info = pro_loop_describe(test_loop(NULL));
    CHECK_TEXT(info.backend, "poll");
    CHECK_TEXT(info.chosen_by, "PROACTOR_BACKEND");
    CHECK_EQ(setenv("PROACTOR_BACKEND", "", 1), 0);
    CHECK_TEXT(pro_loop_describe(test_loop(NULL)).chosen_by, "default");
}

TEST(backend, is_the_one_under_test) {
    const char *wanted = getenv("PROACTOR_BACKEND");
    if (!wanted || !*wanted)
        SKIP("PROACTOR_BACKEND is not set");
    CHECK_TEXT(pro_loop_describe(loop).backend, wanted);
}
