/* Child processes. The children are the system's own sh, cat, printf and sleep. */
#include "support/group.h"
#include "support/posix.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define SHELL(...) WORDS("/bin/sh", "-c", __VA_ARGS__)
#define PIPED                                                                                      \
    { PRO_STDIO_PIPE, NULL }
#define SLEEPER WORDS("sleep", "100")

static pro_process *launch(pro_loop *loop, const char *const *words, pro_process_options options) {
    pro_result started = pro_block_on(loop, pro_process_start(words, &options));
    CHECK_OK(started);
    return started.pointer;
}

/* A `cat`, which ends when its input is closed. */
static pro_process *launch_cat(pro_loop *loop) {
    return launch(loop, WORDS("cat"), (pro_process_options){.input = PIPED, .output = PIPED});
}

static void expect_exit(pro_loop *loop, pro_process *child, int code) {
    CHECK_EQ(number_from(loop, pro_process_wait(child, NULL)), code);
    pro_process_release(child);
}

static void expect_all(pro_handle *stream, const char *expected) {
    pro_result text = pro_block_on(pro_handle_loop(stream), pro_read_to_end(stream, 0));
    CHECK_OK(text);
    CHECK_TEXT(text.pointer, expected);
    pro_result_release(&text);
}

static void expect_output(pro_loop *loop, const char *const *words, pro_process_options options,
                          const char *expected) {
    options.output.mode = PRO_STDIO_PIPE;
    pro_process *child = launch(loop, words, options);
    expect_all(pro_process_output(child), expected);
    expect_exit(loop, child, 0);
}

static void expect_refusal(pro_loop *loop, const char *const *words, pro_process_options options,
                           int error) {
    CHECK_ERROR(pro_block_on(loop, pro_process_start(words, &options)), error);
}

static const char *make_file(pro_loop *loop, const char *name, const char *text, mode_t mode) {
    const char *path = test_path(name);
    CHECK_OK(pro_block_on(loop, pro_write_file(path, text, strlen(text))));
    CHECK_EQ(chmod(path, mode), 0);
    return path;
}

/* A zombie counts as a child. */
static bool has_children(void) {
    siginfo_t child;
    return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 || errno != ECHILD;
}

/* What it starts with */

TEST(process, arguments_are_copied_and_arrive_untouched) {
    char word[] = "two words";
    probe *starting =
        start(loop, pro_process_start(WORDS("printf", "[%s]", word, "", "$HOME;*'\"", "\xc3\xa9\n"),
                                      &(pro_process_options){.output = PIPED}));
    memset(word, 'x', sizeof word - 1);
    CHECK_OK(finish(starting));
    pro_process *child = starting->result.pointer;
    CHECK(!pro_process_input(child) && !pro_process_errors(child));
    expect_all(pro_process_output(child), "[two words][][$HOME;*'\"][\xc3\xa9\n]");
    pro_result_release(&starting->result);
    SLEEP_UNTIL(loop, !has_children());
}

TEST(process, the_environment_is_inherited_changed_or_replaced) {
    CHECK(!setenv("KEPT", "1", 1) && !setenv("KEPT_NOT", "2", 1) && !setenv("SET", "3", 1));
    pro_process_options options = {.environment = WORDS("KEPT_NOT", "SET=a", "SET=b=c", "NEW=")};
    expect_output(loop, SHELL("echo $KEPT ${KEPT_NOT-unset} $SET [${NEW-unset}]"), options,
                  "1 unset b=c []\n");
    options.empty_environment = true;
    expect_output(loop, SHELL("echo ${KEPT-unset} $SET"), options, "unset b=c\n");
    CHECK_TEXT(getenv("SET"), "3");
}

TEST(process, the_program_is_found_from_the_childs_directory_and_path) {
    CHECK(!mkdir(test_path("first"), 0700) && !mkdir(test_path("second"), 0700));
    make_file(loop, "first/tool", "not executable", 0600);
    make_file(loop, "second/tool", "#!/bin/sh\nread -r line <note; echo $line\n", 0700);
    make_file(loop, "note", "here\n", 0600);
    pro_process_options options = {.directory = test_path("")};
    expect_output(loop, WORDS("second/tool"), options, "here\n");
    expect_refusal(loop, WORDS("tool"), options, PRO_ENOENT);
    options.environment = WORDS("PATH=missing:note:first:second");
    expect_output(loop, WORDS("tool"), options, "here\n");
    options.environment = WORDS("PATH=first:missing");
    expect_refusal(loop, WORDS("tool"), options, PRO_EACCES);
}

