#include "child.h"
#include "harness/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define START_TIMEOUT_NS INT64_C(60000000000)

outcome rig_open(rig *self, entrant *owner) {
    const char *parent = getenv("TMPDIR");
    self->owner = owner;
    self->server.call_counter = -1;
    snprintf(self->folder, sizeof self->folder, "%s/proactor-bench-XXXXXX",
             parent && *parent == '/' ? parent : "/tmp");
    if (mkdtemp(self->folder))
        return OUTCOME_OK;
    self->folder[0] = '\0';
    return explain(owner, OUTCOME_FAILED, "cannot make a folder: %s", strerror(errno));
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk) {
    (void)info, (void)type, (void)walk;
    return remove(path);
}

void rig_close(rig *self) {
    if (self->server.pid > 0) {
        kill(self->server.pid, SIGKILL);
        waitpid(self->server.pid, NULL, 0);
    }
    if (self->folder[0])
        nftw(self->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    *self = (rig){0};
}

static FILE *open_file(const rig *self, const char *name, const char *mode) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", self->folder, name);
    return fopen(path, mode);
}

outcome rig_write(rig *self, const char *name, const void *data, size_t size) {
    FILE *file = open_file(self, name, "we");
    bool written = file && fwrite(data, 1, size, file) == size;
    if (file && fclose(file) == 0 && written)
        return OUTCOME_OK;
    return explain(self->owner, OUTCOME_FAILED, "cannot write %s: %s", name, strerror(errno));
}

char *rig_read(const rig *self, const char *name, char *text, size_t size) {
    FILE *file = open_file(self, name, "re");
    text[file ? fread(text, 1, size - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
    return text;
}

outcome rig_blame(rig *self, outcome result, const char *output) {
    char text[NOTE_SIZE];
    rig_read(self, output, text, sizeof text);
    return explain(self->owner, result, "%s: %.*s", output, (int)strcspn(text, "\n"), text);
}

void sleep_ns(int64_t duration) {
    nanosleep(&(struct timespec){duration / 1000000000, duration % 1000000000}, NULL);
}

/* Returns only on a failure, with errno set. */
static void become(const rig *self, child_plan plan) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (chdir(self->folder) != 0 || !machine_pin(plan.cpu) || !freopen(plan.output, "w", stdout))
        return;
    dup2(STDOUT_FILENO, STDERR_FILENO);
    if (plan.variable)
        setenv(plan.variable, plan.value, 1);
    execvp(plan.argv[0], (char *const *)plan.argv);
    char path[PATH_MAX]; /* only root has this folder on its PATH */
    snprintf(path, sizeof path, "/usr/sbin/%s", plan.argv[0]);
    if (errno == ENOENT)
        execv(path, (char *const *)plan.argv);
}

outcome child_start(rig *self, child_plan plan, pid_t *pid) {
    int report[2]; /* carries errno, or is closed by the exec */
    if (pipe2(report, O_CLOEXEC) != 0)
        return explain(self->owner, OUTCOME_FAILED, "pipe: %s", strerror(errno));
    fflush(stdout);
    *pid = fork();
    if (*pid == 0) {
        become(self, plan);
        _exit(write(report[1], &errno, sizeof errno) > 0 ? 1 : 2);
    }
    int error = *pid < 0 ? errno : 0;
    close(report[1]);
    if (*pid > 0 && read(report[0], &error, sizeof error) > 0)
        waitpid(*pid, NULL, 0);
    close(report[0]);
    if (!error)
        return OUTCOME_OK;
    *pid = 0;
    return explain(self->owner, error == ENOENT ? OUTCOME_SKIPPED : OUTCOME_FAILED,
                   "cannot run %s: %s", plan.argv[0], strerror(error));
}

bool child_has_ended(pid_t pid) {
    siginfo_t end = {0};
    return waitid(P_PID, (id_t)pid, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || end.si_pid;
}

outcome rig_run(rig *self, const char *const *argv) {
    child_plan plan = {.argv = argv, .output = "run.out"};
    plan.cpu = self->owner->settings->harness_cpu;
    pid_t pid = 0;
    int status = 0;
    outcome started = child_start(self, plan, &pid);
    if (started != OUTCOME_OK)
        return started;
    waitpid(pid, &status, 0);
    return status == 0 ? OUTCOME_OK : rig_blame(self, OUTCOME_FAILED, plan.output);
}

outcome rig_start_server(rig *self, child_plan plan, const char *sign, const char *text) {
    plan.cpu = self->owner->settings->server_cpu;
    outcome started = child_start(self, plan, &self->server.pid);
    if (started != OUTCOME_OK)
        return started;
    char content[1024];
    int64_t deadline = now_ns() + START_TIMEOUT_NS;
    while (!strstr(rig_read(self, sign, content, sizeof content), text)) {
        if (child_has_ended(self->server.pid) || now_ns() > deadline)
            return rig_blame(self, OUTCOME_FAILED, plan.output);
        sleep_ns(2000000);
    }
    return OUTCOME_OK;
}

outcome rig_start_program(rig *self, const char *backend, const char *const *argv) {
    static const char host[] = "127.0.0.1:";
    char path[PATH_MAX];
    if (!server_locate(self->owner->build, argv[0], path))
        return explain(self->owner, OUTCOME_SKIPPED, "%s is not built", argv[0]);
    const char *located[32] = {path};
    for (size_t i = 1; argv[i] && i + 1 < sizeof located / sizeof *located; i++)
        located[i] = argv[i];

    child_plan plan = {located, "server.out", .variable = "PROACTOR_BACKEND", .value = backend};
    outcome started = rig_start_server(self, plan, plan.output, host);
    char text[1024];
    const char *address = strstr(rig_read(self, plan.output, text, sizeof text), host);
    if (address)
        self->server.port = (int)strtol(address + strlen(host), NULL, 10);
    /* A backend that cannot start here is named in the complaint. */
    return started == OUTCOME_FAILED && strstr(text, backend) ? OUTCOME_SKIPPED : started;
}
