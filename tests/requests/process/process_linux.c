/* What only Linux does to child processes, or lets a test arrange. */
#include "support/group.h"
#include "support/posix.h"

#include <dirent.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static pro_process *launch(pro_loop *loop, const char *const *words, pro_process_options options) {
    pro_result started = pro_block_on(loop, pro_process_start(words, &options));
    if (started.error == PRO_ENOENT)
        SKIP("a program that the test runs is not installed");
    CHECK_OK(started);
    return started.pointer;
}

/* The library names its threads. Those of io_uring and the sanitizers do not count. */
static size_t library_threads(void) {
    DIR *tasks = opendir("/proc/self/task");
    CHECK(tasks);
    size_t count = 0;
    for (const struct dirent *task; (task = readdir(tasks));) {
        char path[300];
        char name[16] = "";
        (void)snprintf(path, sizeof path, "/proc/self/task/%s/comm", task->d_name);
        int fd = open(path, O_RDONLY | O_CLOEXEC);
        count += read(fd, name, sizeof name) > 0 && strncmp(name, "proactor-", 9) == 0;
        close(fd);
    }
    closedir(tasks);
    return count;
}

TEST(process, the_end_of_its_loop_is_not_its_parents_death) {
    test_pair input = pipe_pair(loop);
    test_pair output = pipe_pair(loop);
    pro_loop *brief = test_loop(NULL);
    pro_process_options options = {
        .input = {PRO_STDIO_HANDLE,
                  adopt(brief, dup((int)pro_handle_fd(input.near)), PRO_ADOPT_OWN)},
        .output = {PRO_STDIO_HANDLE,
                   adopt(brief, dup((int)pro_handle_fd(output.far)), PRO_ADOPT_OWN)}};
    pro_handle_close(output.far);
    pro_process_release(launch(brief, WORDS("setpriv", "--pdeathsig", "KILL", "cat"), options));
    send_text(input.far, "before");
    expect_text(output.near, "before");

    CHECK_OK(pro_loop_destroy(brief));
    turns_during(loop, 10 * PRO_MILLISECOND);
    send_text(input.far, "after");
    expect_text(output.near, "after");
    pro_handle_close(input.far);
    SLEEP_UNTIL(loop, library_threads() == 0);
}

TEST(process, a_program_that_is_still_open_for_writing_is_refused_in_the_end) {
    static const char script[] = "#!/bin/sh\n";
    const char *path = test_path("script");
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0700);
    CHECK_EQ(write(fd, script, sizeof script - 1), sizeof script - 1);
    CHECK_ERROR(pro_block_on(loop, pro_process_start(WORDS(path), NULL)), PRO_EBUSY);
    close(fd);
    pro_process *child = launch(loop, WORDS(path), (pro_process_options){0});
    CHECK_EQ(number_from(loop, pro_process_wait(child, NULL)), 0);
    pro_process_release(child);
}

/* As on a kernel before 6.9. It holds for the threads that start afterwards. */
static void refuse_signals_through_pidfds(void) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_pidfd_send_signal, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog filter = {.len = COUNT_OF(steps), .filter = steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
        SKIP("seccomp is not available");
}

static pro_process *run_leader(pro_loop *loop, const char *command) {
    pro_process_options options = {
        .output.mode = PRO_STDIO_PIPE, .own_process_group = true, .kill_on_release = true};
    pro_process *leader = launch(loop, WORDS("/bin/sh", "-c", command), options);
    CHECK_EQ(number_from(loop, pro_process_wait(leader, NULL)), 0);
    return leader;
}

TEST(process, without_a_pidfd_for_its_group_a_leader_keeps_its_id_until_it_is_released) {
    refuse_signals_through_pidfds();
    pro_process *leader = run_leader(loop, "sleep 100 &");
    id_t id = (id_t)pro_process_id(leader);
    pro_handle *output = keep(pro_handle_retain(pro_process_output(leader)));
    siginfo_t info;
    CHECK_EQ(waitid(P_PID, id, &info, WEXITED | WNOHANG | WNOWAIT), 0);
    pro_process_release(leader);
    CHECK_EQ(waitid(P_PID, id, &info, WEXITED | WNOHANG | WNOWAIT), -1);
    CHECK_ERROR(pro_block_on(loop, pro_recv(output)), PRO_EOF);
}

static void expect_reused_id_to_be_spared(pro_loop *loop) {
    pro_process *leader = run_leader(loop, ":");
    pid_t id = (pid_t)pro_process_id(leader);
    waitpid(id, NULL, WNOHANG); /* like a program that reaps every child */
    struct clone_args same_id = {
        .exit_signal = SIGCHLD, .set_tid = (uintptr_t)&id, .set_tid_size = 1};
    long successor = syscall(SYS_clone3, &same_id, sizeof same_id);
    if (successor == 0) {
        alarm(TEST_TIME_LIMIT_SECONDS);
        for (;;)
            pause();
    }
    if (successor < 0) {
        pro_process_release(leader);
        SKIP("choosing a process id takes a privilege");
    }
    CHECK_EQ(setpgid(id, id), 0);
    CHECK_ERROR(pro_process_kill(leader, PRO_SIGKILL), PRO_ESRCH);
    pro_process_release(leader);
    CHECK_EQ(kill(id, SIGSTOP), 0);
    int status;
    CHECK_EQ(waitpid(id, &status, WUNTRACED), id);
    CHECK(WIFSTOPPED(status));
    CHECK_EQ(kill(id, SIGKILL), 0);
    CHECK_EQ(waitpid(id, &status, 0), id);
}

TEST(process, a_later_group_with_the_same_id_is_spared) {
    expect_reused_id_to_be_spared(loop);
    refuse_signals_through_pidfds();
    expect_reused_id_to_be_spared(test_loop(NULL));
}
