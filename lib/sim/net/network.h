/* The network, as the rest of the simulator sees it. */
#ifndef PROACTOR_SIM_NET_NETWORK_H
#define PROACTOR_SIM_NET_NETWORK_H

#include "sim/host/process.h"

/* Gives -ENOSYS for a call that is not the network's. */
int64_t pro__sim_perform_on_network(process *owner, const os_call *call);

/* Resets the host's TCP connections with `other`, or with all other hosts if that is NULL. */
void pro__sim_connections_reset(pro_sim_host *host, const pro_sim_host *other);

/* Starts the keep-alive and window probes at both ends of its connections. While nothing is wrong,
 * none run. */
void pro__sim_connections_begin_probing(pro_sim_host *host);

/* After its process has ended. Closes the descriptors that were on their way. */
void pro__sim_sockets_drop_parcels(pro_sim_host *host);

/* After that. Ends the connections that are left, and tells no peer. */
void pro__sim_sockets_lose_power(pro_sim_host *host);

void pro__sim_sockets_free(pro_sim_host *host);

/* Frees those that are on their way. */
void pro__sim_datagrams_free(pro_sim *sim);

#endif
