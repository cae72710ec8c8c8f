#include "scenario.h"

#include <stdio.h>
#include <string.h>

#define FAULTS_END (5 * PRO_SECOND)

/* A rate is per second, or for the last four, per call or packet. */
static void inject_faults(pro_sim *sim, pro_sim_host *server) {
    const pro_sim_fault faults[] = {
        {.kind = PRO_SIM_POWER_CUT, .rate = 0.5, .duration = 300 * PRO_MILLISECOND},
        {.kind = PRO_SIM_KILL, .rate = 0.3, .duration = 100 * PRO_MILLISECOND},
        {.kind = PRO_SIM_PAUSE, .rate = 0.3, .duration = 400 * PRO_MILLISECOND},
        {.kind = PRO_SIM_PARTITION, .rate = 0.4, .duration = 500 * PRO_MILLISECOND},
        {.kind = PRO_SIM_ONE_WAY, .rate = 0.4, .duration = 500 * PRO_MILLISECOND},
        {.kind = PRO_SIM_RESET, .rate = 0.5},
        {.kind = PRO_SIM_SHORT_TRANSFER, .rate = 0.02},
        {.kind = PRO_SIM_DELAY, .rate = 0.01, .duration = 300 * PRO_MILLISECOND},
        {.kind = PRO_SIM_SLOW_DISK, .rate = 0.01, .duration = 300 * PRO_MILLISECOND},
        {.kind = PRO_SIM_WRITE_ERROR, .rate = 0.005}};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        pro_sim_fault fault = faults[i];
        fault.host = server;
        fault.until = FAULTS_END;
        pro_sim_inject(sim, &fault);
    }
}

static void audit(pro_sim *sim, const bank *self, const char *name, const ledger *audited) {
    int64_t expected[ACCOUNTS] = {0};
    uint32_t acknowledged = 0;
    for (size_t i = 0; i < CLIENTS; i++) {
        acknowledged += self->clients[i].acknowledged;
        for (size_t account = 0; account < ACCOUNTS; account++)
            expected[account] += self->clients[i].balances[account];
    }
    if (audited->count != acknowledged)
        pro_sim_fail(sim, "the %s has %s: %u for %u acknowledged", name,
                     audited->count < acknowledged ? "lost transfers" : "applied transfers twice",
                     audited->count, acknowledged);
    else if (memcmp(audited->balances, expected, sizeof expected) != 0)
        pro_sim_fail(sim, "the balances of the %s are wrong", name);
}

void run_bank(pro_sim *sim, void *arg) {
    bank *self = arg;
    *self = (bank){.planted = self->planted,
                   .primary.planted = self->planted,
                   .backup.planted = self->planted};
    pro_sim_host *servers[2];
    servers[0] = pro_sim_add_host(
        sim, &(pro_sim_host_options){"primary", run_primary, &self->primary, .daemon = true});
    servers[1] = pro_sim_add_host(
        sim, &(pro_sim_host_options){"backup", run_backup, &self->backup, .daemon = true});
    for (uint32_t i = 0; i < CLIENTS; i++) {
        char name[32];
        snprintf(name, sizeof name, "client%u", i + 1);
        self->clients[i] = (client){.id = i, .wanted = TRANSFERS_EACH};
        pro_sim_add_host(sim, &(pro_sim_host_options){.name = name, run_client, &self->clients[i]});
    }
    for (size_t i = 0; i < 2; i++)
        inject_faults(sim, servers[i]);
    if (pro_sim_run(sim))
        return;

    /* What counts is what the servers find on their disks. */
    for (size_t i = 0; i < 2; i++)
        pro_sim_inject(sim, &(pro_sim_fault){.kind = PRO_SIM_POWER_CUT,
                                             .host = servers[i],
                                             .duration = FAULTS_END});
    pro_sim_run_for(sim, 2 * FAULTS_END);
    audit(sim, self, "primary", &self->primary);
    audit(sim, self, "backup", &self->backup);
}
