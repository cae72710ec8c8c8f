/* A host's life: starting, stopping, its clocks and its signals. */
#ifndef PROACTOR_SIM_HOST_HOST_H
#define PROACTOR_SIM_HOST_HOST_H

#include "sim/world.h"

void pro__sim_host_free(pro_sim_host *host);

/* Ends its process, if it has one. It stays down until it is restarted or recovers. */
void pro__sim_host_stop(pro_sim_host *host, bool cuts_power);

/* Starts it after `delay`, unless it is up or a fault keeps it down. */
void pro__sim_host_restart(pro_sim_host *host, pro_time delay);

/* After the last fault that kept it down. A host that had ended before that stays so. */
void pro__sim_host_recover(pro_sim_host *host);

/* Says whether pro_sim_run waits for it, which it never does for a daemon. */
void pro__sim_host_await(pro_sim_host *host, bool awaited);

/* Its `main` has returned. */
void pro__sim_host_exited(pro_sim_host *host, int status);

void pro__sim_host_signal(pro_sim_host *host, unsigned signal);

pro_time pro__sim_host_clock(const pro_sim_host *host);
pro_time pro__sim_host_calendar(const pro_sim_host *host);
void pro__sim_host_move_calendar(pro_sim_host *host, pro_time jump);

/* How much of the world's time passes while the host's clock advances by `duration`. */
pro_time pro__sim_world_duration(const pro_sim_host *host, pro_time duration);

/* NULL if there is none. */
pro_sim_host *pro__sim_host_named(const pro_sim *sim, const char *name);
pro_sim_host *pro__sim_host_at(const pro_sim *sim, const ip_address *address);

#endif
