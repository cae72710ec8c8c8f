#include "child.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The number before the first `label` in `text`, or -1. */
static double number_before(const char *text, const char *label) {
    const char *start = strstr(text, label);
    if (!start)
        return -1;
    while (start > text && start[-1] >= '0' && start[-1] <= '9')
        start--;
    return strtod(start, NULL);
}

static outcome read_report(rig *self, wrk_totals *totals) {
    char text[8192];
    rig_read(self, "run.out", text, sizeof text);
    if (!strstr(text, "Application protocol: h2"))
        return explain(self->owner, OUTCOME_FAILED, "h2load did not get to speak HTTP/2");
    totals->requests = number_before(text, " succeeded");
    totals->bytes = number_before(text, ") data");
    double failed = number_before(text, " failed"), errored = number_before(text, " errored");
    if (totals->requests < 0 || failed != 0 || errored != 0)
        return explain(self->owner, OUTCOME_FAILED, "h2load saw %.0f failures and %.0f errors",
                       failed, errored);
    return OUTCOME_OK;
}

static outcome run_once(rig *self, const char *url, int connections, int streams,
                        int64_t duration_ns, wrk_totals *totals) {
    char clients[16], at_once[16], duration[32];
    snprintf(clients, sizeof clients, "-c%d", connections);
    snprintf(at_once, sizeof at_once, "-m%d", streams);
    snprintf(duration, sizeof duration, "-D%lldms", (long long)duration_ns / 1000000 + 1);
    double cpu_before = server_measure(&self->server).cpu_ns;
    outcome result =
        rig_run(self, (const char *[]){"h2load", "-t1", clients, at_once, duration, url, NULL});
    totals->cpu_ns = server_measure(&self->server).cpu_ns - cpu_before;
    totals->elapsed_ns = (double)duration_ns;
    return result == OUTCOME_OK ? read_report(self, totals) : result;
}

outcome rig_run_h2load(rig *self, const char *url, int connections, int streams,
                       int64_t duration_ns, wrk_totals *totals) {
    /* On a busy machine, a short run can end before any handshake or request does. */
    for (;; duration_ns *= 4) {
        *totals = (wrk_totals){0};
        outcome result = run_once(self, url, connections, streams, duration_ns, totals);
        if (result == OUTCOME_SKIPPED || totals->requests > 0)
            return result;
        if (duration_ns > LONGEST_EMPTY_RUN_NS)
            return explain(self->owner, OUTCOME_FAILED, "h2load got no reply");
    }
}
