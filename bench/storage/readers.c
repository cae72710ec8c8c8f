#include "readers.h"
#include "load.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FILE_MIB = 256,
    BRIEF_FILE_MIB = 4, /* for rounds too short to be more than a test */
    BRIEF_ROUND_NS = 20000000,
    FILE_FD = 3, /* the file has no name, so that nothing is ever left behind */
    FIO_RATE_FIELD = 7,
    ARGUMENTS_MAX = 32
};

typedef struct reader {
    const char *helper; /* in bin/bench; NULL for fio */
    const char *arguments[4];
} reader;

#define FIO_BATCH(size)                                                                            \
    &(const reader) {                                                                              \
        .arguments = { "--iodepth_batch_submit=" #size, "--iodepth_batch_complete_min=" #size }    \
    }

const contestant readers[] = {
    {"proactor-uring", &(const reader){"reads_proactor", {"uring"}}},
    {"proactor-epoll", &(const reader){"reads_proactor", {"epoll"}}},
    {"proactor-sqpoll", &(const reader){"reads_proactor", {"uring", "sqpoll"}}},
    {"fio-1", FIO_BATCH(1)},
    {"fio-8", FIO_BATCH(8)},
    {"fio-32", FIO_BATCH(32)},
    {"fio-sqpoll", &(const reader){.arguments = {"--sqthread_poll=1"}}},
    {"libuv-4", &(const reader){"reads_libuv", {"4"}}},
    {"libuv-32", &(const reader){"reads_libuv", {"32"}}},
    {0},
};

const metric reader_metrics[] = {{.heading = "reads/s", .paired = true}, {0}};

/* All entrants of a run read the same file, so that its layout favours nobody. */
static struct {
    int fd;
    int users;
    bool direct;
} subject;

static int mebibytes_for(const settings *options) {
    return options->round_ns < BRIEF_ROUND_NS ? BRIEF_FILE_MIB : FILE_MIB;
}

static const char *folder(void) {
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/var/tmp";
}

void readers_describe(const settings *options) {
    printf("a file of %d MiB in %s (TMPDIR), %d reads in flight; every reader may use both CPUs\n",
           mebibytes_for(options), folder(), READ_DEPTH);
}

static bool fill_file(int fd, int mebibytes) {
    static uint64_t words[(1 << 20) / sizeof(uint64_t)];
    for (uint64_t offset = 0; mebibytes--;) {
        for (size_t i = 0; i < sizeof words / sizeof *words; i++, offset += sizeof *words)
            words[i] = offset;
        errno = ENOSPC; /* if it comes up short */
        if (write(fd, words, sizeof words) != (ssize_t)sizeof words)
            return false;
    }
    return fsync(fd) == 0;
}

static outcome create_file(entrant *self, bool direct) {
    int fd = open(folder(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0)
        return explain(self, OUTCOME_FAILED, "%s: %s", folder(), strerror(errno));
    outcome result = OUTCOME_OK;
    if (!fill_file(fd, mebibytes_for(self->settings)))
        result = explain(self, OUTCOME_FAILED, "%s: %s", folder(), strerror(errno));
    else if (direct && fcntl(fd, F_SETFL, O_DIRECT) < 0)
        result = explain(self, OUTCOME_SKIPPED, "%s has no direct I/O", folder());
    if (result != OUTCOME_OK)
        close(fd);
    else if (direct)
        posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    subject.fd = fd;
    subject.direct = direct;
    return result;
}

static void exec_reader(const reader *kind, int64_t milliseconds) {
    char program[PATH_MAX] = "";
    char duration[48];
    snprintf(duration, sizeof duration, kind->helper ? "%lld" : "--runtime=%lldms",
             (long long)milliseconds);
    if (kind->helper && realpath("/proc/self/exe", program)) {
        char *file = strrchr(program, '/');
        snprintf(file, (size_t)(program + sizeof program - file), "/bench/%s", kind->helper);
    }
    const char *helper[ARGUMENTS_MAX] = {program, "/proc/self/fd/3",
                                         subject.direct ? "direct" : "cached", duration};
    /* clang-format off */
    const char *fio[ARGUMENTS_MAX] = {
        "fio", "--name=reads", "--filename=/proc/self/fd/3", "--readonly", "--thread", "--minimal",
        "--ioengine=io_uring", "--rw=randread", "--bs=4k", "--iodepth=32", "--time_based", duration,
        subject.direct ? "--direct=1" : "--direct=0", "--invalidate=0", "--randrepeat=0",
        "--norandommap", "--gtod_reduce=1", "--fixedbufs", "--registerfiles", "--nonvectored=1",
        "--iodepth_batch_complete_max=32"};
    /* clang-format on */
    const char **argv = kind->helper ? helper : fio;
    size_t count = 0;
    while (argv[count])
        count++;
    memcpy(argv + count, kind->arguments, sizeof kind->arguments);
    execvp(argv[0], (char *const *)argv);
    dprintf(STDOUT_FILENO, "cannot run %s: %s\n", kind->helper ? kind->helper : "fio",
            strerror(errno));
}

static pid_t spawn_reader(const entrant *self, int64_t duration_ns, int output) {
    fflush(stdout);
    pid_t pid = fork();
    if (pid)
        return pid;
    cpu_set_t both;
    CPU_ZERO(&both);
    CPU_SET(self->settings->harness_cpu, &both);
    CPU_SET(self->settings->server_cpu, &both);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || sched_setaffinity(0, sizeof both, &both) < 0 ||
        dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0 ||
        dup2(subject.fd, FILE_FD) < 0 || fcntl(FILE_FD, F_SETFD, 0) < 0)
        _exit(1);
    exec_reader(self->contestant->config, duration_ns / 1000000);
    _exit(EXIT_SKIPPED);
}

/* Gives the reader's wait status, or -1, and the start of what it printed. */
static int run_reader(const entrant *self, int64_t duration_ns, char *text, size_t size) {
    int ends[2];
    int status = -1;
    size_t filled = 0;
    if (pipe2(ends, O_CLOEXEC) == 0) {
        pid_t pid = spawn_reader(self, duration_ns, ends[1]);
        close(ends[1]);
        for (ssize_t got; (got = read(ends[0], text + filled, size - 1 - filled)) > 0;)
            filled += (size_t)got;
        close(ends[0]);
        if (pid > 0)
            waitpid(pid, &status, 0);
    }
    text[filled] = '\0';
    return status;
}

/* fio's terse line is "3;fio-VERSION;" and more fields. */
static double fio_rate(entrant *self, const char *text) {
    const char *field = strstr(text, "3;fio-");
    if (field)
        explain(self, OUTCOME_OK, "%.*s", (int)strcspn(field + 2, ";"), field + 2);
    for (int i = 0; field && i < FIO_RATE_FIELD; i++)
        field = strchr(field + 1, ';');
    return field ? strtod(field + 1, NULL) : -1;
}

static double helper_rate(entrant *self, const char *text) {
    char *detail;
    double rate = strtod(text, &detail);
    if (*detail != ' ')
        return -1;
    explain(self, OUTCOME_OK, "%.*s", (int)strcspn(detail + 1, "\n"), detail + 1);
    return rate;
}

static outcome measure(entrant *self, int64_t duration_ns, double *rate) {
    const reader *kind = self->contestant->config;
    char text[8192];
    int status = run_reader(self, duration_ns, text, sizeof text);
    if (status == 0) {
        *rate = kind->helper ? helper_rate(self, text) : fio_rate(self, text);
        if (*rate >= 0)
            return OUTCOME_OK;
    }
    bool absent = (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SKIPPED) ||
                  (!kind->helper && strstr(text, "func=io_queue_init"));
    return explain(self, absent ? OUTCOME_SKIPPED : OUTCOME_FAILED, "%.*s",
                   (int)strcspn(text, "\n"), text);
}

outcome reader_start(entrant *self, bool direct) {
    outcome created = subject.users ? OUTCOME_OK : create_file(self, direct);
    if (created == OUTCOME_OK) {
        subject.users++;
        self->state = &subject;
    }
    return created;
}

outcome reader_round(entrant *self, double *figures) {
    return measure(self, self->settings->round_ns, &figures[0]);
}

void reader_stop(entrant *self) {
    if (self->state && --subject.users == 0)
        close(subject.fd);
}
