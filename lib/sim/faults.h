/* When faults happen. fault_effects.c has what they do. */
#ifndef PROACTOR_SIM_FAULTS_H
#define PROACTOR_SIM_FAULTS_H

#include "base/list.h"
#include "sim/base/events.h"
#include "sim/base/random.h"

#include <proactor/sim.h>

#define FAULT_KIND_COUNT (PRO_SIM_SLOW_DISK + 1)

/* One occurrence of one injected fault. Both numbers start from 1. */
typedef struct fault_id {
    uint32_t rule;
    uint32_t occurrence;
} fault_id;

typedef ARRAY(fault_id) fault_ids;

/* A fault that has begun and not yet ended. */
typedef struct lasting_fault {
    list_link link;
    pro_sim_fault_kind kind;
    pro_sim_host *host;
    pro_sim_host *other;
    event end;
} lasting_fault;

typedef struct fault_schedule {
    ARRAY(struct fault_rule *) rules;
    list per_call[FAULT_KIND_COUNT];
    list lasting;
    size_t partitions; /* among those */
    fault_ids happened;
    const fault_ids *only; /* unless NULL, all others are left out */
    fault_ids sorted;      /* a copy of those */
} fault_schedule;

/* Leaves all others out. `only` must outlive the world. */
void pro__sim_faults_select(fault_schedule *self, const fault_ids *only);

/* Whether a fault of this kind strikes the call or packet that the host is making. If so, it gives
 * a drawn time, up to the fault's duration, and otherwise 0. */
pro_time pro__sim_strikes(pro_sim_host *host, pro_sim_fault_kind kind);

/* Whether the script has a fault that a run must not end without: one that is due now, or a
 * recovery that may start a host which is no daemon. */
bool pro__sim_script_goes_on(const pro_sim *sim);

void pro__sim_faults_free(pro_sim *sim);

/* fault_effects.c */

const char *pro__sim_fault_name(pro_sim_fault_kind kind);

/* Makes a fault happen now. Its `host` and `duration` are settled. */
void pro__sim_fault_apply(const pro_sim_fault *fault, generator *random);

/* Whether packets get from one host to the other. */
bool pro__sim_path_is_open(const pro_sim_host *from, const pro_sim_host *to);

/* Called where a host is about to change its disk, or has ended. True if its power was cut there,
 * and then the calling thread must not go on. */
bool pro__sim_pass_power_point(pro_sim_host *host);

#endif
