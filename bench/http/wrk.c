#include "child.h"
#include "harness/machine.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#define POLL_NS INT64_C(2000000)

/* With no hook but this one, wrk runs no Lua during the load. */
static const char script[] =
    "function done(all)\n"
    "  local e = all.errors\n"
    "  print(string.format('totals %.0f %.0f %.0f %d %d %d', all.requests, all.bytes,\n"
    "    all.duration, e.connect + e.read + e.write, e.timeout, e.status))\n"
    "end\n";

static bool catches_interrupt(pid_t pid) {
    static const char label[] = "SigCgt:";
    char path[64];
    char line[128];
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    return machine_read_line(path, label, line, sizeof line) &&
           strtoull(line + strlen(label), NULL, 16) & 1U << (SIGINT - 1);
}

/* wrk counts its duration in whole seconds, but on SIGINT it stops within 0.1 s and reports. */
static void interrupt_after(const rig *self, pid_t pid, int64_t duration_ns, wrk_totals *totals) {
    while (!catches_interrupt(pid) && !child_has_ended(pid))
        sleep_ns(POLL_NS);
    sleep_ns(duration_ns);
    totals->resident_bytes = server_measure(&self->server).resident_bytes;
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

static outcome run_once(rig *self, const char *url, int connections, int64_t duration_ns,
                        wrk_totals *totals) {
    char count[16];
    snprintf(count, sizeof count, "-c%d", connections);
    const char *argv[] = {"wrk", "-t1", count, "-d5m", "--timeout=10s", "-sreport.lua", url, NULL};
    child_plan plan = {argv, "wrk.out", .cpu = self->owner->settings->harness_cpu};
    double cpu_before = server_measure(&self->server).cpu_ns;
    pid_t pid = 0;
    outcome started = child_start(self, plan, &pid);
    if (started != OUTCOME_OK)
        return started;
    interrupt_after(self, pid, duration_ns, totals);
    totals->cpu_ns = server_measure(&self->server).cpu_ns - cpu_before;
    return read_report(self, totals);
}

outcome rig_run_wrk(rig *self, const char *scheme, const char *path, int connections,
                    int64_t duration_ns, wrk_totals *totals) {
    char url[256];
    snprintf(url, sizeof url, "%s://127.0.0.1:%d%s", scheme, self->server.port, path);
    outcome result = rig_write(self, "report.lua", script, strlen(script));
    /* On a busy machine, a short run can end before any request does. */
    for (; result == OUTCOME_OK; duration_ns *= 4) {
        result = run_once(self, url, connections, duration_ns, totals);
        if (result != OUTCOME_OK || totals->requests > 0)
            break;
        if (duration_ns > LONGEST_EMPTY_RUN_NS)
            return explain(self->owner, OUTCOME_FAILED, "wrk got no reply");
    }
    return result;
}
