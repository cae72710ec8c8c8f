/* The test: the hosts, their faults, and the audit. */
#ifndef SIM_LEDGER_SCENARIO_H
#define SIM_LEDGER_SCENARIO_H

#include "programs.h"

#include <proactor/sim.h>

enum {
    TRANSFERS_EACH = 20
};

/* Hosts share memory, so the audit can look into theirs. */
typedef struct bank {
    bug planted;
    ledger primary;
    ledger backup;
    client clients[CLIENTS];
} bank;

/* `arg` is a bank, of which only `planted` need be set. */
void run_bank(pro_sim *sim, void *arg);

#endif