TEST(process, what_cannot_run_is_the_requests_error) {
    const char *plain = make_file(loop, "plain", "text", 0600);
    const pro_process_options piped = {.input = PIPED, .output = PIPED, .errors = PIPED};
    expect_refusal(loop, WORDS(test_path("missing")), piped, PRO_ENOENT);
    expect_refusal(loop, WORDS(plain), piped, PRO_EACCES);
    expect_refusal(loop, WORDS(test_path("")), piped, PRO_EACCES);
    expect_refusal(loop, SLEEPER, (pro_process_options){.directory = plain}, PRO_ENOTDIR);
    expect_refusal(loop, SLEEPER, (pro_process_options){.directory = test_path("no")}, PRO_ENOTDIR);

    expect_refusal(loop, NULL, piped, PRO_EINVAL);
    expect_refusal(loop, WORDS(NULL), piped, PRO_EINVAL);
    expect_refusal(loop, WORDS(""), piped, PRO_EINVAL);
    const pro_process_options bad[] = {
        {.environment = WORDS("=nameless")},
        {.input = PIPED, .output.mode = PRO_STDIO_OUTPUT},
        {.input.mode = PRO_STDIO_HANDLE},
        {.errors.mode = PRO_STDIO_OUTPUT + 1},
        {.input = {PRO_STDIO_HANDLE, pipe_pair(test_loop(NULL)).near}}};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        expect_refusal(loop, SLEEPER, bad[i], PRO_EINVAL);
    CHECK_ERROR(pro_block_on(loop, pro_process_wait(NULL, NULL)), PRO_EINVAL);
    CHECK(!has_children());
}

TEST(process, inherits_no_stray_descriptor_and_no_ignored_or_blocked_signal) {
    test_pair stray = pipe_pair(loop);
    CHECK_EQ(fcntl((int)pro_handle_fd(stray.far), F_SETFD, 0), 0);
    signal(SIGTERM, SIG_IGN);
    pro_process *child = launch_cat(loop);
    pro_handle_close(stray.far);
    expect_all(stray.near, "");
    CHECK_OK(pro_process_kill(child, PRO_SIGTERM));
    expect_exit(loop, child, 128 + SIGTERM);
}

typedef struct script_writer {
    const char *path;
    bool through_shell;
} script_writer;

static pro_result write_and_run(void *arg) {
    static const char script[] = "#!/bin/sh\nexit 3\n";
    const script_writer *self = arg;
    for (int round = 0; round < 25; round++) {
        pro_result file =
            pro_await(pro_open(self->path, PRO_OPEN_WRITE | PRO_OPEN_EXCLUSIVE, 0700));
        CHECK_OK(file);
        CHECK_OK(pro_await(pro_write(file.handle, script, sizeof script - 1)));
        CHECK_OK(pro_await(pro_close(file.handle)));
        pro_result_release(&file);
        pro_result child = pro_await(pro_process_start(
            self->through_shell ? SHELL("exec \"$0\"", self->path) : WORDS(self->path), NULL));
        CHECK_OK(child);
        CHECK_EQ(pro_await(pro_process_wait(child.pointer, NULL)).number, 3);
        pro_result_release(&child);
        CHECK_EQ(unlink(self->path), 0);
    }
    return (pro_result){0};
}

TEST(process, a_program_that_was_just_written_runs_while_others_start) {
    script_writer writers[8];
    for (size_t i = 0; i < COUNT_OF(writers); i++) {
        writers[i] = (script_writer){test_path((char[]){(char)('a' + i), '\0'}), i % 2};
        CHECK_OK(pro_spawn(loop, write_and_run, &writers[i], NULL, NULL));
    }
    CHECK_OK(pro_loop_run(loop));
}

/* Streams */

TEST(process, talks_line_by_line) {
    pro_process *child = launch(
        loop, SHELL("while read -r name; do echo hello $name; done; printf bye; echo oh >&2"),
        (pro_process_options){.input = PIPED, .output = PIPED, .errors = PIPED});
    pro_reader *lines;
    CHECK_OK(pro_reader_create(pro_process_output(child), &lines));
    char line[16];
    for (int i = 0; i < 3; i++) {
        send_text(pro_process_input(child), "you\n");
        CHECK_OK(pro_block_on(loop, pro_read_line(lines, line, sizeof line)));
        CHECK_TEXT(line, "hello you");
    }
    pro_handle_close(pro_process_input(child));
    CHECK_OK(pro_block_on(loop, pro_read_line(lines, line, sizeof line)));
    CHECK_TEXT(line, "bye");
    CHECK_ERROR(pro_block_on(loop, pro_read_line(lines, line, sizeof line)), PRO_EOF);
    pro_reader_destroy(lines);
    expect_all(pro_process_errors(child), "oh\n");
    CHECK_OK(pro_block_on(loop, pro_process_wait(child, NULL)));
    pro_process_release(child);
}

