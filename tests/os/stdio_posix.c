/* A process whose standard streams are closed. */
#include "support/group.h"
#include "support/posix.h"

#include <signal.h>

static int saved[3];
static const char *first_to_take_one;

static void close_streams(void) {
    for (int fd = 0; fd < 3; fd++) {
        saved[fd] = fcntl(fd, F_DUPFD_CLOEXEC, 3);
        close(fd);
    }
}

/* Nothing can be reported while the streams are closed. */
static void expect_closed_after(const char *step) {
    for (int fd = 0; fd < 3; fd++)
        if (!first_to_take_one && fcntl(fd, F_GETFD) != -1)
            first_to_take_one = step;
}

static void restore_streams(void) {
    for (int fd = 0; fd < 3; fd++) {
        dup2(saved[fd], fd);
        close(saved[fd]);
    }
    if (first_to_take_one)
        FAIL("%s took the number of a standard stream", first_to_take_one);
}

static void expect_working(test_pair pair, const char *step) {
    probe *receiving = start(pro_handle_loop(pair.near), pro_recv(pair.near));
    settle(pro_handle_loop(pair.near));
    send_text(pair.far, "x");
    CHECK_BYTES(finish(receiving), 1);
    pro_result_release(&receiving->result);
    CHECK_EQ(fcntl((int)pro_handle_fd(pair.near), F_GETFD), FD_CLOEXEC);
    expect_closed_after(step);
}

BARE_TEST(closed_stdio, no_descriptor_of_the_library_takes_their_numbers) {
#ifdef TEST_WITH_LIBKQUEUE
    SKIP("libkqueue makes descriptors of its own");
#endif
    const char *path = test_path("file");
    close_streams();
    pro_loop *loop = test_loop(NULL);
    settle(loop);
    expect_closed_after("a loop");
    expect_working(tcp_pair(loop), "a TCP socket");
    expect_working(unix_pair(loop), "a socket pair");
    test_pair ends = pipe_pair(loop);
    expect_working(ends, "a pipe");
    ends.near = adopt(loop, (int)pro_handle_fd(ends.near), 0);
    expect_working(ends, "a second handle on a descriptor");

    send_text(open_handle(loop, pro_open(path, PRO_OPEN_WRITE | PRO_OPEN_CREATE, 0600)), "text");
    expect_closed_after("a new file");
    expect_text(open_handle(loop, pro_open(path, 0, 0)), "text");
    expect_closed_after("an existing file");
    pro_handle *folder = open_handle(loop, pro_open(test_path(""), PRO_OPEN_DIRECTORY, 0));
    expect_text(open_handle(loop, pro_open_at(folder, "file", PRO_OPEN_BENEATH, 0, NULL)), "text");
    expect_closed_after("a file beneath a folder");

    probe *subscription = start(loop, pro_signal(PRO_SIGUSR1));
    expect_closed_after("a signal subscription");
    raise(SIGUSR1);
    CHECK_OK(finish(subscription));

    const pro_process_options piped = {
        .input.mode = PRO_STDIO_PIPE, .output.mode = PRO_STDIO_PIPE, .own_process_group = true};
    pro_result cat = pro_block_on(loop, pro_process_start((const char *[]){"cat", NULL}, &piped));
    CHECK_OK(cat);
    expect_working((test_pair){pro_process_output(cat.pointer), pro_process_input(cat.pointer)},
                   "a child");
    pro_handle_close(pro_process_input(cat.pointer));
    CHECK_EQ(number_from(loop, pro_process_wait(cat.pointer, NULL)), 0);
    pro_result_release(&cat);

    group_of_size(2);
    expect_closed_after("a group");
    restore_streams();
}

TEST(closed_stdio, errors_that_follow_a_missing_output_lead_nowhere) {
    const char *const words[] = {"/bin/sh", "-c", "echo text >&2 || exit 7", NULL};
    const pro_process_options options = {.errors.mode = PRO_STDIO_OUTPUT};
    const char *path = test_path("private");
    close_streams();
    pro_result started[2] = {pro_block_on(loop, pro_process_start(words, &options))};
    /* A file of the program's that only happens to get that number. */
    for (int fd = 0; fd < 2; fd++)
        CHECK_EQ(open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600), fd);
    started[1] = pro_block_on(loop, pro_process_start(words, &options));
    restore_streams();
    for (size_t i = 0; i < COUNT_OF(started); i++) {
        CHECK_OK(started[i]);
        CHECK_EQ(number_from(loop, pro_process_wait(started[i].pointer, NULL)), 7);
        pro_result_release(&started[i]);
    }
}

TEST(closed_stdio, their_numbers_are_not_used_when_no_others_are_left) {
    const char *path = test_path("file");
    close_streams();
    allow_descriptors(3 + 1);
    pro_handle *ends[2];
    int half_a_pipe = pro_pipe(loop, &ends[0], &ends[1]);
    expect_closed_after("a pipe");
    pro_result last = pro_block_on(loop, pro_open(path, PRO_OPEN_WRITE | PRO_OPEN_CREATE, 0600));
    pro_result beyond = pro_block_on(loop, pro_open(path, 0, 0));
    expect_closed_after("a file");
    pro_loop *second;
    int no_loop = pro_loop_create(&second, NULL, NULL);
    expect_closed_after("a loop");
    restore_streams();
    CHECK_ERROR(half_a_pipe, PRO_EMFILE);
    CHECK_OK(last);
    CHECK_ERROR(beyond, PRO_EMFILE);
    CHECK_ERROR(no_loop, PRO_EMFILE);
    pro_result_release(&last);
}
