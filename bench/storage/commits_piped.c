/* commits_piped FILE MILLISECONDS [WAL] prints "COMMITS_PER_SECOND". It sends one line at a time
 * through a pipe, and waits for the line's number. The other end is `WAL append FILE`, or else a
 * process that makes a plain write and a sync for each line. */
#include "helper.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LINE_SIZE = 101,
    NUMBER_SIZE = 24
};

static size_t put_number(char text[NUMBER_SIZE], uint64_t number) {
    return (size_t)snprintf(text, NUMBER_SIZE, "%" PRIu64 "\n", number);
}

/* A line is never split, since it is smaller than PIPE_BUF. */
static _Noreturn void sync_each_line(const char *path) {
    char line[LINE_SIZE], text[NUMBER_SIZE];
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    for (uint64_t number = 1; read(STDIN_FILENO, line, sizeof line) == LINE_SIZE; number++)
        if (write(fd, line, sizeof line) != LINE_SIZE || fdatasync(fd) < 0 ||
            write(STDOUT_FILENO, text, put_number(text, number)) < 0)
            err(1, "%s", path);
    _exit(0);
}

static pid_t start_appender(const char *wal, const char *path, int *lines, int *numbers) {
    int input[2], output[2];
    pid_t pid = pipe2(input, O_CLOEXEC) < 0 || pipe2(output, O_CLOEXEC) < 0 ? -1 : fork();
    if (pid < 0)
        err(1, "cannot start the appender");
    if (pid) {
        close(input[0]);
        close(output[1]);
        *lines = input[1];
        *numbers = output[0];
        return pid;
    }
    close(input[1]);
    if (dup2(input[0], STDIN_FILENO) < 0 || dup2(output[1], STDOUT_FILENO) < 0)
        err(1, "dup2");
    if (!wal)
        sync_each_line(path);
    execl(wal, wal, "append", path, (char *)NULL);
    err(1, "%s", wal);
}

static void commit_line(int lines, int numbers, uint64_t number) {
    char line[LINE_SIZE], expected[NUMBER_SIZE], got[NUMBER_SIZE];
    memset(line, 'r', sizeof line);
    line[sizeof line - 1] = '\n';
    size_t size = put_number(expected, number);
    if (write(lines, line, sizeof line) != LINE_SIZE ||
        read(numbers, got, sizeof got) != (ssize_t)size || memcmp(got, expected, size) != 0)
        errx(1, "line %" PRIu64 " was not acknowledged", number);
}

int main(int argc, char **argv) {
    if (argc < 3)
        errx(1, "usage: commits_piped FILE MILLISECONDS [WAL]");
    int lines, numbers, status;
    pid_t appender = start_appender(argv[3], argv[1], &lines, &numbers);
    commit_line(lines, numbers, 1); /* which also waits for the start */

    int64_t duration_ns = strtoll(argv[2], NULL, 10) * 1000000;
    int64_t began_ns = clock_ns(), elapsed_ns;
    uint64_t commits = 0;
    do
        commit_line(lines, numbers, 1 + ++commits);
    while ((elapsed_ns = clock_ns() - began_ns) < duration_ns);
    close(lines);
    if (waitpid(appender, &status, 0) < 0 || status)
        errx(1, "the appender failed");
    printf("%f\n", (double)commits * 1e9 / (double)elapsed_ns);
    return unlink(argv[1]) < 0;
}
