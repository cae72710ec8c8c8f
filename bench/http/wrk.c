#include "child.h"
#include "harness/machine.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#define POLL_NS INT64_C(2000000)
/* The clock of another process that is running moves only at the kernel's ticks. */
#define SETTLE_NS INT64_C(5000000)

enum {
    TIMEOUT_SECONDS = 10,
    SETTLE_TRIES = 40,
    MOST_ENTRANTS = 8, /* whose turns can come between two of one's own */
    /* The most that a connection writes besides its answered requests: a handshake, one request
     * under way, and a farewell. */
    OTHER_WRITES = 4,
    WARM_UP_WRITES = 3
};

/* With no hook but this one, wrk runs no Lua during the load. */
static const char script[] =
    "function done(all)\n"
    "  local e = all.errors\n"
    "  print(string.format('totals %.0f %.0f %.0f %d %d %d', all.requests, all.bytes,\n"
    "    all.duration, e.connect + e.read + e.write, e.timeout, e.status))\n"
    "end\n";

static bool read_process_line(pid_t pid, const char *file, const char *label, int base,
                              uint64_t *value) {
    char path[64];
    char line[128];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    bool found = machine_read_line(path, label, line, sizeof line);
    *value = found ? strtoull(line + strlen(label), NULL, base) : 0;
    return found;
}

static bool catches_interrupt(pid_t pid) {
    uint64_t caught;
    return read_process_line(pid, "status", "SigCgt:", 16, &caught) && caught & 1U << (SIGINT - 1);
}

/* Returns once it runs. `paused_ns` is the longest that it will be stopped for. */
static outcome launch(rig *self, const char *url, int connections, int64_t paused_ns, pid_t *pid) {
    char count[16];
    char timeout[32];
    snprintf(count, sizeof count, "-c%d", connections);
    snprintf(timeout, sizeof timeout, "--timeout=%ds",
             TIMEOUT_SECONDS + (int)(paused_ns / 1000000000));
    const char *argv[] = {"wrk", "-t1", count, "-d24h", timeout, "-sreport.lua", url, NULL};
    child_plan plan = {argv, "wrk.out", .cpu = self->owner->settings->harness_cpu};
    outcome result = rig_write(self, "report.lua", script, strlen(script));
    if (result == OUTCOME_OK)
        result = child_start(self, plan, pid);
    while (result == OUTCOME_OK && !catches_interrupt(*pid) && !child_has_ended(*pid))
        sleep_ns(POLL_NS);
    return result;
}

/* On SIGINT, wrk stops within 0.1 s and reports. */
static void interrupt(pid_t pid) {
    while (!child_has_ended(pid)) { /* one that comes just before its sleep does not wake it */
        kill(pid, SIGINT);
        sleep_ns(10 * POLL_NS);
    }
    waitpid(pid, NULL, 0);
}

static outcome read_report(rig *self, wrk_totals *totals) {
    static const char label[] = "totals ";
    char text[4096];
    char *next = strstr(rig_read(self, "wrk.out", text, sizeof text), label);
    if (!next)
        return rig_blame(self, OUTCOME_FAILED, "wrk.out");
    totals->requests = strtod(next + strlen(label), &next);
    totals->bytes = strtod(next, &next);
    totals->elapsed_ns = strtod(next, &next) * 1000;
    long broken = strtol(next, &next, 10);
    long late = strtol(next, &next, 10);
    long refused = strtol(next, &next, 10);
    if (broken || late || refused)
        return explain(self->owner, OUTCOME_FAILED,
                       "wrk saw %ld socket errors, %ld timeouts and %ld error statuses", broken,
                       late, refused);
    return OUTCOME_OK;
}

/* ---- One run ---- */

static outcome run_once(rig *self, const char *url, int connections, int64_t duration_ns,
                        wrk_totals *totals) {
    double cpu_before = server_measure_cpu(&self->server);
    pid_t pid = 0;
    outcome started = launch(self, url, connections, 0, &pid);
    if (started != OUTCOME_OK)
        return started;
    sleep_ns(duration_ns);
    totals->resident_bytes = server_measure(&self->server).resident_bytes;
    interrupt(pid);
    totals->cpu_ns = server_measure_cpu(&self->server) - cpu_before;
    return read_report(self, totals);
}

