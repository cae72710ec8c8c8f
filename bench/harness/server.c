#include "server.h"

#include "machine.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    START_TIMEOUT_MS = 30000,
    EXIT_CANNOT_RUN = 127
};

bool server_locate(const char *build, const char *name, char *path) {
    if (build) {
        snprintf(path, PATH_MAX, "%s/%s", build, name);
        return access(path, F_OK) == 0;
    }
    if (!realpath("/proc/self/exe", path))
        return false;
    char *file = strrchr(path, '/') + 1;
    snprintf(file, (size_t)(path + PATH_MAX - file), "%s", name);
    return access(path, F_OK) == 0;
}

static double read_number(const char *path, const char *prefix) {
    char line[128];
    return machine_read_line(path, prefix, line, sizeof line) ? strtod(line + strlen(prefix), NULL)
                                                              : NAN;
}

/* The counter is off in this process. The next child inherits it, and its exec turns it on for all
 * the threads it will have. */
static int open_call_counter(void) {
    double id = read_number("/sys/kernel/tracing/events/raw_syscalls/sys_enter/id", "");
    if (isnan(id))
        return -1;
    struct perf_event_attr event = {.type = PERF_TYPE_TRACEPOINT,
                                    .size = sizeof event,
                                    .config = (uint64_t)id,
                                    .disabled = 1,
                                    .inherit = 1,
                                    .enable_on_exec = 1};
    return (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

/* Returns the descriptor for the child to inherit, or -1. */
static int share_heap_counters(server *self) {
    int file = memfd_create("heap-counters", 0);
    if (file >= 0 && ftruncate(file, sizeof *self->heap) == 0) {
        void *shared = mmap(NULL, sizeof *self->heap, PROT_READ, MAP_SHARED, file, 0);
        self->heap = shared == MAP_FAILED ? NULL : shared;
    }
    return file;
}

static void export_number(const char *name, int value) {
    char text[16];
    snprintf(text, sizeof text, "%d", value);
    setenv(name, text, 1);
}

static _Noreturn void become_server(const entrant *owner, const char *path, int heap_file) {
    const server_program *program = owner->contestant->config;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (program->backend)
        setenv("PROACTOR_BACKEND", program->backend, 1);
    if (program->variable[0])
        setenv(program->variable[0], program->variable[1], 1);
    export_number("BENCH_CONNECTIONS", owner->settings->connections);
    export_number("BENCH_MESSAGE_SIZE", owner->settings->message_size);

    char probe[PATH_MAX];
    if (heap_file >= 0 && server_locate(NULL, "bench/heap-probe.so", probe)) {
        /* By descriptor, since LD_PRELOAD cannot hold a path with a space or a colon. */
        char alias[32];
        snprintf(alias, sizeof alias, "/proc/self/fd/%d", open(probe, O_RDONLY));
        setenv("LD_PRELOAD", alias, 1);
        export_number(HEAP_PROBE_VARIABLE, heap_file);
    }
    settings placement = *owner->settings;
    if (program->cpus)
        placement.server_cores = program->cpus;
    if (machine_pin_server(&placement))
        execl(path, path, "0", program->arguments[0], program->arguments[1], (char *)NULL);
    warn("cannot run %s", path);
    _exit(EXIT_CANNOT_RUN);
}

/* The server closed its output without a greeting. WNOWAIT leaves the reaping to server_stop. */
static outcome explain_early_exit(const server *self, entrant *owner) {
    siginfo_t end = {0};
    waitid(P_PID, (id_t)self->pid, &end, WEXITED | WNOWAIT);
    if (end.si_code != CLD_EXITED)
        return explain(owner, OUTCOME_FAILED, "the server died: %s", strsignal(end.si_status));
    char reason[NOTE_SIZE] = "";
    if (pread(self->errors, reason, sizeof reason - 1, 0) <= 0)
        return explain(owner, OUTCOME_FAILED, "the server exited without a word");
    return explain(owner, end.si_status == EXIT_CANNOT_RUN ? OUTCOME_FAILED : OUTCOME_SKIPPED,
                   "%.*s", (int)strcspn(reason, "\n"), reason);
}

static outcome await_greeting(server *self, entrant *owner, int output) {
    static const char greeting[] = "listening on 127.0.0.1:";
    char line[NOTE_SIZE] = "";
    if (poll(&(struct pollfd){.fd = output, .events = POLLIN}, 1, START_TIMEOUT_MS) != 1)
        return explain(owner, OUTCOME_FAILED, "the server did not start listening");
    if (read(output, line, sizeof line - 1) <= 0)
        return explain_early_exit(self, owner);

    line[strcspn(line, ")\n")] = '\0';
    const char *detail = strchr(line, '(');
    if (!detail || strncmp(line, greeting, strlen(greeting)) != 0)
        return explain(owner, OUTCOME_FAILED, "unexpected greeting: %s", line);
    detail++;
    self->port = (int)strtol(line + strlen(greeting), NULL, 10);

    const server_program *program = owner->contestant->config;
    if (!program->backend)
        return explain(owner, OUTCOME_OK, "%s", detail);
    if (strcmp(detail, program->backend) != 0)
        return explain(owner, OUTCOME_FAILED, "it runs on %s, not %s", detail, program->backend);
    return OUTCOME_OK;
}

outcome server_start(server *self, entrant *owner, int probes) {
    const server_program *program = owner->contestant->config;
    char path[PATH_MAX];
    if (!server_locate(owner->build, program->path, path))
        return program->needs ? explain(owner, OUTCOME_SKIPPED, "built without %s", program->needs)
                              : explain(owner, OUTCOME_SKIPPED, "%s is not built", program->path);

    int output[2];
    if (pipe2(output, O_CLOEXEC) != 0)
        return explain(owner, OUTCOME_FAILED, "pipe: %s", strerror(errno));
    int heap_file = probes & PROBE_HEAP ? share_heap_counters(self) : -1;
    self->call_counter = probes & PROBE_SYSTEM_CALLS ? open_call_counter() : -1;
    self->errors = memfd_create("server-errors", MFD_CLOEXEC);
    self->pid = fork();
    if (self->pid == 0) {
        dup2(output[1], STDOUT_FILENO);
        dup2(self->errors, STDERR_FILENO);
        become_server(owner, path, heap_file);
    }
    int fork_error = errno;
    close(output[1]);
    if (heap_file >= 0)
        close(heap_file);
    outcome result = self->pid > 0
                         ? await_greeting(self, owner, output[0])
                         : explain(owner, OUTCOME_FAILED, "fork: %s", strerror(fork_error));
    close(output[0]);
    return result;
}

double server_measure_cpu(const server *self) {
    clockid_t clock;
    struct timespec cpu;
    if (clock_getcpuclockid(self->pid, &clock) == 0 && clock_gettime(clock, &cpu) == 0)
        return (double)cpu.tv_sec * 1e9 + (double)cpu.tv_nsec;
    return NAN;
}

server_usage server_measure(const server *self) {
    server_usage usage = {NAN, NAN, NAN, NAN, NAN};
    usage.cpu_ns = server_measure_cpu(self);

    /* smaps counts the pages; the figures in status and statm lag behind. */
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/smaps_rollup", self->pid);
    usage.resident_bytes = read_number(path, "Rss:") * 1024;

    uint64_t calls;
    if (self->call_counter >= 0 && read(self->call_counter, &calls, sizeof calls) == sizeof calls)
        usage.system_calls = (double)calls;
    if (self->heap && self->heap->attached) {
        usage.allocations = (double)self->heap->allocations;
        usage.heap_bytes = (double)self->heap->bytes;
    }
    return usage;
}

static void relay_errors(int file) {
    char text[4096];
    ssize_t size;
    for (off_t offset = 0; (size = pread(file, text, sizeof text, offset)) > 0; offset += size)
        fwrite(text, 1, (size_t)size, stderr);
}

void server_stop(server *self) {
    if (self->pid == 0)
        return;
    if (self->pid > 0) {
        kill(self->pid, SIGKILL);
        waitpid(self->pid, NULL, 0);
    }
    if (self->port)
        relay_errors(self->errors);
    close(self->errors);
    if (self->call_counter >= 0)
        close(self->call_counter);
    if (self->heap)
        munmap(self->heap, sizeof *self->heap);
    *self = (server){0};
}
