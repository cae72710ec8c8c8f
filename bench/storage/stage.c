#include "stage.h"
#include "helper.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TRIAL_ROUND_NS = 20000000
};

/* All entrants use the same files, so that their place on the disk favours nobody. */
static struct {
    char folder[PATH_MAX / 2];
    int users;
} stage;

bool stage_is_trial(const settings *options) {
    return options->round_ns < TRIAL_ROUND_NS;
}

const char *stage_parent(void) {
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/var/tmp";
}

outcome stage_blame(entrant *self, const char *path) {
    return explain(self, OUTCOME_FAILED, "%s: %s", path, strerror(errno));
}

outcome stage_enter(entrant *self) {
    if (!stage.users) {
        snprintf(stage.folder, sizeof stage.folder, "%s/proactor-bench-XXXXXX", stage_parent());
        if (!mkdtemp(stage.folder))
            return stage_blame(self, stage_parent());
    }
    stage.users++;
    self->state = &stage;
    return OUTCOME_OK;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *where) {
    (void)info, (void)type, (void)where;
    return remove(path);
}

void stage_leave(entrant *self) {
    if (self->state && --stage.users == 0 &&
        nftw(stage.folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) != 0)
        perror(stage.folder);
}

char *stage_path(char path[PATH_MAX], const char *format, ...) {
    int used = snprintf(path, PATH_MAX, "%s/", stage.folder);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path + used, (size_t)(PATH_MAX - used), format, arguments);
    va_end(arguments);
    return path;
}

char *stage_program(char path[PATH_MAX], const char *name) {
    char *file = realpath("/proc/self/exe", path) ? strrchr(path, '/') + 1 : path;
    snprintf(file, (size_t)(path + PATH_MAX - file), "%s", name);
    return path;
}

static _Noreturn void become(const settings *options, const char *const *argv, int output) {
    cpu_set_t both;
    CPU_ZERO(&both);
    CPU_SET(options->harness_cpu, &both);
    CPU_SET(options->server_cpu, &both);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || sched_setaffinity(0, sizeof both, &both) < 0 ||
        dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0)
        _exit(1);
    execvp(argv[0], (char *const *)argv);
    dprintf(STDOUT_FILENO, "cannot run %s: %s\n", argv[0], strerror(errno));
    _exit(EXIT_SKIPPED);
}

static outcome quote(entrant *self, outcome result, const char *text) {
    return explain(self, result, "%.*s", (int)strcspn(text, "\n"), text);
}

outcome stage_run(entrant *self, const char *const *argv, char output[OUTPUT_SIZE]) {
    int ends[2];
    *output = '\0';
    if (pipe2(ends, O_CLOEXEC) < 0)
        return stage_blame(self, "pipe");
    pid_t pid = fork();
    if (pid == 0)
        become(self->settings, argv, ends[1]);
    close(ends[1]);
    size_t filled = 0;
    for (ssize_t got; (got = read(ends[0], output + filled, OUTPUT_SIZE - 1 - filled)) > 0;)
        filled += (size_t)got;
    output[filled] = '\0';
    close(ends[0]);

    int status;
    if (pid < 0 || waitpid(pid, &status, 0) < 0)
        return stage_blame(self, argv[0]);
    if (WIFSIGNALED(status))
        return explain(self, OUTCOME_FAILED, "%s: %s", argv[0], strsignal(WTERMSIG(status)));
    if (status == 0)
        return OUTCOME_OK;
    return quote(self, WEXITSTATUS(status) == EXIT_SKIPPED ? OUTCOME_SKIPPED : OUTCOME_FAILED,
                 output);
}

outcome stage_measure(entrant *self, const char *const *argv, double *numbers, int count) {
    char output[OUTPUT_SIZE];
    outcome result = stage_run(self, argv, output);
    if (result != OUTCOME_OK)
        return result;
    char *rest = output;
    for (int i = 0; i < count; i++) {
        const char *start = rest;
        numbers[i] = strtod(start, &rest);
        if (rest == start)
            return quote(self, OUTCOME_FAILED, output);
    }
    return quote(self, OUTCOME_OK, rest + strspn(rest, " "));
}