TEST(process, passes_more_than_a_pipe_holds_and_a_write_after_its_end_is_an_error) {
    const size_t size = 1 << 20;
    const char *sent = test_pattern(size);
    char *got = test_alloc(size);
    pro_process *child = launch_cat(loop);
    probe *writing = start(loop, pro_write(pro_process_input(child), sent, size));
    CHECK_BYTES(pro_block_on(loop, pro_read_exactly(pro_process_output(child), got, size)), size);
    CHECK_BYTES(finish(writing), size);
    CHECK_MEMORY(got, sent, size);

    signal(SIGPIPE, SIG_DFL);
    CHECK_OK(pro_process_kill(child, PRO_SIGKILL));
    CHECK_ERROR(pro_block_on(loop, pro_write(pro_process_input(child), sent, size)), PRO_EPIPE);
    expect_exit(loop, child, 128 + SIGKILL);
}

TEST(process, streams_can_be_merged_or_null) {
    pro_process_options options = {.input.mode = PRO_STDIO_NULL, .errors.mode = PRO_STDIO_OUTPUT};
    expect_output(loop, SHELL("cat; echo a; echo b >&2"), options, "a\nb\n");
    options.errors.mode = PRO_STDIO_NULL;
    expect_output(loop, SHELL("echo b >&2 && echo a"), options, "a\n");
}

TEST(process, handles_make_a_pipeline_into_a_file) {
    pro_process *first = launch_cat(loop);
    pro_stdio between = {PRO_STDIO_HANDLE, pro_process_output(first)};
    const char *path = test_path("log");
    pro_stdio log = {PRO_STDIO_HANDLE,
                     open_handle(loop, pro_open(path, PRO_OPEN_WRITE | PRO_OPEN_CREATE, 0600))};
    pro_process_options options = {.input = between, .output = log, .errors = log};

    probe *reading = start(loop, pro_recv(between.handle));
    expect_refusal(loop, WORDS("cat"), options, PRO_EBUSY);
    pro_cancel(&reading->op);
    finish(reading);

    pro_process *second = launch(loop, SHELL("cat && echo end >&2"), options);
    CHECK_ERROR(pro_block_on(loop, pro_recv(between.handle)), PRO_ECLOSED);
    send_text(pro_process_input(first), "through\n");
    pro_handle_close(pro_process_input(first));
    expect_exit(loop, second, 0);
    expect_exit(loop, first, 0);
    expect_all(open_handle(loop, pro_open(path, 0, 0)), "through\nend\n");
}

/* Its end */

TEST(process, any_number_of_waits_see_its_status_before_or_after) {
    pro_process *child =
        launch(loop, SHELL("read -r code; exit $code"), (pro_process_options){.input = PIPED});
    pro_request impatient = pro_timeout(pro_process_wait(child, NULL), PRO_MILLISECOND);
    CHECK_ERROR(pro_block_on(loop, impatient), PRO_ETIMEDOUT);
    pro_exit_status status;
    probe *first = start(loop, pro_process_wait(child, &status));
    probe *second = start(loop, pro_process_wait(child, NULL));
    send_text(pro_process_input(child), "42\n");
    CHECK(finish(first).number == 42 && finish(second).number == 42);
    CHECK(status.code == 42 && !status.signal && !status.native_signal);
    CHECK_ERROR(pro_process_kill(child, PRO_SIGKILL), PRO_ESRCH);
    expect_exit(loop, child, 42);
}

TEST(process, a_signal_that_ends_it_is_named) {
    pro_process *child = launch(loop, SLEEPER, (pro_process_options){0});
    CHECK_ERROR(pro_process_kill(child, 0), PRO_EINVAL);
    CHECK_ERROR(pro_process_kill(child, PRO_SIGINT | PRO_SIGTERM), PRO_EINVAL);
    pro_exit_status status;
    probe *waiting = start(loop, pro_process_wait(child, &status));
    CHECK_OK(pro_process_kill(child, PRO_SIGSTOP));
    turns_during(loop, 10 * PRO_MILLISECOND);
    CHECK_EQ(waiting->finals, 0);
    CHECK_OK(pro_process_kill(child, PRO_SIGKILL));
    pro_process_release(child);
    CHECK_EQ(finish(waiting).number, 128 + SIGKILL);
    CHECK(status.code == -1 && status.signal == PRO_SIGKILL && status.native_signal == SIGKILL);
}

