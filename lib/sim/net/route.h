/* Which host an address leads to, how long a packet takes to get there, and names. */
#ifndef PROACTOR_SIM_NET_ROUTE_H
#define PROACTOR_SIM_NET_ROUTE_H

#include "sim/world.h"

enum {
    LOOPBACK_INTERFACE = 1,
    ETHERNET_INTERFACE = 2
};

bool pro__sim_host_has(const pro_sim_host *host, const ip_address *ip);

/* NULL if no host has the address. */
pro_sim_host *pro__sim_route(pro_sim_host *from, const ip_address *to);

/* The address that packets to `to` come from. False if the host has none of that family. */
bool pro__sim_source_for(const pro_sim_host *host, const ip_address *to, ip_address *source);

/* How long a packet without data takes. */
pro_time pro__sim_latency(pro_sim_host *from);

/* Puts `size` bytes on the host's link, and gives how long from now they take to arrive. */
pro_time pro__sim_transmit(pro_sim_host *from, size_t size);

/* As pro_system_lookup. */
int pro__sim_look_up(pro_sim_host *host, const char *name, pro_family family,
                     pro_address *addresses);

#endif