outcome rig_run_wrk(rig *self, const char *url, int connections, int64_t duration_ns,
                    wrk_totals *totals) {
    /* On a busy machine, a short run can end before any request does. */
    for (;; duration_ns *= 4) {
        outcome result = run_once(self, url, connections, duration_ns, totals);
        if (result != OUTCOME_OK || totals->requests > 0)
            return result;
        if (duration_ns > LONGEST_EMPTY_RUN_NS)
            return explain(self->owner, OUTCOME_FAILED, "wrk got no reply");
    }
}

/* ---- In turns ---- */

/* wrk reports only at its end. But it sends each request with one write, which Linux counts. */
static bool count_writes(const steady_wrk *load, uint64_t *writes) {
    return read_process_line(load->pid, "io", "syscw:", 10, writes);
}

/* Stops wrk, and lets the server answer what it was sent. */
static void pause_load(const rig *self, steady_wrk *load) {
    kill(load->pid, SIGSTOP);
    waitid(P_PID, (id_t)load->pid, &(siginfo_t){0}, WSTOPPED | WEXITED | WNOWAIT);
    count_writes(load, &load->writes);
    double before = -1;
    load->cpu_ns = server_measure_cpu(&self->server);
    for (int i = 0; i < SETTLE_TRIES && load->cpu_ns > before; i++) {
        before = load->cpu_ns;
        sleep_ns(SETTLE_NS);
        load->cpu_ns = server_measure_cpu(&self->server);
    }
}

static outcome run_until(rig *self, const steady_wrk *load, uint64_t wanted_writes) {
    int64_t deadline = now_ns() + LONGEST_EMPTY_RUN_NS;
    for (uint64_t writes; count_writes(load, &writes) && writes < wanted_writes; sleep_ns(POLL_NS))
        if (child_has_ended(load->pid) || now_ns() > deadline)
            return explain(self->owner, OUTCOME_FAILED, "wrk got no reply");
    return child_has_ended(load->pid) ? rig_blame(self, OUTCOME_FAILED, "wrk.out") : OUTCOME_OK;
}

outcome steady_wrk_start(rig *self, steady_wrk *load, const char *url, int connections) {
    int64_t paused_ns = 2 * MOST_ENTRANTS * self->owner->settings->round_ns;
    load->connections = connections;
    outcome result = launch(self, url, connections, paused_ns, &load->pid);
    if (result == OUTCOME_OK)
        result = run_until(self, load, (uint64_t)connections * WARM_UP_WRITES);
    if (result == OUTCOME_OK && !count_writes(load, &load->writes))
        return explain(self->owner, OUTCOME_SKIPPED, "the kernel has no /proc/PID/io");
    if (result == OUTCOME_OK)
        pause_load(self, load);
    return result;
}

outcome steady_wrk_turn(rig *self, steady_wrk *load, int64_t duration_ns, wrk_totals *totals) {
    steady_wrk before = *load;
    int64_t began_ns = now_ns();
    kill(load->pid, SIGCONT);
    sleep_ns(duration_ns);
    outcome result = run_until(self, load, before.writes + (uint64_t)load->connections);
    *totals = (wrk_totals){.elapsed_ns = (double)(now_ns() - began_ns)};
    pause_load(self, load);
    totals->requests = (double)(load->writes - before.writes);
    totals->cpu_ns = load->cpu_ns - before.cpu_ns;
    if (totals->elapsed_ns < totals->cpu_ns) /* a busy server's turn ends after wrk's */
        totals->elapsed_ns = totals->cpu_ns;
    return result;
}

outcome steady_wrk_finish(rig *self, steady_wrk *load, wrk_totals *totals) {
    kill(load->pid, SIGCONT);
    interrupt(load->pid);
    load->pid = 0;
    outcome result = read_report(self, totals);
    double counted = (double)load->writes - (double)load->connections * OTHER_WRITES;
    if (result == OUTCOME_OK && totals->requests < counted)
        return explain(self->owner, OUTCOME_FAILED, "wrk made %.0f writes for %.0f replies",
                       (double)load->writes, totals->requests);
    return result;
}

void steady_wrk_stop(steady_wrk *load) {
    if (load->pid > 0) {
        kill(load->pid, SIGKILL);
        waitpid(load->pid, NULL, 0);
    }
    load->pid = 0;
}