TEST(process, a_kill_reaches_its_own_process_group) {
    pro_process *child = launch(loop, SHELL("sleep 100 & echo ready; wait"),
                                (pro_process_options){.output = PIPED, .own_process_group = true});
    CHECK_EQ(getpgid((pid_t)pro_process_id(child)), pro_process_id(child));
    expect_text(pro_process_output(child), "ready\n");
    CHECK_OK(pro_process_kill(child, PRO_SIGKILL));
    expect_all(pro_process_output(child), "");
    expect_exit(loop, child, 128 + SIGKILL);
}

/* The leader has ended, and has left a member that holds the output open. */
static pro_process *launch_leaderless_group(pro_loop *loop, bool kill_on_release) {
    pro_process_options options = {.input = PIPED,
                                   .output = PIPED,
                                   .own_process_group = true,
                                   .kill_on_release = kill_on_release};
    pro_process *leader = launch(loop, SHELL("sleep 100 & read -r code; exit $code"), options);
    send_text(pro_process_input(leader), "5\n");
    CHECK_EQ(number_from(loop, pro_process_wait(leader, NULL)), 5);
    return leader;
}

/* A handle on `loop` that ends when the group's last member does. */
static pro_handle *output_on(pro_loop *loop, pro_process *leader) {
    int fd = (int)pro_handle_fd(pro_process_output(leader));
    return adopt(loop, fcntl(fd, F_DUPFD_CLOEXEC, 0), PRO_ADOPT_OWN);
}

TEST(process, members_that_outlive_their_leader_are_killed) {
    pro_process *leader = launch_leaderless_group(loop, false);
    CHECK_OK(pro_loop_run(loop)); /* the group does not keep it running */
    CHECK_LE(turns_during(loop, 10 * PRO_MILLISECOND), 10);
    CHECK_ERROR(pro_process_kill(leader, PRO_SIGTERM), PRO_ESRCH);
    expect_all(pro_process_output(leader), "");
    expect_exit(loop, leader, 5);
    CHECK(!has_children());

    leader = launch_leaderless_group(loop, true);
    pro_handle *output = output_on(loop, leader);
    pro_process_release(leader);
    CHECK(!has_children());
    expect_all(output, "");

    pro_loop *brief = test_loop(NULL);
    leader = launch_leaderless_group(brief, true);
    output = output_on(loop, leader);
    CHECK_OK(pro_loop_destroy(brief));
    CHECK(!has_children());
    expect_all(output, "");
    pro_process_release(leader);
}

TEST(process, members_run_on_after_a_plain_release) {
    pro_process *leader = launch_leaderless_group(loop, false);
    pid_t group = (pid_t)pro_process_id(leader);
    probe *reading = start(loop, pro_recv(output_on(loop, leader)));
    pro_process_release(leader);
    CHECK(!has_children());
    turns_during(loop, 10 * PRO_MILLISECOND);
    CHECK_EQ(reading->finals, 0);
    CHECK_EQ(kill(-group, SIGKILL), 0);
    CHECK_ERROR(finish(reading), PRO_EOF);
}

TEST(process, released_children_are_reaped_without_sigchld_and_others_are_left_alone) {
    signal(SIGCHLD, SIG_DFL);
    pid_t foreign = fork();
    if (foreign == 0)
        _exit(7);
    pid_t ids[8];
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        pro_process *child =
            i % 2 ? launch_cat(loop)
                  : launch(loop, SLEEPER, (pro_process_options){.kill_on_release = true});
        ids[i] = (pid_t)pro_process_id(child);
        CHECK(signal(SIGCHLD, SIG_DFL) == SIG_DFL);
        pro_process_release(child);
    }
    siginfo_t info;
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        SLEEP_UNTIL(loop, waitid(P_PID, (id_t)ids[i], &info, WEXITED | WNOHANG | WNOWAIT) != 0);
    int status;
    CHECK_EQ(waitpid(foreign, &status, 0), foreign);
    CHECK_EQ(WEXITSTATUS(status), 7);
}

TEST(process, one_that_outlives_its_loop_is_still_reaped) {
    pro_loop *brief = test_loop(NULL);
    pro_process *survivor = launch(brief, SLEEPER, (pro_process_options){0});
    pro_process *doomed = launch(brief, SLEEPER, (pro_process_options){.kill_on_release = true});
    CHECK_OK(pro_loop_run(brief)); /* neither keeps it running */
    probe *waiting = start(brief, pro_process_wait(survivor, NULL));
    CHECK_OK(pro_loop_destroy(brief));
    CHECK(waiting->result.error);
    CHECK_ERROR(pro_process_kill(survivor, PRO_SIGKILL), PRO_ECLOSED);
    CHECK_EQ(kill((pid_t)pro_process_id(survivor), SIGKILL), 0);
    SLEEP_UNTIL(loop, !has_children());
    pro_process_release(survivor);
    pro_process_release(doomed);
}

TEST(process, a_lost_status_is_an_error) {
    signal(SIGCHLD, SIG_IGN);
    pro_process *child = launch_cat(loop);
    pro_handle_close(pro_process_input(child));
    CHECK_ERROR(pro_block_on(loop, pro_process_wait(child, NULL)), PRO_ESRCH);
    pro_process_release(child);
}

TEST(process, a_start_that_is_cancelled_or_short_of_memory_leaves_no_child) {
    const pro_process_options options = {.input = PIPED, .output = PIPED};
    for (bool refused = true; refused;) {
        static uint64_t allowed;
        pro_loop *fresh = test_loop(NULL);
        memory_fail_after(allowed++);
        pro_result started = pro_block_on(fresh, pro_process_start(WORDS("cat"), &options));
        refused = memory_restore();
        CHECK(!started.error || started.error == PRO_ENOMEM);
        pro_result_release(&started);
        SLEEP_UNTIL(fresh, !has_children());
        CHECK_OK(pro_loop_destroy(fresh));
    }
    for (int turns = 0; turns < 4; turns++) {
        probe *starting = start(loop, pro_process_start(WORDS("cat"), &options));
        for (int i = 0; i < turns; i++)
            CHECK_OK(pro_loop_run_once(loop, 0));
        pro_cancel(&starting->op);
        CHECK(!finish(starting).error || starting->result.error == PRO_ECANCELED);
        pro_result_release(&starting->result);
    }
    SLEEP_UNTIL(loop, !has_children());
}

TEST(process, a_child_gets_further_handles_from_descriptor_3_on) {
    test_pair first = unix_pair(loop), second = pipe_pair(loop);
    int stray = dup2((int)pro_handle_fd(second.far), 100);
    pro_handle *handles[] = {second.far, first.far, second.far, NULL};
    expect_output(loop,
                  SHELL("printf a >&3; printf b >&4; printf c >&5; "
                        "for n in 6 7 100; do test -e /dev/fd/$n && echo $n; done; true"),
                  (pro_process_options){.handles = handles}, "");
    close(stray);
    CHECK(fcntl((int)pro_handle_fd(second.far), F_GETFL) & O_NONBLOCK);
    send_text(second.far, "d");
    pro_handle_close(second.far);
    expect_all(second.near, "acd");
    expect_text(first.near, "b");
}

/* Their numbers here overlap those that they get in the child. */
TEST(process, many_handles_keep_their_order) {
    enum {
        COUNT = 60
    };
    pro_handle *handles[COUNT + 1] = {0};
    char expected[COUNT + 1] = "";
    for (int i = COUNT - 1; i >= 0; i--) {
        test_pair pipe = pipe_pair(loop);
        expected[i] = (char)('A' + i);
        send_text(pipe.far, (char[]){expected[i], 0});
        CHECK_OK(pro_block_on(loop, pro_close(pipe.far)));
        handles[i] = pipe.near;
    }
    expect_output(
        loop,
        SHELL(
            "n=3; while [ $n -lt 63 ]; do set -- \"$@\" /dev/fd/$n; n=$((n+1)); done; cat \"$@\""),
        (pro_process_options){.handles = handles, .input = PIPED}, expected);
}

TEST(process, a_refused_start_leaves_its_further_handles_open_and_leaks_no_copy) {
    test_pair pipe = pipe_pair(loop);
    pro_handle *closed = unix_pair(loop).near;
    pro_handle_close(closed);
    pro_process_options options = {.handles = (pro_handle *[]){pipe.far, closed, NULL}};
    expect_refusal(loop, WORDS("true"), options, PRO_ECLOSED);
    options.handles = (pro_handle *[]){pipe.far, pipe.far, pipe.far, NULL};
    expect_refusal(loop, WORDS("/no/such/program"), options, PRO_ENOENT);
    options.output = (pro_stdio){PRO_STDIO_HANDLE, pipe.far};
    expect_refusal(loop, WORDS("true"), options, PRO_EINVAL);
    options.output = (pro_stdio){0};
    allow_descriptors(2);
    expect_refusal(loop, WORDS("true"), options, PRO_EMFILE);
    send_text(pipe.far, "open");
    pro_handle_close(pipe.far);
    expect_all(pipe.near, "open");
}
